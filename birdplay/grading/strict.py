"""The strict comparison: what a careful person would call the same result."""

import contextlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from datetime import date, datetime, time
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from itertools import groupby
from typing import Any

from birdplay.db.result import Column, Result
from birdplay.db.values import CAST_ERRORS, Row, caster
from birdplay.tasks.task import Conditions

DEFAULT_PLACES = 2
_MOST_PLACES = 1000
_DIGITS = 3
_REAL_TYPE, _NUMERIC_TYPE = 700, 1700
_REAL_NOISE = Decimal("5e-6")
_CONTEXT = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP)

SortKeys = Callable[[], Sequence[Hashable] | None]
"""What each gold row was sorted by, or None if that cannot be told. Called only when needed."""


def matches(answer: Result, gold: Result, conditions: Conditions, sort_keys: SortKeys) -> bool:
    if answer.columns is None or gold.columns is None or answer.row_count != gold.row_count:
        return False
    if len(answer.columns) != len(gold.columns):
        return False
    if answer.type_oids == gold.type_oids and answer.rows == gold.rows:
        return True
    answer = _without_noise(answer, gold)
    by_column = _places_by_column(answer, gold, conditions)
    given, wanted = (_rounded_rows(each, by_column) for each in (answer, gold))
    if Counter(given) != Counter(wanted):
        return False
    if not conditions.order or given == wanted:
        return True
    keys = sort_keys()
    return keys is not None and only_ties_moved(given, wanted, keys)


def places(conditions: Conditions) -> int:
    return DEFAULT_PLACES if conditions.decimal < 0 else min(conditions.decimal, _MOST_PLACES)


def canonical_rows(result: Result, places: int | None) -> list[Row]:
    """Rows whose cells are equal when their values are. With no `places`, nothing is rounded."""
    return _rounded_rows(result, [places] * len(result.type_oids))


def _places_by_column(answer: Result, gold: Result, conditions: Conditions) -> list[int]:
    """Two places would make 0.056 equal 0.062, so small numbers get more, if both have them."""
    usual = [places(conditions)] * len(gold.type_oids)
    if conditions.decimal >= 0:
        return usual
    for column in range(len(usual)):
        wanted = _numbers(gold, column)
        if wanted and 0 < (largest := max(map(abs, wanted))) < 1:
            written = min(_places_written(wanted), _places_written(_numbers(answer, column)))
            usual[column] = max(usual[column], min(written, _DIGITS - 1 - largest.adjusted()))
    return usual


def _places_written(numbers: Sequence[Decimal]) -> int:
    return max((-int(each.as_tuple().exponent) for each in numbers), default=0)


def _numbers(result: Result, column: int) -> list[Decimal]:
    """Empty unless the column holds only finite numbers and NULLs."""
    cast, found = caster(result.type_oids[column]), []
    for text in filter(None, (row[column] for row in result.rows)):
        try:
            value = cast(text)
        except CAST_ERRORS:
            return []
        if type(value) not in (int, float, Decimal) or not Decimal(str(value)).is_finite():
            return []
        found.append(Decimal(str(value)))
    return found


def _without_noise(answer: Result, gold: Result) -> Result:
    """A sum of `real`s changes with the order of the rows, so one that is as near as that
    allows is taken for the gold's.
    """
    if _REAL_TYPE not in (*answer.type_oids, *gold.type_oids):
        return answer
    rows, types = [list(row) for row in answer.rows], list(answer.type_oids)
    for column, oids in enumerate(zip(answer.type_oids, gold.type_oids, strict=True)):
        wanted = sorted(_numbers(gold, column)) if _REAL_TYPE in oids else []
        if not wanted or not _numbers(answer, column):
            continue
        types[column] = _NUMERIC_TYPE
        for row in rows:
            if (text := row[column]) is not None:
                place = bisect_left(wanted, given := Decimal(text))
                near = min(wanted[max(place - 1, 0) : place + 1], key=lambda n: abs(n - given))
                row[column] = str(near if abs(near - given) <= abs(near) * _REAL_NOISE else given)
    columns = tuple(map(Column, answer.names, types))
    return replace(answer, columns=columns, rows=tuple(map(tuple, rows)))


def _rounded_rows(result: Result, places: Sequence[int | None]) -> list[Row]:
    units = [None if each is None else Decimal(1).scaleb(-each) for each in places]
    casters = [caster(oid) for oid in result.type_oids]

    def cell(cast: Callable[[str], Any], unit: Decimal | None, text: str | None) -> Hashable:
        with contextlib.suppress(*CAST_ERRORS):
            return None if text is None else _canonical(cast(text), unit)
        return text

    return [tuple(map(cell, casters, units, row)) for row in result.rows]


def _canonical(value: Any, unit: Decimal | None) -> Any:
    if isinstance(value, float | Decimal):
        number = Decimal(str(value))
        if not number.is_finite():
            return ("number", str(number))
        return number if unit is None else number.quantize(unit, context=_CONTEXT)
    if isinstance(value, datetime):
        moment = value.replace(tzinfo=None)  # The server printed it in the dataset's zone.
        return str(moment.date() if moment.time() == time() else moment)
    if isinstance(value, date):
        return str(value)
    if isinstance(value, list):
        return ("list", *(_canonical(item, unit) for item in value))
    if isinstance(value, dict):
        return frozenset((key, _canonical(item, unit)) for key, item in value.items())
    return value


def only_ties_moved(given: list[Row], wanted: list[Row], keys: Sequence[Hashable]) -> bool:
    start = 0
    for _, tied in groupby(keys):
        end = start + len(list(tied))
        if Counter(given[start:end]) != Counter(wanted[start:end]):
            return False
        start = end
    return True
