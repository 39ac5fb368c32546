"""SQLMorph's graph-first mode: a new query over an expanded graph, in the manner of the golds."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from birdplay.db.catalog import literal
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.morph.joins import running
from birdplay.morph.joins.expansions import Expansion
from birdplay.morph.joins.phrases import Phrases
from birdplay.morph.joins.queries import End, Equality, Node, Query
from birdplay.morph.records import DiscardedError, Fate, Filter
from birdplay.morph.source import Source
from birdplay.tasks.dataset import Database, Dialect
from birdplay.tasks.task import Task

# A value of these types does not come back the same from a question.
_INEXACT = re.compile(r"(?i)real|doub|floa|json|xml|blob|bytea|\[\]")
_NUMERIC = re.compile(r"(?i)^(?:small|big|tiny)?int|num|dec")


@dataclass(frozen=True)
class FreshQuery:
    dialect: Dialect
    nodes: tuple[Node, ...]
    joins: tuple[tuple[Equality, ...], ...]
    """For each node but the first, its equalities with those before it. It is second in each."""
    shown: tuple[End, ...] = ()
    filters: tuple[tuple[End, str], ...] = ()

    @property
    def equalities(self) -> list[Equality]:
        return [each for own in self.joins for each in own]

    @property
    def only_restricting(self) -> list[int]:
        """The nodes at the graph's ends of which nothing is shown or tested."""
        named = {end.node for end in (*self.shown, *(end for end, _ in self.filters))}
        edges = {(old.node, new.node) for old, new in self.equalities}
        degrees = Counter(node for edge in edges for node in edge)
        return [node for node in sorted(degrees) if degrees[node] == 1 and node not in named]

    @property
    def ends(self) -> list[End]:
        return [End(n, c) for n, node in enumerate(self.nodes) for c in node.table.columns]

    @property
    def testable(self) -> list[End]:
        return [e for e in self.ends if e not in self.shown and not _INEXACT.search(e.column.type)]

    @property
    def identity(self) -> object:
        """The same in whatever order the seeds list their tables."""
        return frozenset(frozenset(map(self.source_of, each)) for each in self.equalities), tuple(
            sorted(map(self.source_of, self.shown))
        )

    @property
    def sql(self) -> str:
        return self._sql_with([])

    @property
    def unjoined_sql(self) -> str:
        """All that can be asked without the last table: that the keys to it are there."""
        first: dict[End, End] = {}
        tests = [
            f"{self.typed(old)} = {self.typed(first.setdefault(new, old))}"
            for old, new in self.joins[-1]
        ]
        return replace(self, nodes=self.nodes[:-1], joins=self.joins[:-1])._sql_with(tests)

    def _sql_with(self, more: list[str]) -> str:
        tests = [
            f"{self.typed(end)} = {value if is_number(end, value) else literal(value)}"
            for end, value in self.filters
        ]
        return self.select(f"DISTINCT {', '.join(map(self.typed, self.shown))}", tests + more)

    def select(self, columns: str, tests: Sequence[str]) -> str:
        tables = [f"{node.table.sql_name} AS t{n}" for n, node in enumerate(self.nodes, 1)]
        lines = [f"SELECT {columns}", f"FROM {tables[0]}"]
        for table, own in zip(tables[1:], self.joins, strict=True):
            on = " AND ".join(f"{self.typed(old)} = {self.typed(new)}" for old, new in own)
            lines.append(f"INNER JOIN {table} ON {on}")
        return "\n".join(lines + [f"WHERE {' AND '.join(tests)}"] * bool(tests))

    def source_of(self, end: End) -> tuple[str, str]:
        return self.nodes[end.node].table.sql_name, end.column.name

    @staticmethod
    def typed(end: End) -> str:
        return f"t{end.node + 1}.{end.column.sql_name}"


def is_number(end: End, value: str) -> bool:
    return bool(_NUMERIC.search(end.column.type) and re.fullmatch(r"-?\d+(?:\.\d+)?", value))


def _is_key(end: End) -> bool:
    return end.column.primary_key or bool(end.column.references)


