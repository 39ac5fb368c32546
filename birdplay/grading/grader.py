"""Judge a submission to one phase of a task."""

import re
import threading
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

from birdplay.db import catalog
from birdplay.db.result import Limits, Result
from birdplay.db.sandboxes import Sandboxes, SetupError, SetupStep
from birdplay.db.snapshot import Snapshot
from birdplay.grading import test_suite
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.rules.rule import Submission
from birdplay.grading.verdict import Cause, Examined, Outcome, Verdict
from birdplay.settings import MAX_GRADED_ROWS, MAX_SQL_CHARACTERS, Settings
from birdplay.tasks.dataset import Database

_Cancel = threading.Event | None
NO_RESULT = "It gives no result to compare, so it needs the category Management and test cases."
_SORTS = re.compile(r"\border\s+by\b", re.IGNORECASE)
_OTHER_ORDER = (
    "It did not pass, but that may rest on the order of text, which this server does not sort as "
    "the official one does. The embedded server on Linux can decide it."
)


class Grader:
    """Has the phase's rule judge, and tells a wrong answer from a broken task."""

    def __init__(self, sandboxes: Sandboxes, settings: Settings) -> None:
        self.sandboxes = sandboxes
        self._settings = settings
        self._faults: WeakKeyDictionary[Snapshot, dict[Hashable, str | None]] = WeakKeyDictionary()
        self._official_order: set[str] = set()
        self._lock = threading.Lock()

    def limits(self, cancel: _Cancel) -> Limits:
        return Limits(self._settings.sql_timeout, MAX_GRADED_ROWS, drain=True, cancel=cancel)

    def grade(self, setup: PhaseSetup, texts: Sequence[str], cancel: _Cancel = None) -> Verdict:
        """The caller has checked that the phase has gold, and that its tests are trusted."""
        return self.examine(setup, texts, cancel).verdict

    def examine(self, setup: PhaseSetup, texts: Sequence[str], cancel: _Cancel = None) -> Examined:
        examined = self._examine(setup, texts, cancel)
        own_ex = examined.verdict.official if setup.rule.official.defines_ex else None
        schema = setup.database.spider_schema
        return replace(examined, texts=texts, spider_schema=schema, own_ex=own_ex)

    def _examine(self, setup: PhaseSetup, texts: Sequence[str], cancel: _Cancel) -> Examined:
        if sum(map(len, texts)) > MAX_SQL_CHARACTERS and tuple(texts) != setup.phase.gold:
            error = f"The SQL is longer than the limit of {MAX_SQL_CHARACTERS:,} characters."
            return Examined.did_not_run(Result(error=error))
        examined = self._judge(setup, texts, cancel)
        if examined.verdict.outcome in (Outcome.PASS, Outcome.BROKEN_TASK):
            return examined
        if self._rests_on_text_order(setup, texts, examined.verdict):
            return examined.but(outcome=Outcome.NOT_DECIDABLE, detail=_OTHER_ORDER, cause=None)
        if fault := self.fault(setup, cancel):
            return examined.but(outcome=Outcome.BROKEN_TASK, detail=fault)
        if not self.clean_up_failure(setup.database, setup.steps):
            return examined
        # What the clean-up left behind must not be what fails the submission.
        if fault := self.clean_up_failure(setup.database, setup.gold_steps):
            return examined.but(outcome=Outcome.BROKEN_TASK, detail=fault, gold_passes=True)
        return self._judge(setup.after_gold(), texts, cancel)

    def clean_up_failure(self, database: Database, steps: tuple[SetupStep, ...]) -> str | None:
        """Why one of the steps that are not required fails, or None if none does."""
        if all(step.required or not step.texts for step in steps):
            return None
        try:
            with self.sandboxes.open(database, *steps) as snapshot:
                return snapshot.failed_step
        except SetupError as error:
            return str(error)

    def fault(self, setup: PhaseSetup, cancel: _Cancel = None) -> str | None:
        """Why the phase's own gold fails its verdict, or None if it passes.

        If it fails only after the agent's answer to phase 1, the task is not to blame.
        """
        fault = self._gold_failure(setup, cancel)
        if fault and setup.gold_steps != setup.steps:
            return self._gold_failure(setup.after_gold(), cancel) and fault
        return fault

    def _judge(self, setup: PhaseSetup, texts: Sequence[str], cancel: _Cancel) -> Examined:
        limits, seconds = self.limits(cancel), self._settings.test_timeout

        def judge(file: Path | None) -> Examined:
            try:
                with self.sandboxes.open(setup.database, *setup.steps, file=file) as snapshot:
                    submission = Submission(snapshot, setup.phase, texts, limits, seconds)
                    return setup.rule.judge(submission)
            except SetupError as error:
                return Examined(Verdict(outcome=Outcome.BROKEN_TASK, detail=str(error)))

        return test_suite.on_every_file(setup.database, judge)

    def _gold_failure(self, setup: PhaseSetup, cancel: _Cancel) -> str | None:
        try:
            with self.sandboxes.open(setup.database, *setup.steps) as snapshot, self._lock:
                faults = self._faults.setdefault(snapshot, {})
        except SetupError as error:
            return str(error)
        phase = setup.phase
        key = (phase.gold, phase.tests, phase.conditions.order, setup.rule)
        if key in faults:
            return faults[key]
        examined = self._judge(setup, tuple(map(setup.rule.gold_as_answer, phase.gold)), cancel)
        verdict = examined.verdict
        if verdict.outcome is Outcome.BROKEN_TASK:  # Some states are prepared anew for each run.
            return verdict.detail
        reason = verdict.error or verdict.detail or "Its result holds NaN, or changes each time."
        if examined.gold and not examined.gold.error and examined.gold.columns is None:
            reason = NO_RESULT
        where = f" on {verdict.failed_on}" if verdict.failed_on else ""
        fault = None if verdict.passed else f"The gold SQL fails its own verdict{where}. {reason}"
        # A time-out may be the machine's doing, so it is not held against the task for good.
        if not examined.timed_out:
            faults[key] = fault
        return fault

    def _rests_on_text_order(
        self, setup: PhaseSetup, texts: Sequence[str], verdict: Verdict
    ) -> bool:
        """Only on a server that sorts text otherwise than the official one."""
        if (
            verdict.outcome is not Outcome.WRONG
            or setup.database.dumps_digest in self._official_order
        ):
            return False
        if self.sandboxes.sorts_officially(setup.database):  # It takes two queries to find out.
            self._official_order.add(setup.database.dumps_digest)
            return False
        from birdplay.grading.text_order import rests_on_text_order  # sqlglot is slow to import.

        if any(map(_SORTS.search, setup.phase.tests)):
            return True
        with self.sandboxes.open(setup.database, *setup.steps) as snapshot:
            tables = catalog.read_tables(snapshot)
        alike = verdict.cause in (Cause.ROW_ORDER, Cause.TIE_ORDER)
        return rests_on_text_order([*texts, *setup.phase.gold], tables, rows_alike=alike)
