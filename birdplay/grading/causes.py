"""Name the first near miss that explains the whole difference between an answer and the gold."""

import contextlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import partial
from itertools import takewhile
from typing import Any

from birdplay.db.result import Result
from birdplay.db.values import DATE_TYPE, MIXED_TYPE, Row
from birdplay.grading import strict
from birdplay.grading.columns import projected, projections
from birdplay.grading.conversions import rows_of
from birdplay.grading.verdict import Cause
from birdplay.settings import MAX_GRADED_ROWS
from birdplay.tasks.task import Phase

_Relax = Callable[[Any], Hashable]


def cause_of(
    answer: Result, gold: Result, phase: Phase, rounds: bool, sort_keys: strict.SortKeys
) -> Cause | None:
    """Both results are of the SQL as written. None if the gold does not run."""
    if gold.error:
        return None
    if not answer.rows:
        return Cause.EMPTY_RESULT
    answer, gold = answer.first(MAX_GRADED_ROWS), gold.first(MAX_GRADED_ROWS)
    return next(_Difference(answer, gold, phase, rounds, sort_keys).explanations(), Cause.VALUES)


@dataclass
class _Difference:
    answer: Result
    gold: Result
    phase: Phase
    rounds: bool
    sort_keys: strict.SortKeys

    def explanations(self) -> Iterator[Cause]:
        given, wanted = self._rows(compared_places(self.phase, self.rounds))
        widths = len(self.answer.names), len(self.gold.names)
        if widths[0] < widths[1]:
            if any(self._same(given, projected(wanted, p)) for p in projections(wanted, given)):
                yield Cause.MISSING_COLUMNS
            return
        if widths[0] == widths[1] and strict.same_items(given, wanted):
            yield from self._of_equal_cells(given, wanted)
            return
        if widths[0] == widths[1] and set(given) == set(wanted):
            yield from self._of_duplicates(given, wanted)
        if any(self._same(projected(given, p), wanted) for p in projections(given, wanted)):
            yield Cause.COLUMN_ORDER if widths[0] == widths[1] else Cause.EXTRA_COLUMNS
        if widths[0] == widths[1]:
            yield from self._of_rows(given, wanted)
            yield from self._of_cells() if len(given) == len(wanted) else ()

    def _of_equal_cells(self, given: list[Row], wanted: list[Row]) -> Iterator[Cause]:
        if self.phase.conditions.order and given != wanted:
            yield Cause.TIE_ORDER if self._in_order(given, wanted) else Cause.ROW_ORDER
        # Past the rows that are kept, only their number is known.
        if surplus := (self.answer.row_count or 0) - (self.gold.row_count or 0):
            yield Cause.EXTRA_ROWS if surplus > 0 else Cause.MISSING_ROWS
        # The strict verdict passes, so the difference is one that only the official one sees.
        finer = strict.DEFAULT_PLACES if self.rounds else None
        alike = strict.same_items(*self._rows(finer))
        typed = self.answer.type_oids != self.gold.type_oids or strict.same_items(*self._rows(None))
        yield Cause.TYPES if alike and typed else Cause.PRECISION

    def _of_duplicates(self, given: list[Row], wanted: list[Row]) -> Iterator[Cause]:
        firsts = {row: position for position, row in reversed(list(enumerate(wanted)))}
        if self._in_order(list(dict.fromkeys(given)), wanted, sorted(firsts.values())):
            yield Cause.DUPLICATES

    def _of_rows(self, given: list[Row], wanted: list[Row]) -> Iterator[Cause]:
        extra, missing = Counter(given) - Counter(wanted), Counter(wanted) - Counter(given)
        if extra and missing:
            return
        kept = [given[position] for position in _positions_without(given, extra)]
        if self._in_order(kept, wanted, _positions_without(wanted, missing)):
            yield Cause.EXTRA_ROWS if extra else Cause.MISSING_ROWS

    def _of_cells(self) -> Iterator[Cause]:
        """Each way stops at the first column that it cannot make alike, so suspects come first."""
        places = compared_places(self.phase, self.rounds)
        types = list(zip(self.answer.type_oids, self.gold.type_oids, strict=True))
        columns = partial(strict.canonical_columns, self.answer, self.gold)
        order = strict.cheapest_first(self.answer)
        order.sort(key=lambda position: strict.same_items(*columns(position, places)))

        def retyped(position: int) -> strict.Columns:
            ours, theirs = types[position]
            found = columns(position, places)
            is_loose = ours != theirs or ours == MIXED_TYPE
            return _relaxed(found, _untyped(places)) if is_loose else found

        def coarse(position: int) -> strict.Columns:
            found = columns(position, places)
            if not strict.same_items(*map(_containers, found)):
                return found  # Nothing in these is rounded further, so they will stay unlike.
            exact, most = columns(position, None), strict.places(self.phase.conditions)
            return _relaxed(
                exact, _day if DATE_TYPE in types[position] else _rounding(*exact, most)
            )

        def plain(position: int) -> strict.Columns:
            return _relaxed(columns(position, places), _plain_text)

        ways = {Cause.TYPES: retyped, Cause.PRECISION: coarse, Cause.TEXT_FORM: plain}
        for cause, way in ways.items():
            alike = list(takewhile(lambda pair: strict.same_items(*pair), map(way, order)))
            sides = (rows_of(side, 0) for side in zip(*alike, strict=True))
            if len(alike) == len(order) and self._same(*sides):
                yield cause

    def _rows(self, places: int | None) -> tuple[list[Row], list[Row]]:
        return strict.canonical_pair(self.answer, self.gold, places)

    def _same(self, given: list[Row], wanted: list[Row]) -> bool:
        return strict.same_items(given, wanted) and self._in_order(given, wanted)

    def _in_order(
        self, given: list[Row], wanted: list[Row], among: Sequence[int] | None = None
    ) -> bool:
        """Whether no more than ties have moved. Only the gold rows `among` these are in `given`."""
        among = range(len(wanted)) if among is None else among
        rows = [wanted[position] for position in among]
        if not self.phase.conditions.order or given == rows:
            return True
        keys = self.sort_keys()
        return keys is not None and strict.only_ties_moved(given, rows, [keys[p] for p in among])


