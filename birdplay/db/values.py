"""Turn cells into the Python values that psycopg2 gives, as the official harness sees them.

A test compares every rule here with psycopg2 itself. The process that runs test cases imports
this module, so it uses the standard library alone.
"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

Row = tuple[Any, ...]
_Caster = Callable[[str], Any]

# PostgreSQL has no such types, but a column of SQLite's may hold several kinds of value.
ANY_NUMBER_TYPE = -1
MIXED_TYPE = -2
NUMBER_TYPES = frozenset({20, 21, 23, 26, 700, 701, 1700, ANY_NUMBER_TYPE})
BOOLEAN_TYPE = 16
TEXT_TYPE = 25
REAL_TYPE = 700
NUMERIC_TYPE = 1700
DATE_TYPE = 1082
INSTANT_TYPES = frozenset({1184, 1185})
"""`timestamptz`, and an array of them."""


class NumberText(str):
    """A cell that is a number, whatever else its column holds."""

    __slots__ = ()


class BytesText(str):
    __slots__ = ()


class Range:
    """Not a tuple, because the official grader neither rounds a range nor can serialise one."""

    def __init__(self, lower: Any = None, upper: Any = None, brackets: str = "") -> None:
        self.bounds = (lower, upper, brackets)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Range) and self.bounds == other.bounds

    def __hash__(self) -> int:
        return hash(self.bounds)


def _date(text: str) -> date:
    return _timestamp(text).date() if text.endswith("infinity") else date.fromisoformat(text)


def _timestamp(text: str, zone: Any = None) -> datetime:
    if text.endswith("infinity"):
        return (datetime.min if text[0] == "-" else datetime.max).replace(tzinfo=zone)
    return datetime.fromisoformat(text)


def _time(text: str) -> time:
    return time.fromisoformat(re.sub("^24", "00", text))


def _interval(text: str) -> timedelta:
    days_in = {"year": 365, "mon": 30, "day": 1}
    days = sum(int(n) * days_in[unit] for n, unit in re.findall(r"(-?\d+) (year|mon|day)", text))
    clock = re.search(r"(-?)(\d+):(\d+):([\d.]+)", text)
    if clock is None:
        return timedelta(days)
    rest = timedelta(hours=int(clock[2]), minutes=int(clock[3]), seconds=float(clock[4]))
    return timedelta(days) + (-rest if clock[1] else rest)


def _range(cast: _Caster, text: str) -> Range:
    if text == "empty":
        return Range()
    lower, upper = (cast(edge.strip('"')) if edge else None for edge in text[1:-1].split(","))
    return Range(lower, upper, text[0] + text[-1])


_ARRAY_PART = re.compile(r'[{}]|"((?>[^"\\]++|\\.)*+)"|[^{},]+', re.DOTALL)


def _array(cast: _Caster, text: str) -> list[Any]:
    stack: list[list[Any]] = [[]]
    for part in _ARRAY_PART.finditer(text, text.index("{")):
        if part[0] == "{":
            stack.append([])
        elif part[0] == "}":
            finished = stack.pop()
            stack[-1].append(finished)
        elif part[1] is not None:
            stack[-1].append(cast(re.sub(r"\\(.)", r"\1", part[1], flags=re.DOTALL)))
        else:
            stack[-1].append(None if part[0] == "NULL" else cast(part[0]))
    outermost: list[Any] = stack[0][0]
    return outermost


def _number(text: str) -> int | float:
    return int(text) if text.lstrip("-").isdecimal() else float(text)


def _mixed(text: str) -> Any:
    if isinstance(text, BytesText):
        return bytes.fromhex(text[2:])
    return _number(text) if isinstance(text, NumberText) else text


_timestamptz = partial(_timestamp, zone=UTC)

# Each caster, with the ids of its types and of their arrays.
_KNOWN: list[tuple[_Caster, list[int], list[int]]] = [
    (int, [20, 21, 23, 26], [1005, 1007, 1016, 1028]),
    (float, [700, 701], [1021, 1022]),
    (Decimal, [1700], [1231]),
    (_number, [ANY_NUMBER_TYPE], []),
    (_mixed, [MIXED_TYPE], []),
    (str, [], [651, 1002, 1003, 1009, 1014, 1015, 1040, 1041]),
    (lambda text: text == "t", [16], [1000]),
    (lambda text: bytes.fromhex(text[2:]), [17], [1001]),
    (json.loads, [114, 3802], [199, 3807]),
    (_date, [1082], [1182]),
    (_timestamp, [1114], [1115]),
    (_timestamptz, [1184], [1185]),
    (_time, [1083, 1266], [1183, 1270]),
    (_interval, [1186], [1187]),
    (partial(_range, int), [3904, 3926], [3905, 3927]),
    (partial(_range, Decimal), [3906], [3907]),
    (partial(_range, _date), [3912], [3913]),
    (partial(_range, _timestamp), [3908], [3909]),
    (partial(_range, _timestamptz), [3910], [3911]),
]
_CASTERS: dict[int, _Caster] = {oid: cast for cast, oids, _ in _KNOWN for oid in oids}
_CASTERS |= {oid: partial(_array, cast) for cast, _, oids in _KNOWN for oid in oids}

CAST_ERRORS = (ValueError, ArithmeticError, RecursionError)
"""What a cell that Python cannot hold raises: a year before 1, say."""


def caster(type_oid: int) -> _Caster:
    return _CASTERS.get(type_oid, str)


def python_rows(type_oids: Iterable[int], rows: Iterable[Sequence[str | None]]) -> list[Row]:
    casters = [caster(oid) for oid in type_oids]
    return [
        tuple(None if cell is None else cast(cell) for cast, cell in zip(casters, row, strict=True))
        for row in rows
    ]
