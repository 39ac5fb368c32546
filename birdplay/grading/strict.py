"""The strict comparison: what a careful person would call the same result."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from functools import cached_property
from itertools import groupby
from typing import Any

from birdplay.db.result import Result
from birdplay.db.values import CAST_ERRORS, INSTANT_TYPES, NUMERIC_TYPE, REAL_TYPE, Row, caster
from birdplay.tasks.task import Conditions

DEFAULT_PLACES = 2
_MOST_PLACES = 1000
_DIGITS = 3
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
    pairs = [
        _compared(*pair, conditions) for pair in zip(_columns(answer), _columns(gold), strict=True)
    ]
    given, wanted = (list(zip(*side, strict=True)) for side in zip(*pairs, strict=True))
    if Counter(given) != Counter(wanted):
        return False
    if not conditions.order or given == wanted:
        return True
    keys = sort_keys()
    return keys is not None and only_ties_moved(given, wanted, keys)


def places(conditions: Conditions) -> int:
    return DEFAULT_PLACES if conditions.decimal < 0 else min(conditions.decimal, _MOST_PLACES)


def canonical_rows(result: Result, places: int | None, *, offsets: bool = False) -> list[Row]:
    """Rows whose cells are equal when their values are. With no `places`, nothing is rounded.

    Without `offsets`, an instant equals the timestamp that it shows, and so the two passes of
    an hour that comes twice are equal too.
    """
    columns = [each.canonical(places, offsets) for each in _columns(result)]
    return list(zip(*columns, strict=True)) or [()] * len(result.rows)


def canonical_pair(answer: Result, gold: Result, places: int | None) -> tuple[list[Row], list[Row]]:
    """For explaining a difference, where the columns may stand in any order."""
    ours, theirs = (sum(oid in INSTANT_TYPES for oid in each.type_oids) for each in (answer, gold))
    given, wanted = (canonical_rows(e, places, offsets=ours == theirs) for e in (answer, gold))
    return given, wanted


@dataclass
class _Column:
    type_oid: int
    texts: list[str | None]

    def __post_init__(self) -> None:
        cast = caster(self.type_oid)
        self.values = [None if text is None else _or_text(text, cast, text) for text in self.texts]

    @cached_property
    def numbers(self) -> list[Decimal]:
        """Empty unless the column holds only finite numbers and NULLs."""
        present = [value for text, value in zip(self.texts, self.values, strict=True) if text]
        if any(type(value) not in (int, float, Decimal) for value in present):
            return []
        found = [Decimal(str(value)) for value in present]
        return found if all(each.is_finite() for each in found) else []

    def canonical(self, places: int | None, offsets: bool) -> list[Hashable]:
        unit = None if places is None else Decimal(1).scaleb(-places)
        cells = zip(self.texts, self.values, strict=True)
        return [_or_text(text, _canonical, value, unit, offsets) for text, value in cells]


def _columns(result: Result) -> list[_Column]:
    return [_Column(oid, [row[n] for row in result.rows]) for n, oid in enumerate(result.type_oids)]


def _or_text(text: str | None, convert: Callable[..., Any], *given: Any) -> Any:
    """A cell that Python cannot hold stands as its text."""
    try:
        return convert(*given)
    except CAST_ERRORS:
        return text


def _compared(ours: _Column, gold: _Column, conditions: Conditions) -> list[list[Hashable]]:
    types = {ours.type_oid, gold.type_oid}
    if REAL_TYPE in types and ours.numbers and gold.numbers:
        ours = _without_noise(ours, sorted(gold.numbers))
    kept = places(conditions)
    # Two places would make 0.056 equal 0.062, so small numbers get more, if both have them.
    if (
        conditions.decimal < 0
        and 0 < (largest := max(map(abs, gold.numbers), default=Decimal())) < 1
    ):
        written = min(_places_written(gold.numbers), _places_written(ours.numbers))
        kept = max(kept, min(written, _DIGITS - 1 - largest.adjusted()))
    return [each.canonical(kept, offsets=types <= INSTANT_TYPES) for each in (ours, gold)]


def _places_written(numbers: Sequence[Decimal]) -> int:
    return max((-int(each.as_tuple().exponent) for each in numbers), default=0)


def _without_noise(column: _Column, wanted: Sequence[Decimal]) -> _Column:
    """A sum of `real`s changes a little with the order of the rows, so a number that is very
    near one of the gold's is replaced by it.
    """

    def snapped(given: Decimal) -> str:
        place = bisect_left(wanted, given)
        near = min(wanted[max(place - 1, 0) : place + 1], key=lambda n: abs(n - given))
        return str(near if abs(near - given) <= abs(near) * _REAL_NOISE else given)

    return _Column(NUMERIC_TYPE, [text and snapped(Decimal(text)) for text in column.texts])


def _canonical(value: Any, unit: Decimal | None, offsets: bool) -> Any:
    if isinstance(value, float | Decimal):
        number = Decimal(str(value))
        if not number.is_finite():
            return ("number", str(number))
        return number if unit is None else number.quantize(unit, context=_CONTEXT)
    if isinstance(value, datetime):
        # The server printed it in the dataset's zone.
        moment = value if offsets else value.replace(tzinfo=None)
        return str(moment.date() if moment.time() == time() and not moment.tzinfo else moment)
    if isinstance(value, date):
        return str(value)
    if isinstance(value, list):
        return ("list", *(_canonical(item, unit, offsets) for item in value))
    if isinstance(value, dict):
        return frozenset((key, _canonical(item, unit, offsets)) for key, item in value.items())
    return value


def only_ties_moved(given: list[Row], wanted: list[Row], keys: Sequence[Hashable]) -> bool:
    start = 0
    for _, tied in groupby(keys):
        end = start + len(list(tied))
        if Counter(given[start:end]) != Counter(wanted[start:end]):
            return False
        start = end
    return True
