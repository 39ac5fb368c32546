"""The strict comparison: what a careful person would call the same result."""

import contextlib
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from datetime import date, datetime, time
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from itertools import groupby
from typing import Any

from birdplay.db.result import Result
from birdplay.db.values import CAST_ERRORS, Row, caster
from birdplay.tasks.task import Conditions

DEFAULT_PLACES = 2
_MOST_PLACES = 1000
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
    given, wanted = (canonical_rows(each, places(conditions)) for each in (answer, gold))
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
    unit = None if places is None else Decimal(1).scaleb(-places)
    casters = [caster(oid) for oid in result.type_oids]

    def cell(cast: Callable[[str], Any], text: str | None) -> Hashable:
        with contextlib.suppress(*CAST_ERRORS):
            return None if text is None else _canonical(cast(text), unit)
        return text

    return [tuple(map(cell, casters, row)) for row in result.rows]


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
