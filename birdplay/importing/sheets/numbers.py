"""Numbers as people write them. They pass from text to text, so none is ever rounded."""

import re
from collections.abc import Collection, Iterator
from functools import partial

from birdplay.importing.sheets.spelling import Spelling, fits, matches

_MARKS = {"point": ".", "comma": ","}
_GAP = "[ \xa0\u202f]?"
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|RUB|ZAR|TRY"
_UNIT = re.compile(rf"(?:US|CA|AU|NZ|HK|[RAC])?\$|[€£¥₹₽₩₺₪₫฿%]|{_CODES}|kr\.?|zł|Kč|Ft|Fr\.")
_WITH_POINTS = ("$", "US$", "£")
_EXPONENT = "[eE][-+]?[0-9]{1,3}"
_ADDRESS = re.compile(r"[0-9]{1,3}(\.[0-9]{3}){3}")
_MOST_DIGITS, _MOST_CODE_DIGITS, _BIGINT_DIGITS = 15, 9, 18


def numbers(values: Collection[str], wanted: str | None, is_code: bool) -> list[Spelling]:
    """One for each decimal mark that fits. `is_code` if the column's name is that of an id."""
    if wanted not in (None, "bigint", "numeric"):
        return []
    most = _BIGINT_DIGITS if wanted else _MOST_CODE_DIGITS if is_code else _MOST_DIGITS
    # A zero in front marks a code, and a plus before many digits a telephone number.
    digits = f"[0-9]{{1,{most}}}" if wanted else f"(?:0|[1-9][0-9]{{0,{most - 1}}})"
    plus = r"|\+[1-9][0-9]{0,4}" * (bool(wanted) or not is_code)
    if fits(whole := f"-?{digits}{plus}", values):
        return [Spelling(wanted or "bigint", whole, "{}::bigint::text".format if wanted else str)]
    # pandas writes the id 7 as 7.0 in a column that has gaps.
    is_whole = wanted == "bigint" or (is_code and not wanted)
    if is_whole and fits(zeros := rf"-?{digits}(?:\.0{{1,2}})?", values):
        return [Spelling("bigint", zeros, lambda cell: f"split_part({cell}, '.', 1)")]
    units = {unit for value in values for unit in _UNIT.findall(value)}
    if len(units) > 1 or (is_code and not wanted) or all(map(_ADDRESS.fullmatch, values)):
        return []
    unit = min(units, default="")
    found = [s for way in _MARKS for s in _marked(values, way, unit, digits, wanted)]
    if len(found) == 2 and (unit in _WITH_POINTS or not any(map(_has_mark, values))):
        return found[:1]
    return found


def _has_mark(value: str) -> bool:
    return bool(re.search(r"[0-9][.,]|[.,][0-9]", value))


def _marked(
    values: Collection[str], way: str, unit: str, digits: str, wanted: str | None
) -> Iterator[Spelling]:
    mark = _MARKS[way]
    other = "," if mark == "." else "."
    has_marks = any(map(_has_mark, values))
    has_fractions = any(re.search(rf"[{mark}][0-9]|[0-9][eE][-+]", value) for value in values)
    if wanted == "bigint" and (has_fractions or unit == "%"):
        return
    is_whole = not has_fractions and unit != "%" and (wanted == "bigint" or not unit)
    type_ = wanted or ("bigint" if is_whole else "numeric")
    whole = digits if is_whole or not (wanted or has_fractions) else "(?:0|[1-9][0-9]{0,99})"
    whole = "[0-9]{1,100}" if wanted == "numeric" else whole
    fraction = f"[{mark}][0-9]{{1,400}}"

    def number(*separators: str) -> str:
        groups = [f"[1-9][0-9]{{0,2}}(?:[{each}][0-9]{{3}}){{1,5}}" for each in separators]
        if "," in separators:
            groups.append("[1-9][0-9]?(?:,[0-9]{2}){1,5},[0-9]{3}")  # Lakhs and crores.
        before = f"(?:{'|'.join([whole, *groups])})"
        return f"(?:{before}(?:{fraction})?|{fraction})" if has_fractions else before

    # 12E3 is more often a code than a number.
    powers = f"[-+]?(?:[0-9]+{fraction}{_EXPONENT}|[0-9][eE][-+][0-9]{{1,3}})"
    also = f"|{powers}" * has_fractions
    sign = "[-+]?" if has_fractions or unit else "-?"
    spelled = partial(Spelling, type_, way=way if has_marks else None)
    if fits(plain := f"{sign}{number()}{also}", values):
        yield spelled(plain, lambda c: c if mark == "." else f"replace({c}, ',', '.')")
    elif has_marks and fits(grouped := f"{sign}{number(other)}{also}", values):
        yield spelled(grouped, lambda c: f"replace(replace({c}, '{other}', ''), ',', '.')")
    else:
        bare = number(*[other] * has_marks, " \xa0\u202f'’")
        is_percent, name = unit == "%", re.escape(unit)
        after = f"(?:{_GAP}{name}){'' if is_percent else '?'}" * bool(unit)
        before = f"(?:{name}{_GAP})?" * bool(unit)
        pattern = f"(?:−|{sign}){before}{bare}{after}|{before}[-−]{bare}{after}"
        pattern += also * (not is_percent)
        # Accounts write a loss so. Among bare numbers, 2- may be a school mark and (2) a rank.
        if has_marks or unit or wanted:
            pattern += rf"|{before}{bare}-{after}|{before}\({before}{bare}{after}\)"
        if fits(pattern, values):
            note = "Written as percentages: 0.125 is 12.5%." if is_percent else f"In {unit}."
            yield spelled(pattern, partial(_bare, mark, unit, powers), note=note * bool(unit))


def _bare(mark: str, unit: str, powers: str, cell: str) -> str:
    sign = f"if(regexp_matches({cell}, '[-−(]'), '-', '')"
    without = f"replace({cell}, '{unit}', '')" if "." in unit else cell
    digits = f"replace(regexp_replace({without}, '[^0-9{mark}]', '', 'g'), ',', '.')"
    if unit == "%":
        # The mark moves two places to the left.
        padded = f"regexp_replace('000' || {digits}, '([0-9]{{2}})(?:\\.|$)', '.\\1')"
        return f"({sign} || regexp_replace({padded}, '^0+([0-9])', '\\1'))"
    return f"if({matches(cell, powers)}, replace({cell}, ',', '.'), {sign} || {digits})"
