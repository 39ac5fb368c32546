"""Read the period that a hint names: a day, a month or a year, or the time before or after one."""

import calendar
import re
from datetime import date, timedelta

_MONTHS = [name.lower() for name in calendar.month_name]
_MONTH = "|".join(_MONTHS[1:])
_PERIOD = re.compile(
    r"\b(?:(?P<side>before|after|since|until|up to) )?(?:"
    r"(?P<iso>(?:19|20)\d\d-\d\d-\d\d)"
    rf"|(?:(?:(?P<day>\d\d?)(?:st|nd|rd|th)? )?(?P<month>{_MONTH})(?: of)? )?"
    r"(?P<year>(?:19|20)\d\d)"
    rf"|(?P<every>{_MONTH}))\b(?P<onwards> on(?:wards?)?\b)?"
)


def period(text: str) -> tuple[list[str], str]:
    """As SQL that follows a date's text, and then the text without it. It may name none."""
    found, tests = list(_PERIOD.finditer(text)), []
    # "March and April" is no single period, but "since March 2025 and before 2026" is.
    if len(found) > 1 and not all(each["side"] for each in found):
        return [], text
    for each in found:
        if not (test := _test(each)):
            return [], text
        tests.append(test)
    return tests, _PERIOD.sub(" ", text)


def _test(found: re.Match[str]) -> str | None:
    side = found["side"] or "since" * bool(found["onwards"])
    if found["every"]:
        return None if side else f"LIKE '____-{_MONTHS.index(found['every']):02}-%'"
    try:
        first, last = _days(found)
    except ValueError:
        return None
    if not side:
        length = 10 if first == last else 8 if found["month"] else 5
        return f"LIKE '{first.isoformat()[:length]}%'"
    day = first if side in ("before", "since") else last + timedelta(1)
    return f"{'>=' if side in ('after', 'since') else '<'} '{day}'"


def _days(found: re.Match[str]) -> tuple[date, date]:
    if found["iso"]:
        return (date.fromisoformat(found["iso"]),) * 2
    year = int(found["year"])
    if not found["month"]:
        return date(year, 1, 1), date(year, 12, 31)
    month = _MONTHS.index(found["month"])
    if found["day"]:
        return (date(year, month, int(found["day"])),) * 2
    return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])