def compared_places(phase: Phase, rounds: bool) -> int | None:
    """To how many places a difference in numbers counts, under a rule that `rounds` or not."""
    return strict.places(phase.conditions) if rounds else None


def _positions_without(rows: Sequence[Row], unwanted: Counter[Row]) -> list[int]:
    """Of equal rows, the last are left out."""
    left, kept = unwanted.copy(), []
    for position in reversed(range(len(rows))):
        left[rows[position]] -= 1
        if left[rows[position]] < 0:
            kept.append(position)
    return kept[::-1]


def _relaxed(columns: strict.Columns, rule: _Relax) -> strict.Columns:
    return list(map(rule, columns[0])), list(map(rule, columns[1]))


def _containers(cells: Sequence[Any]) -> list[Hashable]:
    """The arrays and the JSON objects."""
    return [cell for cell in cells if isinstance(cell, tuple | frozenset)]


def _as_it_is(cell: Hashable) -> Hashable:
    return cell


def _untyped(places: int | None) -> _Relax:
    def value(cell: Any) -> Hashable:
        if cell is None or isinstance(cell, int | Decimal):
            return cell
        with contextlib.suppress(ArithmeticError):
            if (text := str(cell)) == text.strip() and (number := Decimal(text)).is_finite():
                return number if places is None else _rounded(number, _unit(places))
        return {"true": 1, "false": 0}.get(text, text.removesuffix(" 00:00:00"))

    return value


def _rounding(ours: Sequence[Any], theirs: Sequence[Any], most: int) -> _Relax:
    """Rounds to as many decimal places as the less precise of the two columns has."""

    def used(cells: Sequence[Any]) -> int:
        found = 0
        for number in (cell.normalize() for cell in cells if isinstance(cell, Decimal)):
            if (found := max(found, -int(number.as_tuple().exponent))) >= most:
                break
        return found

    unit = _unit(min(used(ours), used(theirs), most))
    return lambda cell: _rounded(cell, unit) if isinstance(cell, Decimal) else cell


def _unit(places: int) -> Decimal:
    return Decimal(1).scaleb(-places)


def _rounded(number: Decimal, unit: Decimal) -> Decimal:
    try:
        return number.quantize(unit, ROUND_HALF_UP)
    except ArithmeticError:
        return number


def _day(cell: Any) -> Hashable:
    return cell.partition(" ")[0] if isinstance(cell, str) else _as_it_is(cell)


def _plain_text(cell: Any) -> Hashable:
    return cell.strip().casefold() if isinstance(cell, str) else _as_it_is(cell)
