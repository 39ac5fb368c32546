"""Find where a gold's result is not settled by its SQL."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from birdplay.db import lexer
from birdplay.db.result import Limits, Result, TextRow
from birdplay.db.snapshot import Snapshot
from birdplay.grading import ties
from birdplay.grading.findings import Evidence, Kind
from birdplay.grading.rules.rule import Rule
from birdplay.tasks.task import Phase

_ROWS_PAST_THE_CUT = 200
_SHOWN_CHARACTERS = 120
# A plan that the planner was forced into can be far slower, and proves nothing by that.
_LEAST_SECONDS = 2.0
_SLOWER = 10


@dataclass(frozen=True)
class ResultChecks:
    snapshot: Snapshot
    phase: Phase
    rule: Rule
    result: Result
    """The gold's, which has rows."""
    limits: Limits

    def __iter__(self) -> Iterator[Evidence]:
        count, cap = self.result.row_count or 0, self.rule.official.row_cap
        if cap and count > cap:
            compared = f"only the first {cap:,} are compared"
            yield Kind.TRUNCATED, f"The gold returns {count:,} rows, and {compared}."
        if self.rule.order_matters(self.phase):
            yield from self._order()
        yield from self._limits()
        yield from self._plans()
        yield from self._rewrite(self.rule.official)
        yield from self._as_an_answer(self.rule.official)

    def _as_an_answer(self, official: Rule) -> Iterator[Evidence]:
        submitted = tuple(map(official.rewrite_answer, self.phase.gold))
        if submitted != tuple(map(official.rewrite, self.phase.gold)):
            other = self.snapshot.run(submitted, self.limits)
            if not other.timed_out and not self._passes(official, other):
                yield (
                    Kind.GOLD_REWRITTEN,
                    "Submitted word for word, the gold fails, since the official grader "
                    f"runs this in its place: {' '.join(submitted)}",
                )

    def _rewrite(self, official: Rule) -> Iterator[Evidence]:
        cleaned = tuple(map(official.rewrite, self.phase.gold))
        if cleaned == self.phase.gold or not self._passes(official, self.result):
            return
        other, decides = self.snapshot.run(cleaned, self.limits), official is self.rule
        if other.timed_out or (other.error and decides) or self._passes(official, other):
            return  # Where the official verdict decides, an error makes the gold fail it.
        change = f"it does not run: {other.error}" if other.error else self._change(other)
        fate = (
            "Right SQL may fail, and wrong SQL may pass."
            if decides
            else "The strict verdict scores this task, so only the official one is misled."
        )
        yield (
            Kind.GOLD_REWRITTEN,
            f"The official grader cuts {official.cuts} from the gold, "
            f"and then {change.rstrip('.')}. {fate}",
        )

    def _order(self) -> Iterator[Evidence]:
        keys = self._keys(self.phase.gold, self.result)
        start = 0
        for key, group in groupby(keys or ()):
            end = start + len(list(group))
            if pair := _two_unlike(self.result.rows[start:end]):
                cause = f"rows {start + 1} to {end} tie" if key else "the gold has no ORDER BY"
                yield Kind.ORDER_UNDETERMINED, f"Order counts, but {cause}: {pair}."
                return
            start = end

    def _limits(self) -> Iterator[Evidence]:
        *earlier, text = self.phase.gold
        last = lexer.split(text, self.snapshot.dialect)[-1]
        if {"limit", "fetch"}.isdisjoint(map(str.lower, last.tokens)):
            return
        try:
            tree = sqlglot.parse_one(last.text, read=self.snapshot.dialect.value)
        except (SqlglotError, RecursionError):
            return
        for query in tree.find_all(exp.Select, exp.SetOperation):
            if (cuts := _cuts(query)) and not isinstance(query.parent, exp.Exists):
                wider = _alone(query, tree, cuts[-1] + _ROWS_PAST_THE_CUT)
                sql = text[: last.start] + wider.sql(self.snapshot.dialect.value)
                if evidence := self._cut_tie([*earlier, sql], cuts):
                    where = "The" if query is tree else "An inner"
                    yield Kind.LIMIT_CUTS_TIE, f"{where} limit {evidence}."
                    return

    def _cut_tie(self, texts: Sequence[str], cuts: Sequence[int]) -> str | None:
        result = self.snapshot.run(texts, self.limits)  # A correlated subquery fails here.
        keys = self._keys(texts, result) if result.rows else None
        for cut in cuts:
            if keys and 0 < cut < len(keys) and keys[cut - 1] == keys[cut]:
                tied = [row for row, key in zip(result.rows, keys, strict=True) if key == keys[cut]]
                if pair := _two_unlike(tied):
                    among = "rows that tie" if keys[cut] else "rows that have no ORDER BY"
                    return f"falls after row {cut}, among {among}: {pair}"
        return None

    def _plans(self) -> Iterator[Evidence]:
        seconds = rerun_seconds(self.result, self.limits)
        passes = partial(self._passes, self.rule)
        for other in self.snapshot.replanned(
            self.phase.gold, replace(self.limits, seconds=seconds)
        ):
            if not other.error and not passes(other) and passes(self.result):
                yield (
                    Kind.PLAN_DEPENDENT,
                    f"Under another plan the gold fails against itself: {self._change(other)}.",
                )
                return

    def _change(self, other: Result) -> str:
        return change(self.result, other)

    def _passes(self, rule: Rule, other: Result) -> bool:
        keys = partial(self._keys, self.phase.gold, self.result)
        return not other.error and rule.matches(other, self.result, self.phase, keys)

    def _keys(self, texts: Sequence[str], result: Result) -> Sequence[Hashable] | None:
        return ties.sort_keys(texts, result, self.snapshot, self.limits)


def rerun_seconds(gold: Result, limits: Limits) -> float:
    return min(limits.seconds, max(_LEAST_SECONDS, _SLOWER * gold.seconds))


def change(usual: Result, other: Result) -> str:
    for number, (before, now) in enumerate(zip(usual.rows, other.rows, strict=False), 1):
        if before != now:
            return f"row {number} is {_shown(now)}, not {_shown(before)}"
    return f"it has {len(other.rows):,} row{'s' * (len(other.rows) != 1)}, not {len(usual.rows):,}"


def _cuts(query: exp.Expr) -> list[int]:
    """The row numbers after which its OFFSET and its LIMIT cut, if they are plain numbers."""
    limit, offset = query.args.get("limit"), query.args.get("offset")
    options = limit and limit.args.get("limit_options")
    if limit is None or (options and options.args.get("with_ties")):
        return []
    count = limit.args.get("count") or limit.expression
    skipped = offset.expression if offset else exp.Literal.number(0)
    if not all(isinstance(each, exp.Literal) and each.is_int for each in (count, skipped)):
        return []
    return [int(skipped.name), int(skipped.name) + int(count.name)]


def _alone(query: exp.Query, whole: exp.Expr, rows: int) -> exp.Query:
    """The query with a wider limit, and with the WITH entries that it may be using."""
    wider = query.limit(rows)
    wider.set("offset", None)
    shared = whole.args.get("with_")
    if shared and query is not whole and not query.args.get("with_"):
        wider.set("with_", shared.copy())
    return wider


def _two_unlike(rows: Sequence[TextRow]) -> str | None:
    other = next((row for row in rows if row != rows[0]), None)
    return None if other is None else f"{_shown(rows[0])} and {_shown(other)}"


def _shown(row: TextRow) -> str:
    text = ", ".join("NULL" if cell is None else cell for cell in row)
    return f"({text[:_SHOWN_CHARACTERS]}{'…' * (len(text) > _SHOWN_CHARACTERS)})"
