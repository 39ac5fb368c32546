"""Carry one task over to the renamed database, and prove that it is still the same task."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from birdplay.db.result import Limits, Result
from birdplay.db.sandboxes import SetupError
from birdplay.grading.findings import NOTHING
from birdplay.grading.obstacles import Obstacle, obstacles_of
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.morph import labels
from birdplay.morph.changes import Changed
from birdplay.morph.names import checks, prose, test_cases
from birdplay.morph.names.mapping import Mapping
from birdplay.morph.names.rewriting import by_scope, by_words
from birdplay.morph.records import DiscardedError, Fate
from birdplay.morph.source import Source
from birdplay.settings import MAX_EX_ROWS
from birdplay.tasks import fields
from birdplay.tasks.checks import put_checks
from birdplay.tasks.dataset import Database
from birdplay.tasks.readings import options, sql_of
from birdplay.tasks.task import Task
from birdplay.tasks.textfiles import Record

_PHASES = {1: (), 2: ("follow_up",)}
_SQL_FIELDS = ("sol_sql", "preprocess_sql", "clean_up_sqls", "clean_up_sql")
_DEFINES = re.compile(r"(?i)\b(create|alter)\s")


@dataclass(frozen=True)
class Carrier:
    source: Source
    before: Database
    after: Database
    mapping: Mapping
    alterations: list[tuple[str, str]]

    def carry(self, task: Task) -> Record:
        """Its record on the renamed database, or a `DiscardedError`."""
        for number in range(1, task.phase_count + 1):
            for obstacle in obstacles_of(self.source.dataset, task, number):
                if number == 1 or obstacle is not Obstacle.NO_GOLD:
                    raise DiscardedError(Fate.UNCHECKABLE, obstacle.explanation)
        try:
            return self._carried(task, partial(by_scope, mapping=self.mapping))
        except DiscardedError as first:
            if first.fate is not Fate.CHANGED:
                raise
            try:
                # Such as `USING` between an alias and a column, which must change together.
                return self._carried(task, partial(by_words, mapping=self.mapping))
            except DiscardedError:
                raise first from None

    def _carried(self, task: Task, rewrite: Callable[[str], Changed]) -> Record:
        record, mapping = self.source.records[task.key], self.mapping
        record = labels.with_snippets(record, task, rewrite, lambda sql: by_words(sql, mapping).new)
        for goal in _PHASES.values():
            for name in _SQL_FIELDS:
                fields.change(record, (*goal, name), lambda sql: rewrite(sql).new)
            fields.change(record, (*goal, "test_cases"), lambda t: test_cases.rewritten(t, mapping))
        for label in labels.labels_in(record):
            meanings = ((reading, "meaning") for reading in labels.readings_in(label))
            for held, name in [(label, "clarification"), *meanings]:
                fields.change(held, [name], lambda text: prose.code_renamed(text, mapping).new)
        for number in range(1, task.phase_count + 1):
            if task.phase(number).checks:
                self._carry_checks(task, record, number, rewrite)
            if task.phase(number).tests:
                self._prove_tests(task, record, number)
            elif task.phase(number).gold:
                self._prove_result(task, Task.model_validate(record), number)
        self._prove_readings(task, Task.model_validate(record))
        return record

    def defined_words(self, gold: str) -> set[str]:
        """A request may ask in plain words for a column, which its gold now calls otherwise."""
        edits = by_words(gold, self.mapping).edits if _DEFINES.search(gold) else []
        words = {gold[start:end].lower() for start, end, _ in edits}
        return {word for word in words if self.mapping.column_by_word(word)}

    def _prove_result(self, old: Task, new: Task, number: int) -> None:
        source, gold = self.source, "The gold" if number == 1 else "The follow-up’s gold"
        limits = Limits(source.runtime.settings.sql_timeout, MAX_EX_ROWS, cancel=source.cancel)
        original, renamed = self._setups(old, new, number)
        if (before := source.run(original, original.phase.gold, limits)).error:
            raise DiscardedError(Fate.BROKEN, f"{gold} fails: {before.error}")
        if (after := source.run(renamed, renamed.phase.gold, limits)).error:
            raise DiscardedError(Fate.CHANGED, f"{gold} fails once renamed: {after.error}")
        ordered = old.phase(number).conditions.order
        if not _same(before, after, ordered):
            again = source.run(original, original.phase.gold, limits)
            why = "once renamed" if _same(before, again, ordered) else "each time that it runs"
            raise DiscardedError(Fate.CHANGED, f"{gold} gives another result {why}.")

    def _carry_checks(
        self, old: Task, record: Record, number: int, rewrite: Callable[[str], Changed]
    ) -> None:
        grader, cancel = self.source.runtime.grader, self.source.cancel
        before, after = self._setups(old, Task.model_validate(record), number)
        if broken := grader.fault(before, cancel):
            raise DiscardedError(Fate.BROKEN, f"Phase {number}: {broken}")
        limits = grader.limits(cancel)
        try:
            with grader.sandboxes.open(after.database, *after.steps) as at, at.clone() as clone:
                if error := clone.run(after.phase.gold, limits).error:
                    raise SetupError(error)
                found = checks.renamed(before.phase.checks, rewrite, self.mapping, clone, limits)
        except SetupError as error:
            raise DiscardedError(Fate.CHANGED, f"Phase {number}, once renamed: {error}") from None
        put_checks(record, _PHASES[number], found)

    def _prove_tests(self, old: Task, record: Record, number: int) -> None:
        """If the renamed gold fails a rewritten test, the original test is wrapped instead."""
        grader, cancel = self.source.runtime.grader, self.source.cancel
        before, after = self._setups(old, Task.model_validate(record), number)
        if fault := grader.fault(after, cancel):
            if broken := grader.fault(before, cancel):
                raise DiscardedError(Fate.BROKEN, f"Phase {number}: {broken}")
            if before.phase.checks:
                raise DiscardedError(Fate.CHANGED, f"Phase {number}, once renamed: {fault}")
            tests: tuple[str, ...] = ()
            for original, rewritten in zip(before.phase.tests, after.phase.tests, strict=True):
                for way in (rewritten, test_cases.wrapped(original, self.alterations)):
                    after = replace(after, phase=replace(after.phase, tests=(*tests, way)))
                    if not grader.fault(after, cancel):
                        break
                else:
                    raise DiscardedError(Fate.CHANGED, f"Phase {number}, once renamed: {fault}")
                tests = after.phase.tests
            fields.put(record, (*_PHASES[number], "test_cases"), list(tests))
        if self._passes(after, NOTHING) and not self._passes(before, NOTHING):
            raise DiscardedError(
                Fate.CHANGED, f"Once renamed, phase {number} passes with nothing done."
            )

    def _prove_readings(self, old: Task, new: Task) -> None:
        before, after = self._setups(old, new, 1)
        theirs = list(_readings(new))
        if len(theirs) != len(ours := list(_readings(old))):
            raise DiscardedError(Fate.CHANGED, "Once renamed, a reading has no place in the gold.")
        grade = partial(self.source.runtime.grader.grade, cancel=self.source.cancel)
        for (term, was), (_, now) in zip(ours, theirs, strict=True):
            if grade(before, [was]).outcome is not grade(after, [now]).outcome:
                raise DiscardedError(
                    Fate.CHANGED, f"Once renamed, a reading of “{term}” gets another verdict."
                )

    def _passes(self, setup: PhaseSetup, texts: tuple[str, ...]) -> bool:
        return self.source.runtime.grader.grade(setup, texts, self.source.cancel).passed

    def _setups(self, old: Task, new: Task, number: int) -> tuple[PhaseSetup, PhaseSetup]:
        before = PhaseSetup.of_gold(self.before, old, number)
        return before, PhaseSetup.of_gold(self.after, new, number)


def _readings(task: Task) -> Iterator[tuple[str, str]]:
    for ambiguity in task.ambiguities:
        for reading in options(ambiguity, task)[1:]:
            yield ambiguity.term, sql_of(task, [(ambiguity, reading)])


def _same(first: Result, second: Result, ordered: bool) -> bool:
    return first.rows == second.rows if ordered else Counter(first.rows) == Counter(second.rows)
