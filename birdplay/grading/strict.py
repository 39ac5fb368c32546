"""The strict comparison: what a careful person would call the same result."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from itertools import groupby
from typing import Any

from birdplay.db.result import Column, Result
from birdplay.db.values import CAST_ERRORS, INSTANT_TYPES, NUMERIC_TYPE, REAL_TYPE, Row, caster
from birdplay.grading.conversions import converted, rows_of, texts_of
from birdplay.tasks.task import Conditions

DEFAULT_PLACES = 2
_MOST_PLACES = 1000
_DIGITS = 3
_FRACTIONS = (float, Decimal)
_REAL_NOISE = Decimal("5e-6")
_CONTEXT = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP)

Columns = tuple[list[Any], list[Any]]
"""An answer's and its gold's."""
SortKeys = Callable[[], Sequence[Hashable] | None]
"""What each gold row was sorted by, or None if that cannot be told. Called only when needed."""


def matches(answer: Result, gold: Result, conditions: Conditions, sort_keys: SortKeys) -> bool:
    if answer.columns is None or gold.columns is None or answer.row_count != gold.row_count:
        return False
    if len(answer.columns) != len(gold.columns):
        return False
    if answer.type_oids == gold.type_oids and answer.rows == gold.rows:
        return True
    columns = []
    for position in cheapest_first(answer):
        pair = _compared(_Column(answer, position, gold), _Column(gold, position), conditions)
        if not same_items(*pair):
            return False
        columns.append(pair)
    given, wanted = (rows_of(side, 0) for side in zip(*columns, strict=True))
    if not same_items(given, wanted):
        return False
    if not conditions.order or given == wanted:
        return True
    keys = sort_keys()
    return keys is not None and only_ties_moved(given, wanted, keys)


def places(conditions: Conditions) -> int:
    return DEFAULT_PLACES if conditions.decimal < 0 else min(conditions.decimal, _MOST_PLACES)


def same_items(given: Sequence[Hashable], wanted: Sequence[Hashable]) -> bool:
    """Each as often, in any order. Two Counters compare far more slowly than their items."""
    if len(given) != len(wanted):
        return False
    return given == wanted or Counter(given).items() == Counter(wanted).items()


def cheapest_first(result: Result) -> list[int]:
    """The positions of its columns, so that a difference is found before any JSON is read."""
    sizes = [len(texts[0] or "") if texts else 0 for texts in texts_of(result)]
    return sorted(range(len(sizes)), key=sizes.__getitem__)


def canonical_rows(result: Result, places: int | None, *, offsets: bool = False) -> list[Row]:
    """Rows whose cells are equal when their values are. With no `places`, nothing is rounded.

    Without `offsets`, an instant equals the timestamp that it shows, and so the two passes of
    an hour that comes twice are equal too.
    """
    columns = (_Column(result, position) for position in range(len(result.names)))
    return rows_of([each.canonical(places, offsets) for each in columns], len(result.rows))


def canonical_pair(answer: Result, gold: Result, places: int | None) -> tuple[list[Row], list[Row]]:
    """For explaining a difference, where the columns may stand in any order."""
    offsets = _keeps_offsets(answer, gold)
    wanted = canonical_rows(gold, places, offsets=offsets)
    columns = (_Column(answer, position, gold) for position in range(len(answer.names)))
    return rows_of([e.canonical(places, offsets) for e in columns], len(answer.rows)), wanted


def canonical_columns(answer: Result, gold: Result, position: int, places: int | None) -> Columns:
    """One column of `canonical_pair`."""
    offsets = _keeps_offsets(answer, gold)
    wanted = _Column(gold, position).canonical(places, offsets)
    return _Column(answer, position, gold).canonical(places, offsets), wanted


def _keeps_offsets(answer: Result, gold: Result) -> bool:
    ours, theirs = (sum(oid in INSTANT_TYPES for oid in each.type_oids) for each in (answer, gold))
    return ours == theirs


@dataclass
class _Column:
    result: Result
    position: int
    gold: Result | None = None

    def __post_init__(self) -> None:
        self.type_oid = self.result.type_oids[self.position]
        self.texts = texts_of(self.result)[self.position]
        self._cast = caster(self.type_oid)

    @property
    def numbers(self) -> list[Decimal]:
        """Empty unless the column holds only finite numbers and NULLs."""
        key = "numbers", self.position
        if (found := self.result.memo.get(key)) is None:
            found = self.result.memo[key] = self._numbers()
        return found

    def _numbers(self) -> list[Decimal]:
        found = []
        for value in (_or_text(text, self._cast, text) for text in self.texts if text):
            if type(value) not in (int, float, Decimal):
                return []
            found.append(Decimal(str(value)))
        return found if all(each.is_finite() for each in found) else []

    def canonical(self, places: int | None, offsets: bool) -> list[Hashable]:
        if self._cast is str:
            return list(self.texts)
        cast, unit = self._cast, None if places is None else Decimal(1).scaleb(-places)
        offsets = offsets and self.type_oid in INSTANT_TYPES

        def convert(text: str) -> Any:
            try:
                return _canonical(cast(text), unit, offsets)
            except CAST_ERRORS:
                return text

        return converted(self.result, self.position, (places, offsets), convert, self.gold)


def _or_text(text: str | None, convert: Callable[..., Any], *given: Any) -> Any:
    """A cell that Python cannot hold stands as its text."""
    try:
        return convert(*given)
    except CAST_ERRORS:
        return text


def _compared(ours: _Column, gold: _Column, conditions: Conditions) -> Columns:
    types = {ours.type_oid, gold.type_oid}
    is_same = len(types) == 1 and ours.texts == gold.texts
    if REAL_TYPE in types and not is_same and gold.numbers and ours.numbers:
        ours = _without_noise(ours, sorted(gold.numbers))
    kept = places(conditions)
    # Two places would make 0.056 equal 0.062, so small numbers get more, if both have them.
    if (
        conditions.decimal < 0
        and 0 < (largest := max(map(abs, gold.numbers), default=Decimal())) < 1
    ):
        written = min(_places_written(gold.numbers), _places_written(ours.numbers))
        kept = max(kept, min(written, _DIGITS - 1 - largest.adjusted()))
    wanted = gold.canonical(kept, types <= INSTANT_TYPES)
    return ours.canonical(kept, types <= INSTANT_TYPES), wanted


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

    rows = tuple((text and snapped(Decimal(text)),) for text in column.texts)
    return _Column(Result((Column("", NUMERIC_TYPE),), rows), 0)


def _canonical(value: Any, unit: Decimal | None, offsets: bool) -> Any:
    if isinstance(value, dict):
        return frozenset([(key, _canonical(item, unit, offsets)) for key, item in value.items()])
    if isinstance(value, _FRACTIONS):
        number = Decimal(str(value))
        if not number.is_finite():
            return ("number", str(number))
        return number if unit is None else _CONTEXT.quantize(number, unit)
    if isinstance(value, datetime):
        # The server printed it in the dataset's zone.
        moment = value if offsets else value.replace(tzinfo=None)
        return str(moment.date() if moment.time() == time() and not moment.tzinfo else moment)
    if isinstance(value, date):
        return str(value)
    if isinstance(value, list):
        return ("list", *(_canonical(item, unit, offsets) for item in value))
    return value


def only_ties_moved(given: list[Row], wanted: list[Row], keys: Sequence[Hashable]) -> bool:
    start = 0
    for _, tied in groupby(keys):
        end = start + len(list(tied))
        if not same_items(given[start:end], wanted[start:end]):
            return False
        start = end
    return True
