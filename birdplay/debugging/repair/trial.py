"""Run candidates for a repair, within a limit of tries and of time."""

import threading
import time
from dataclasses import replace
from functools import cached_property

from birdplay.db.result import Limits, Result
from birdplay.db.snapshot import Snapshot
from birdplay.errors import CancelledError
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.rules.rule import Submission
from birdplay.grading.runtime import Runtime
from birdplay.grading.strict import SortKeys
from birdplay.settings import MAX_QUERY_ROWS

MOST_TRIES = 150
MOST_SECONDS = 20
_LEAST_SECONDS = 1
_TIMES_THE_GOLD = 10


class ExhaustedError(Exception):
    """The tries or the time are used up."""


class Trial:
    """Candidates are compared with one result of the gold. The grader has the last word."""

    def __init__(
        self,
        runtime: Runtime,
        setup: PhaseSetup,
        snapshot: Snapshot,
        sql: str,
        cancel: threading.Event | None,
    ) -> None:
        self._grader, self._setup, self._cancel = runtime.grader, setup, cancel
        self._submission = Submission(snapshot, setup.phase, (), self._grader.limits(cancel), 0)
        self._sql = sql
        self._deadline = time.monotonic() + MOST_SECONDS
        self._screened: dict[str, bool] = {}
        self._graded: dict[str, bool] = {}
        self.thorough = bool(setup.phase.tests or setup.database.test_suite)
        """Whether each candidate that looks right is graded at once."""

    @property
    def tries(self) -> int:
        return len(self._screened)

    @cached_property
    def width(self) -> int | None:
        """How many columns a passing answer has, if the rule holds it to the gold's."""
        if self._setup.phase.tests or not self._gold.columns:
            return None
        one = replace(self._gold, rows=self._gold.rows[:1], row_count=len(self._gold.rows[:1]))
        rows = tuple(row + row[:1] for row in one.rows)
        wider = replace(one, columns=(*self._gold.columns, self._gold.columns[0]), rows=rows)
        passes = self._setup.rule.matches(wider, one, self._setup.phase, lambda: None)
        return None if passes else len(self._gold.columns)

    @property
    def is_hopeless(self) -> bool:
        if self._setup.phase.tests:
            return False
        return bool(self._gold.error) or not (self._gold.rows or self._setup.rule.empty_passes)

    def check(self) -> None:
        if self._cancel and self._cancel.is_set():
            raise CancelledError("Cancelled.")
        if time.monotonic() > self._deadline:
            raise ExhaustedError

    def passes(self, sql: str) -> bool:
        if sql not in self._screened:
            self.check()
            if self.tries >= MOST_TRIES:
                raise ExhaustedError
            self._screened[sql] = bool(self._setup.phase.tests) or self._looks_right(sql)
        return self._screened[sql] and (not self.thorough or self.is_proved(sql))

    def is_proved(self, sql: str) -> bool:
        if sql not in self._graded:
            self._graded[sql] = self._grader.grade(self._setup, [sql], self._cancel).passed
        return self._graded[sql]

    @cached_property
    def _gold(self) -> Result:
        rule, limits = self._setup.rule, self._submission.limits
        result = self._submission.snapshot.run([*map(rule.rewrite, self._setup.phase.gold)], limits)
        return replace(result, rows=result.rows[: rule.row_cap])

    @cached_property
    def _sort_keys(self) -> SortKeys:
        return self._submission.sort_keys(self._gold)

    @cached_property
    def _limits(self) -> Limits:
        """A candidate that lacks a join's condition must not use up the time of all."""
        limits, gold = self._submission.limits, self._gold
        seconds = min(limits.seconds, max(_LEAST_SECONDS, _TIMES_THE_GOLD * gold.seconds))
        if gold.truncated:
            return replace(limits, seconds=seconds)
        rows = 2 * len(gold.rows) + MAX_QUERY_ROWS
        return replace(limits, seconds=seconds, rows=rows, drain=False, gentle=True)

    @cached_property
    def _slower_limits(self) -> Limits | None:
        """For a prediction that is itself slow, and so makes its candidates slow."""
        most = min(self._submission.limits.seconds, MOST_SECONDS / 4)
        own = self._run(self._sql, replace(self._limits, seconds=most))
        slow = not own.error and 2 * own.seconds > self._limits.seconds
        return replace(self._limits, seconds=2 * own.seconds) if slow else None

    def _run(self, sql: str, limits: Limits) -> Result:
        return self._submission.snapshot.run([self._setup.rule.rewrite_answer(sql)], limits)

    def _looks_right(self, sql: str) -> bool:
        rule, phase = self._setup.rule, self._setup.phase
        result = self._run(sql, self._limits)
        if result.timed_out and self._slower_limits:
            result = self._run(sql, self._slower_limits)
        if result.error:
            return False
        result = replace(result, rows=result.rows[: rule.row_cap])
        return rule.matches(result, self._gold, phase, self._sort_keys)