class _Habit:
    """How many items the golds have in one clause, and how often each column is in one."""

    def __init__(self, golds: Sequence[Query], items: Sequence[list[list[End]]]) -> None:
        self.mean = int(fmean(map(len, items)))
        self._uses = Counter(
            (gold.nodes[end.node].table.sql_name, end.column.name)
            for gold, own in zip(golds, items, strict=True)
            for ends in own
            for end in ends
        )

    def most_used(self, query: FreshQuery, ends: Sequence[End], count: int) -> tuple[End, ...]:
        """Of those that are used alike, the new table's come first, and keys last."""
        ranked = sorted(ends, key=lambda e: (-self._uses[query.source_of(e)], _is_key(e), -e.node))
        return tuple(ranked[:count])


class Builder:
    def __init__(
        self, source: Source, database: Database, golds: Sequence[Query], by: Filter
    ) -> None:
        self._source, self._database, self._golds, self._by = source, database, golds, by

    @cached_property
    def _habits(self) -> tuple[_Habit, _Habit]:
        golds = self._golds
        projected = _Habit(golds, [each.projections for each in golds])
        return projected, _Habit(golds, [each.filters for each in golds])

    def build(self, task: Task, expansion: Expansion) -> FreshQuery:
        """Or a `DiscardedError`."""
        query, (projected, filtered) = _over_the_graph(expansion), self._habits
        query = replace(query, shown=projected.most_used(query, query.ends, projected.mean))
        return self._testing(task, query, filtered.most_used(query, query.testable, filtered.mean))

    def testing_the_new_table(self, task: Task, query: FreshQuery) -> FreshQuery | None:
        """Its last filter is on that table instead, unless the table has only keys."""
        own = [e for e in query.testable if e.node == len(query.joins) and not _is_key(e)]
        others = (end for end, _ in query.filters[:-1])
        new = self._habits[1].most_used(query, own, 1)
        return self._testing(task, query, (*others, *new)) if new else None

    def check(self, task: Task, query: FreshQuery) -> str:
        """A sentence on its result, or a `DiscardedError`."""
        setup = PhaseSetup.first(self._database, task)
        result = running.result_of(self._source, setup, query.sql)
        if self._by is Filter.SOUND:
            phrases = Phrases(query.nodes, query.equalities)
            if not all(map(phrases.is_distinct, range(len(query.nodes)))):
                reason = "The query reads a table twice, and no word tells which is meant."
                raise DiscardedError(Fate.UNSETTLED, reason)
            named = (*query.shown, *(end for end, _ in query.filters))
            if all(end.node < len(query.joins) for end in named):
                without = running.result_of(self._source, setup, query.unjoined_sql)
                if len(without.rows) == len(result.rows):
                    raise DiscardedError(Fate.UNCHANGED, "It gives the same without the new table.")
        return running.returns(result)

    def _testing(self, task: Task, query: FreshQuery, ends: Sequence[End]) -> FreshQuery:
        """For their commonest combination of values."""
        if not (columns := list(map(query.typed, ends))):
            return query
        listed = ", ".join(columns)
        sql = query.select(listed, [f"trim(CAST({each} AS text)) <> ''" for each in columns])
        sql += f" GROUP BY {listed} ORDER BY count(*) DESC, {listed} LIMIT 1"
        result = running.result_of(self._source, PhaseSetup.first(self._database, task), sql)
        return replace(query, filters=tuple(zip(ends, map(str, result.rows[0]), strict=True)))


def _over_the_graph(expansion: Expansion) -> FreshQuery:
    seed = expansion.query
    nodes, pairs = (*seed.nodes, expansion.node), (*seed.equalities, *expansion.equalities)
    ordered = dict.fromkeys((a, b) if a.node < b.node else (b, a) for a, b in pairs)
    joins = tuple(tuple(e for e in ordered if e[1].node == n) for n in range(1, len(nodes)))
    if not all(joins):
        raise DiscardedError(Fate.NOT_A_SEED, "A table has no equality with those before it.")
    return FreshQuery(seed.dialect, nodes, joins)
