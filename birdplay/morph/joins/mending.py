"""Make an expansion's gold answer its question, and differ from its seed's, or else drop it.

The question asks for the seed's rows that have a match in the new table. A plain join repeats a row
for each match, and where every row has one it changes nothing.
"""

import re
from dataclasses import replace
from functools import cache

from birdplay.db.catalog import Table, TableColumn
from birdplay.db.result import Result
from birdplay.grading.findings import Kind
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.result_checks import ResultChecks
from birdplay.grading.verdict import Outcome
from birdplay.morph.joins import running
from birdplay.morph.joins.expansions import Condition, Expansion
from birdplay.morph.joins.phrases import Phrases
from birdplay.morph.joins.queries import counting
from birdplay.morph.records import DiscardedError, Fate
from birdplay.morph.source import Source
from birdplay.tasks.dataset import Database
from birdplay.tasks.task import Task

_MOST_CONDITIONS = 4
_NO_WORDS = re.compile(r"^(?:small|big|tiny)?int|num|dec|real|doub|floa|date|time|bool|json|\[\]")
# What a question can quote, and a person can type back.
_WORDS = re.compile(r"[^\W\d_](?:[ ./&-]?\w){0,39}")
_UNSETTLED = (Kind.LIMIT_CUTS_TIE, Kind.ORDER_UNDETERMINED, Kind.PLAN_DEPENDENT)


class Mender:
    def __init__(self, source: Source, database: Database) -> None:
        self._source, self._database = source, database
        self._conditions = cache(self._find_conditions)
        self._seed_rows: dict[str, int] = {}

    def sound(self, task: Task, expansion: Expansion) -> tuple[Expansion, str]:
        """The expansion, mended if need be, and a sentence on it. Or a `DiscardedError`."""
        if any(old.node in expansion.query.optional for old, _ in expansion.equalities):
            raise DiscardedError(
                Fate.UNSETTLED, "The new join would lose the rows that an outer join is to keep."
            )
        named = Phrases(expansion.query.nodes, expansion.query.equalities)
        if not all(named.is_distinct(old.node) for old, _ in expansion.equalities):
            raise DiscardedError(
                Fate.UNSETTLED, "The query reads a table twice, and no word tells which is meant."
            )
        if task.key not in self._seed_rows:
            self._seed_rows[task.key] = self._count(task, expansion.query.sql)
        rows = self._seed_rows[task.key]
        try:
            return self._proven(task, expansion, rows)
        except DiscardedError as plain:
            # If the seed has only one row, a condition would keep all of its rows or none.
            if plain.fate is not Fate.UNCHANGED or rows == 1:
                raise
            old, new = expansion.equalities[0]
            neighbour = expansion.query.nodes[old.node].table
            for each in self._conditions(expansion.node.table, new.column, neighbour, old.column):
                try:
                    mended, found = self._proven(task, replace(expansion, condition=each), rows)
                except DiscardedError:
                    continue
                return mended, f"{found} It got a condition, so that it needs the new table."
            raise

    def _proven(self, task: Task, expansion: Expansion, before: int) -> tuple[Expansion, str]:
        if not (matched := self._count(task, expansion.matching_sql)):
            raise DiscardedError(Fate.EMPTY, "No row has a match in the new table.")
        if matched == before:
            raise DiscardedError(
                Fate.UNCHANGED, "Every row has a match, so the seed’s SQL would still pass."
            )
        if matched == self._count(task, expansion.unjoined_sql):
            raise DiscardedError(
                Fate.UNCHANGED, "Every key has a match, so a test for NULL would do for the join."
            )
        mend = ""
        if self._repeats(task, expansion, matched):
            expansion = replace(expansion, grouped=True)
            mend = " A plain join repeated rows, so the new table is grouped by its key."
        expanded = task.model_copy(update={"sol_sql": (expansion.sql,)})
        setup = PhaseSetup.first(self._database, expanded)
        result = running.result_of(
            self._source, setup, expansion.sql, aggregates=expansion.query.aggregates
        )
        self._judge(setup, expansion, result)
        return expansion, running.returns(result) + mend

    def _repeats(self, task: Task, expansion: Expansion, matched: int) -> bool:
        try:
            return self._count(task, expansion.sql) > matched
        except DiscardedError:  # So many that they cannot be counted in time.
            return True

    def _judge(self, setup: PhaseSetup, expansion: Expansion, result: Result) -> None:
        """By the task's own rule, the seed's SQL must fail and another right answer must pass."""
        runtime, cancel = self._source.runtime, self._source.cancel
        seed = runtime.grader.grade(setup, (expansion.query.sql,), cancel)
        if seed.official or seed.strict:
            raise DiscardedError(Fate.UNCHANGED, "The seed’s SQL would still pass.")
        if seed.outcome is Outcome.BROKEN_TASK:
            raise DiscardedError(Fate.UNSETTLED, seed.detail or "")
        with runtime.sandboxes.open(setup.database, *setup.steps) as snapshot:
            limits = running.limits(self._source)
            checks = ResultChecks(snapshot, setup.phase, setup.rule, result, limits)
            if doubt := next((text for kind, text in checks if kind in _UNSETTLED), None):
                raise DiscardedError(Fate.UNSETTLED, doubt)
        if not runtime.grader.grade(setup, (expansion.matching_sql,), cancel).passed:
            raise DiscardedError(Fate.UNSETTLED, "The same query written with IN would fail.")

    def _count(self, task: Task, sql: str) -> int:
        """The rows that its FROM and WHERE give."""
        setup, text = PhaseSetup.first(self._database, task), counting(sql, self._database.dialect)
        result = self._source.run(setup, (text,), running.limits(self._source))
        if result.error:
            raise DiscardedError(Fate.ERROR, f"Its rows cannot be counted: {result.error}")
        return int(result.rows[0][0] or 0)

    def _find_conditions(
        self, table: Table, key: TableColumn, neighbour: Table, theirs: TableColumn
    ) -> list[Condition]:
        """Common words of the table's columns: first those that hold of about half the matches."""
        shares: dict[Condition, float] = {}
        with self._source.runtime.sandboxes.open(self._database) as snapshot:
            for column in table.columns:
                if column.primary_key or column.references or _NO_WORDS.search(column.type):
                    continue
                name = f"t.{column.sql_name}"
                sql = (
                    f"SELECT {name}, count(*) * 1.0 / sum(count(*)) OVER () FROM {table.quoted} t "
                    f"JOIN {neighbour.quoted} n ON n.{theirs.sql_name} = t.{key.sql_name} "
                    f"GROUP BY {name} ORDER BY 2 DESC, 1 LIMIT 2"
                )
                for value, share in snapshot.run([sql], running.limits(self._source)).rows:
                    if value and _WORDS.fullmatch(value) and float(share or 1) < 1:
                        shares[Condition(column, value)] = float(share or 1)
        return sorted(shares, key=lambda each: abs(shares[each] - 0.5))[:_MOST_CONDITIONS]
