"""Decide whether changed rows really tell an answer from its gold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from birdplay.db.result import Result, TextRow
from birdplay.debugging.lucky.free_choices import extremes, inner_extremes, uncut_extremes
from birdplay.debugging.lucky.query import Query, limit_of
from birdplay.debugging.lucky.results import alike, is_whole, levelled, sorted_within, tied_runs
from birdplay.debugging.lucky.rows import Changes
from birdplay.debugging.lucky.trials import Trials
from birdplay.grading.phase_setup import PhaseSetup

_MOST_TIED_PAIRS = 400


@dataclass(frozen=True)
class _Range:
    """A query's result, and its results when it makes its free choices in the two extreme ways."""

    query: Query
    result: Result
    least: Result
    greatest: Result
    certain_inside: bool
    """Whether its subqueries have no choice that matters."""
    certain: bool


class Proof:
    def __init__(
        self, trials: Trials, setup: PhaseSetup, pairs: Sequence[tuple[Query, Query]]
    ) -> None:
        """`pairs` are the answer and the gold as written, and then as the rule rewrites them."""
        self._trials, self._rule, self._phase, self._pairs = trials, setup.rule, setup.phase, pairs
        self._writes = bool(pairs[0][1].target)
        self._compared = ", ".join(sorted(pairs[0][0].filled & pairs[0][1].filled)) or "*"
        self._ordered = self._rule.order_matters(self._phase) and not self._writes
        self._extremes = cache(lambda query: extremes(query, ordered=self._ordered))
        self._inner_extremes = cache(lambda query: list(inner_extremes(query)))
        self._uncut_extremes = cache(uncut_extremes)
        self.last_gold = Result()
        """What the gold gave in the latest try."""

    def result(self, query: Query, changes: Changes) -> Result:
        """Of a write, the table that it leaves."""
        table = query.target and query.target.table.sql_name
        left = f";\nSELECT {self._compared} FROM {table}" if table else ""
        return self._trials.run(query.text + left, changes, writes=bool(left))

    def holds(self, changes: Changes) -> bool:
        results = []
        for own, gold in reversed(self._pairs):
            self.last_gold = wanted = self.result(gold, changes)
            if not is_whole(wanted) or not is_whole(given := self.result(own, changes)):
                return False
            if not self._differ(given, wanted):
                return False
            results.append(((own, given), (gold, wanted)))
        return all(
            self._must_differ(self._range(*own, changes), self._range(*gold, changes), changes)
            and all(alike(result, self.result(query, changes)) for query, result in (own, gold))
            for own, gold in results
        ) and self._trials.keep_the_keys(changes)

    def _matches(self, given: Result, wanted: Result) -> bool:
        if self._writes:
            return Counter(given.rows) == Counter(wanted.rows)
        return self._rule.matches(given, wanted, self._phase, lambda: None)

    def _differ(self, given: Result, wanted: Result, ties: Sequence[slice] = ()) -> bool:
        """By the rule, and by more than the noise of floats and the order within `ties`."""
        if given.rows == wanted.rows or self._matches(given, wanted):
            return False
        if not self._matches(wanted, wanted):
            return False
        given, wanted = levelled(given, wanted)
        if ties and len(given.rows) == len(wanted.rows):
            given, wanted = (sorted_within(each, ties) for each in (given, wanted))
        return not self._matches(given, wanted)

    def _range(self, query: Query, result: Result, changes: Changes) -> _Range | None:
        def run(sql: str) -> Result:
            return self._trials.run(sql, changes)

        least, greatest = map(run, self._extremes(query))
        if not (is_whole(least) and is_whole(greatest)):
            return None
        plain = run(query.sql(query.tree)) if self._writes else result
        # A correlated subquery fails both times by itself, and is judged as a part of the whole.
        inside = all(alike(run(one), run(other)) for one, other in self._inner_extremes(query))
        certain = inside and alike(least, plain) and alike(greatest, plain)
        return _Range(query, result, least, greatest, inside, certain)

    def _must_differ(self, own: _Range | None, gold: _Range | None, changes: Changes) -> bool:
        if not own or not gold:
            return False
        if own.certain and gold.certain:
            ties = tied_runs(gold.least, gold.greatest) if self._ordered else ()
            return self._differ(own.result, gold.result, ties)
        if self._writes:
            return False
        # Whichever of its tied rows a LIMIT keeps, they are fewer than all of them.
        ours, theirs = (
            {self._size(each) for each in (side.result, side.least, side.greatest)}
            for side in (own, gold)
        )
        if (own.certain or gold.certain) and (max(ours) < min(theirs) or min(ours) > max(theirs)):
            return True
        return self._cannot_meet(own, gold, changes)

    def _size(self, result: Result) -> int:
        doubled = _with_rows(result, result.rows * 2)
        return len(set(result.rows) if self._matches(doubled, result) else result.rows)

    def _cannot_meet(self, own: _Range, gold: _Range, changes: Changes) -> bool:
        """Whether one must return a row that the other cannot, whichever way their ties go."""
        given, wanted = (self._possible(side, changes) for side in (own, gold))
        if not given or not wanted or len(given.rows) * len(wanted.rows) > _MOST_TIED_PAIRS:
            return False
        given, wanted = levelled(given, wanted)
        met = [
            (ours, theirs)
            for ours in given.rows
            for theirs in wanted.rows
            if self._matches(_with_rows(given, [ours]), _with_rows(wanted, [theirs]))
        ]
        unmet = [
            set(each.rows) - {pair[n] for pair in met} for n, each in enumerate((given, wanted))
        ]
        return not met or bool((own.certain and unmet[0]) or (gold.certain and unmet[1]))

    def _possible(self, side: _Range, changes: Changes) -> Result | None:
        """Each row that it may return. None unless its outermost LIMIT is its only choice."""
        rows, reach = side.result.rows, limit_of(side.query.tree)
        if not side.certain:
            if not (reach and side.certain_inside):
                return None
            sides = [self._trials.run(sql, changes) for sql in self._uncut_extremes(side.query)]
            if not all(map(is_whole, sides)) or not alike(*sides):
                return None
            ends = (run.stop for run in tied_runs(*sides) if run.stop >= reach)
            rows += sides[0].rows[: next(ends, None)]
        return _with_rows(side.result, list(dict.fromkeys(rows)))


def _with_rows(result: Result, rows: Sequence[TextRow]) -> Result:
    return replace(result, rows=tuple(rows), row_count=len(rows))
