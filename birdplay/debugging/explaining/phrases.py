"""Put SQL, counts and values into sentences."""

import re
from collections.abc import Iterable
from decimal import Decimal

from birdplay.db import catalog
from birdplay.db.result import Result
from birdplay.db.values import NUMBER_TYPES, NumberText

_LONGEST_SQL = 120
_LONGEST_VALUE = 60
_QUALIFIER = re.compile(r"""(?:\b[^\W\d]\w*|"[^"]*"|`[^`]*`)\.(?=[^\W\d]|["`])""")
_STRING_OR_SPACE = re.compile(r"('[^'\n]*')|\s+")


def code(sql: str) -> str:
    """Between backticks, on one line, and with the middle left out if it is long."""
    text = _STRING_OR_SPACE.sub(lambda found: found[1] or " ", sql.strip()).replace("`", '"')
    if len(text) > _LONGEST_SQL:
        start, end = text[: _LONGEST_SQL * 2 // 3], text[-_LONGEST_SQL // 3 :]
        text = f"{start.rsplit(' ', 1)[0]} … {end.split(' ', 1)[-1]}"
    return f"`{text}`"


def unqualified(sql: str) -> str:
    """For comparing texts that call their tables by other aliases."""
    return _QUALIFIER.sub("", sql)


def count(number: int, noun: str = "row") -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}" if number else f"no {noun}s"


def listed(parts: Iterable[str]) -> str:
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last


def value(result: Result, row: int, column: int = 0) -> str:
    """A cell as it would be typed in SQL."""
    cell = result.rows[row][column]
    if cell is None:
        return "NULL"
    if isinstance(cell, NumberText) or result.type_oids[column] in NUMBER_TYPES:
        return cell
    return catalog.literal(cell if len(cell) <= _LONGEST_VALUE else f"{cell[:_LONGEST_VALUE]}…")


def told_apart(first: str, second: str) -> tuple[str, str]:
    """Two values, with long decimals cut to the fewest places from four on that still differ."""

    def rounded(text: str, places: int) -> str:
        is_long = re.fullmatch(rf"-?\d{{1,15}}\.\d{{{places + 1},}}", text)
        return f"{Decimal(text):.{places}f}".rstrip("0").rstrip(".") if is_long else text

    pairs = ((rounded(first, n), rounded(second, n)) for n in range(4, 13))
    return next(
        (pair for pair in pairs if len({p.removesuffix(".0") for p in pair}) == 2), (first, second)
    )
