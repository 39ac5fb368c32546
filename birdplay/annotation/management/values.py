"""Values to try: those that the data has, and those at the edges that a definition draws."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import TypeVar

from birdplay.annotation.management.survey import BOOLEAN, MOMENT, NUMBER, TEXT, Column

_T = TypeVar("_T")
_NUMBER = re.compile(r"(?<![\w.$])\d{1,9}(?:\.\d+)?(?![\w.])")
_STRING = re.compile(r"'((?:[^']|'')*)'")
_DAY = re.compile(r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])")
_LONGEST_STRING = 30
_MOST_CONSTANTS = 8
_BY_CATEGORY = {NUMBER: "1", TEXT: "a", MOMENT: "2020-01-15 12:00:00", BOOLEAN: "true", "A": "{}"}
_BY_TYPE = {"json": "{}", "jsonb": "{}", "uuid": "0" * 32, "interval": "1 day"}


def spread(items: Sequence[_T], count: int) -> list[_T]:
    """At most so many, evenly from the first to the last."""
    if len(items) <= count:
        return list(items)
    return [items[round(n * (len(items) - 1) / max(count - 1, 1))] for n in range(count)]


def number(text: str | None) -> Decimal | None:
    """None for NaN, for `money`, and for the words that SQLite allows among numbers."""
    return Decimal(text) if text and re.fullmatch(r"-?\d{1,18}(\.\d+)?", text) else None


def made_up(column: Column) -> str | None:
    """For a column that has no values yet."""
    return _BY_TYPE.get(column.type) or _BY_CATEGORY.get(column.category)


def step_of(column: Column) -> Decimal:
    """The least difference between two of its numbers that is worth trying."""
    return Decimal(1) if re.search(r"int|,0\)|serial", column.type) else Decimal("0.01")


def beside(column: Column, value: str, steps: int) -> str | None:
    """The number or the day that lies so many steps from the value."""
    if column.category == NUMBER and (own := number(value)) is not None:
        return format(own + steps * step_of(column), "f")
    if column.category == MOMENT and re.match(r"[12]\d{3}-\d\d-\d\d", value):
        return f"{date.fromisoformat(value[:10]) + timedelta(steps)}{value[10:]}"
    return None


def edges(column: Column, definition: str) -> Iterator[str]:
    """The definition's constants that suit the column, each with its neighbours."""
    strings = list(dict.fromkeys(each.replace("''", "'") for each in _STRING.findall(definition)))
    if column.category == NUMBER:
        step = step_of(column)
        numbers = dict.fromkeys(map(Decimal, _NUMBER.findall(definition)))
        for each in list(numbers)[:_MOST_CONSTANTS]:
            if each % step == 0:
                yield from (format(each.quantize(step) + n * step, "f") for n in (0, -1, 1))
    elif column.category == MOMENT:
        for day in map(date.fromisoformat, _DAY.findall(" ".join(strings))):
            yield from (str(day + timedelta(n)) for n in (0, -1, 1))
    elif column.category in (TEXT, "E"):
        words = [each for each in strings if re.fullmatch(r"[\w/-]+( [\w/-]+)?", each)]
        yield from [each for each in words if len(each) <= _LONGEST_STRING][:_MOST_CONSTANTS]
