"""Dates and times in their usual spellings."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, partial

from birdplay.db.catalog import literal
from birdplay.importing.sheets.spelling import Spelling, fits, matches

_DAY, _MONTH = "(0?[1-9]|[12][0-9]|3[01])", "(0?[1-9]|1[0-2])"
_YEAR, _SHORT_YEAR = "([1-9][0-9]{3})", "([0-9]{2})"
_NAME = (
    "(?i:(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?)\.?"
)
_WEEKDAY = "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
_NTH = r"(?:st|nd|rd|th|\.)?"
_SECONDS = r"(?::[0-5][0-9](?:\.[0-9]{1,9})?)?"
_CLOCK = (
    f"(?:(?:0?[1-9]|1[0-2]):[0-5][0-9]{_SECONDS} ?[AaPp][Mm]"
    f"|(?:[01]?[0-9]|2[0-3]):[0-5][0-9]{_SECONDS})"
)
_ISO_ZONE = " ?(?:Z|UTC|GMT|[-+](?:0[0-9]|1[0-4])(?::?[0-5][0-9])?)"
_ZONE = f"(?:{_ISO_ZONE}| (?:UTC|GMT)[-+](?:0?[0-9]|1[0-4])(?::[0-5][0-9])?)"
_BETWEEN = "(?:T|,? {1,2})"
_AFTER = {
    "date": "",
    "timestamp": f"(?:{_BETWEEN}{_CLOCK})?",
    "timestamptz": f"(?:{_BETWEEN}{_CLOCK}(?:{_ZONE})?)?",
}
_MAY_BE_ONE = re.compile(r"^[0-9]+$|[0-9][^0-9]+[0-9]")
_TIMES = {"time": _CLOCK, "interval": r"-?[0-9]{1,6}:[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,9})?"}


@dataclass(frozen=True)
class _Form:
    pattern: str
    format: str
    """For strptime. With spaces, it reads the pattern's three groups."""
    way: str | None = None


_SERIAL = Spelling(
    "date",
    "[1-9][0-9]{4}",
    lambda cell: f"(DATE '1899-12-30' + {cell}::int)::text",
    warning="holds numbers, which were read as Excel’s count of days.",
)
_ISO = _Form(f"{_YEAR}-([01][0-9])-([0-3][0-9])", "%Y-%m-%d")


def _forms(is_wanted: bool) -> list[_Form]:
    forms = [
        _ISO,
        *(_Form(f"{_YEAR}[{s}]{_MONTH}[{s}]{_DAY}", f"%Y{s}%m{s}%d") for s in "-/."),
        _Form(f"{_WEEKDAY}{_DAY}{_NTH}[-/ ]?{_NAME}[-/, ]{{0,2}}{_YEAR}", "%d %b %Y"),
        _Form(f"{_WEEKDAY}{_NAME}[- ]{_DAY}{_NTH}[-, ]{{1,2}}{_YEAR}", "%b %d %Y"),
        _Form(f"{_DAY}[- ]{_NAME}[- ]{_SHORT_YEAR}", "%d %b %y"),
    ]
    for way, a, b, first, second in (
        ("dmy", _DAY, _MONTH, "%d", "%m"),
        ("mdy", _MONTH, _DAY, "%m", "%d"),
    ):
        for s in "/.-":
            forms.append(_Form(f"{a}[{s}]{b}[{s}]{_YEAR}", f"{first}{s}{second}{s}%Y", way))
            # 1.2.10 may be a version, and 25-03-14 may begin with its year.
            if s == "/" or is_wanted:
                short = f"{a}[{s}]{b}[{s}]{_SHORT_YEAR}"
                forms.append(_Form(short, f"{first}{s}{second}{s}%y", way))
    forms.append(_Form(r"(0[1-9]|[12][0-9]|3[01])\.(0[1-9]|1[0-2])\.([0-9]{2})", "%d.%m.%y", "dmy"))
    forms.append(_Form(r"(0[1-9]|1[0-2])\.(0[1-9]|[12][0-9]|3[01])\.([0-9]{2})", "%m.%d.%y", "mdy"))
    return forms + [_Form(f"{_YEAR}([01][0-9])([0-3][0-9])", "%Y %m %d")] * is_wanted


@cache
def _compiled(way: str, after: str, is_wanted: bool) -> list[tuple[_Form, re.Pattern[str]]]:
    forms = (form for form in _forms(is_wanted) if form.way in (None, way))
    return [(form, re.compile(form.pattern + after)) for form in forms]


def dates(values: Collection[str], wanted: str | None, *, is_past: bool = False) -> list[Spelling]:
    """One for each order of day and month that fits. `is_past` if none can lie in the future."""
    if not all(map(_MAY_BE_ONE.search, values)):  # It saves compiling many patterns.
        return []
    for type_, pattern in _TIMES.items():
        if wanted in (None, type_) and fits(pattern, values):
            return [Spelling(type_, pattern)]
    if wanted == "date" and fits(_SERIAL.pattern, values):
        return [_SERIAL]
    for type_, after in _AFTER.items():
        if wanted in (None, type_):
            after = "(?:[T ]0?0:00(?::00)?)?" if wanted == "date" else after
            found = [
                s for way in ("dmy", "mdy") for s in _in(way, values, type_, after, wanted, is_past)
            ]
            if found:
                return found if found[0].way else found[:1]
    return []


def _in(
    way: str, values: Collection[str], type_: str, after: str, wanted: str | None, is_past: bool
) -> Iterator[Spelling]:
    known = _compiled(way, after, bool(wanted))
    used: list[_Form] = []
    for value in values:
        form = next((form for form, pattern in known if pattern.fullmatch(value)), None)
        if not form:
            return
        used += [form] * (form not in used)
    day = partial(_day, used, after, is_past)

    def convert(cell: str) -> str:
        if type_ == "date":
            return cell if used == [_ISO] and not after else f"{day(cell)}::text"
        clock = literal(f"{_BETWEEN}({_CLOCK}(?:{_ZONE})?)$")
        # PostgreSQL takes GMT+1 to be an hour behind, as POSIX does, and +1 to be ahead.
        time = f"regexp_replace(regexp_extract({cell}, {clock}, 1), '(?:UTC|GMT)([-+])', '\\1')"
        return f"rtrim({day(cell)} || ' ' || {time})"

    is_iso = used == [_ISO] and type_ != "date" and fits(_ISO.pattern + _iso(after), values)
    century = "the latest that are not in the future" if is_past else "1969 to 2068"
    yield Spelling(
        type_,
        f"(?:{'|'.join(form.pattern for form in used)}){_iso(after) if is_iso else after}",
        str if is_iso else convert,
        day,
        way if any(form.way for form in used) else None,
        warning=f"has years of two digits, which were read as {century}."
        * any("%y" in form.format for form in used),
    )


def _iso(after: str) -> str:
    """What PostgreSQL reads as it stands."""
    clock = f"(?:[01]?[0-9]|2[0-3]):[0-5][0-9]{_SECONDS}"
    return after.replace(_CLOCK, clock).replace(_BETWEEN, "(?:T| {1,2})").replace(_ZONE, _ISO_ZONE)


def _day(forms: Sequence[_Form], after: str, is_past: bool, cell: str) -> str:
    """SQL for the date in a cell, or NULL if there is no such day."""

    def parsed(form: _Form) -> str:
        if form is _ISO:
            return f"try_cast({f'left({cell}, 10)' if after else cell} AS date)"
        text = f"regexp_extract({cell}, '^[0-9./-]+')" if after else cell
        if " " in form.format:
            text = f"regexp_replace({cell}, {literal(f'^{form.pattern}{after}$')}, '\\1 \\2 \\3')"
        day = f"try_strptime({text}, '{form.format}')::date"
        if is_past and "%y" in form.format:
            today = datetime.now(UTC).date()
            return f"if({day} > DATE '{today}', ({day} - INTERVAL 100 YEAR)::date, {day})"
        return day

    if len(forms) == 1:
        return parsed(forms[0])
    cases = (f"WHEN {matches(cell, form.pattern + after)} THEN {parsed(form)}" for form in forms)
    return f"(CASE {' '.join(cases)} END)"
