"""Judge a submission to one phase of a task."""

import re
import threading
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from weakref import WeakKeyDictionary

from birdplay.db import catalog, lexer
from birdplay.db.result import Limits, Result
from birdplay.db.sandboxes import Sandboxes, SetupError, SetupStep
from birdplay.db.snapshot import Snapshot
from birdplay.db.values import Row
from birdplay.grading import bird_ex, official, strict
from birdplay.grading.causes import cause_of
from birdplay.grading.cleaning import clean
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.testcases.process import TestProcess
from birdplay.grading.verdict import Cause, Outcome, Verdict
from birdplay.settings import (
    MAX_EX_ROWS,
    MAX_GRADED_ROWS,
    MAX_RESULT_BYTES,
    MAX_SQL_CHARACTERS,
    Settings,
)
from birdplay.tasks.dataset import Database, Dialect
from birdplay.tasks.task import Phase

_MOST_CACHED_GOLDS = 16
_MOST_CACHED_CHARACTERS = 2_000_000
_CHANGES_BY_ITSELF = re.compile(
    r"\b(now|today|tomorrow|yesterday|current_(date|time\w*)|localtime\w*|\w+_timestamp|timeofday"
    r"|age|\w*random\w*|tablesample)\b",
    re.IGNORECASE,
)
NO_RESULT = "It gives no result to compare, so it needs the category Management and test cases."
_SORTS = re.compile(r"\border\s+by\b", re.IGNORECASE)
_OTHER_ORDER = (
    "It did not pass, but that may rest on the order of text, which this server does not sort as "
    "the official one does. The embedded server on Linux can decide it."
)


@dataclass(frozen=True)
class Examined:
    """A verdict, with the results of both texts as written, if results were compared."""

    verdict: Verdict
    answer: Result | None = None
    gold: Result | None = None
    timed_out: bool = False

    def but(self, **of_verdict: object) -> "Examined":
        return replace(self, verdict=self.verdict.model_copy(update=of_verdict))


class _Run:
    """SQL on a snapshot, as written and as the official grader rewrites it. Each runs once."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = tuple(texts)
        self.cleaned = tuple(map(clean, texts))
        self._results: dict[tuple[str, ...], Result] = {}
        self._comparable: list[Row] | None = None

    @cached_property
    def _rewritten(self) -> tuple[str, ...]:
        """If only comments and spacing went, the text as written already is that SQL."""
        same = list(map(_tokens, self.cleaned)) == list(map(_tokens, self.texts))
        return self.texts if same else self.cleaned

    @property
    def worth_keeping(self) -> bool:
        results = list(self._results.values())
        size = sum(len(cell or "") + 1 for each in results for row in each.rows for cell in row)
        return size <= _MOST_CACHED_CHARACTERS and not any(each.timed_out for each in results)

    def as_written(self, snapshot: Snapshot, limits: Limits) -> Result:
        return self._result(self.texts, snapshot, limits)

    def as_rewritten(self, snapshot: Snapshot, limits: Limits) -> Result:
        return self._result(self._rewritten, snapshot, limits)

    def comparable(self, snapshot: Snapshot, limits: Limits) -> list[Row]:
        if self._comparable is None:
            result = self.as_rewritten(snapshot, limits)
            self._comparable = official.comparable(result.type_oids, result.rows)
        return self._comparable

    def _result(self, texts: tuple[str, ...], snapshot: Snapshot, limits: Limits) -> Result:
        if texts not in self._results:
            result = snapshot.run(texts, limits)
            if result.truncated and len(result.rows) < official.COMPARED_ROWS:
                problem = f"The result is too large to grade: over {MAX_RESULT_BYTES >> 20} MiB."
                result = Result(error=problem)
            self._results[texts] = result
        return self._results[texts]


@dataclass
class _Known:
    """What is remembered of the golds on one snapshot, for as long as that lives."""

    runs: dict[tuple[str, ...], _Run] = field(default_factory=dict)
    faults: dict[tuple[object, ...], str | None] = field(default_factory=dict)


class Grader:
    """Gold results are cached unless they read the clock or draw lots. Answers never are."""

    def __init__(self, sandboxes: Sandboxes, settings: Settings) -> None:
        self._sandboxes = sandboxes
        self._settings = settings
        self._known: WeakKeyDictionary[Snapshot, _Known] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def grade(
        self, setup: PhaseSetup, texts: Sequence[str], cancel: threading.Event | None = None
    ) -> Verdict:
        """The caller has checked that the phase has gold, and that its tests are trusted."""
        return self.examine(setup, texts, cancel).verdict

    def examine(
        self, setup: PhaseSetup, texts: Sequence[str], cancel: threading.Event | None = None
    ) -> Examined:
        if sum(map(len, texts)) > MAX_SQL_CHARACTERS and tuple(texts) != setup.phase.gold:
            error = f"The SQL is longer than the limit of {MAX_SQL_CHARACTERS:,} characters."
            return _did_not_run(Result(error=error))
        examined = self._examine_after(setup.steps, setup, texts, cancel)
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
        return self._examine_after(setup.gold_steps, setup, texts, cancel)

    def _rests_on_text_order(
        self, setup: PhaseSetup, texts: Sequence[str], verdict: Verdict
    ) -> bool:
        """Only on a server that sorts text otherwise than the official one."""
        if verdict.outcome is not Outcome.WRONG or self._sandboxes.sorts_officially(setup.database):
            return False
        from birdplay.grading.text_order import rests_on_text_order  # sqlglot is slow to import.

        if any(map(_SORTS.search, setup.phase.tests)):
            return True
        with self._sandboxes.open(setup.database, *setup.steps) as snapshot:
            tables = catalog.read_tables(snapshot)
        alike = verdict.cause in (Cause.ROW_ORDER, Cause.TIE_ORDER)
        return rests_on_text_order([*texts, *setup.phase.gold], tables, rows_alike=alike)

    def _examine_after(
        self,
        steps: tuple[SetupStep, ...],
        setup: PhaseSetup,
        texts: Sequence[str],
        cancel: threading.Event | None,
    ) -> Examined:
        try:
            with self._sandboxes.open(setup.database, *steps) as snapshot:
                return self._judge(snapshot, setup.phase, texts, self.limits(cancel))
        except SetupError as error:
            return Examined(Verdict(outcome=Outcome.BROKEN_TASK, detail=str(error)))

    def clean_up_failure(self, database: Database, steps: tuple[SetupStep, ...]) -> str | None:
        """Why one of the steps that play does not wait for fails, or None if none does."""
        if all(step.required or not step.texts for step in steps):
            return None
        try:
            with self._sandboxes.open(database, *(s._replace(required=True) for s in steps)):
                return None
        except SetupError as error:
            return str(error)

    def fault(self, setup: PhaseSetup, cancel: threading.Event | None = None) -> str | None:
        """Why the phase's own gold fails its verdict, or None if it passes.

        If it fails only after the agent's answer to phase 1, the task is not to blame.
        """
        fault = self._fault_after(setup.steps, setup, cancel)
        if fault and setup.gold_steps != setup.steps:
            return self._fault_after(setup.gold_steps, setup, cancel) and fault
        return fault

    def _fault_after(
        self, steps: tuple[SetupStep, ...], setup: PhaseSetup, cancel: threading.Event | None
    ) -> str | None:
        try:
            with self._sandboxes.open(setup.database, *steps) as snapshot:
                return self._fault(snapshot, setup.phase, self.limits(cancel))
        except SetupError as error:
            return str(error)

    def limits(self, cancel: threading.Event | None) -> Limits:
        return Limits(self._settings.sql_timeout, MAX_GRADED_ROWS, drain=True, cancel=cancel)

    def _fault(self, snapshot: Snapshot, phase: Phase, limits: Limits) -> str | None:
        faults = self._known_on(snapshot).faults
        key = (phase.gold, phase.tests, phase.conditions.order, phase.by_bird_ex, phase.strictly)
        if key in faults:
            return faults[key]
        examined = self._judge(snapshot, phase, phase.gold, limits)
        verdict = examined.verdict
        reason = verdict.error or verdict.detail or "Its result holds NaN, or changes each time."
        if examined.gold and not examined.gold.error and examined.gold.columns is None:
            reason = NO_RESULT
        fault = None if verdict.passed else f"The gold SQL fails its own verdict. {reason}"
        # A time-out may be the machine's doing, so it is not held against the task for good.
        if not examined.timed_out:
            faults[key] = fault
        return fault

    def _judge(
        self, snapshot: Snapshot, phase: Phase, texts: Sequence[str], limits: Limits
    ) -> Examined:
        by_rows = self._by_bird_ex if phase.by_bird_ex else self._by_result
        judge = self._by_tests if phase.tests else by_rows
        return judge(snapshot, phase, texts, limits)

    def _by_tests(
        self, snapshot: Snapshot, phase: Phase, texts: Sequence[str], limits: Limits
    ) -> Examined:
        # The process comes first, so that it starts up while the clone is made.
        with TestProcess() as process, snapshot.clone() as connection:
            limits = replace(limits, rows=official.COMPARED_ROWS)
            result = connection.run(texts, limits)
            if result.error:
                return _did_not_run(result)
            limits = replace(limits, seconds=self._settings.test_timeout)
            failure = process.run(phase, texts, result, connection, limits)
        if not failure:
            return Examined(Verdict(outcome=Outcome.PASS, strict=True, may_have_written=True))
        verdict = Verdict(
            outcome=Outcome.WRONG,
            detail=failure.reason,
            may_have_written=True,
            cause=Cause.TEST_FAILED,
            assertion=failure.assertion,
        )
        return Examined(verdict, timed_out=failure.timed_out)

    def _by_result(
        self, snapshot: Snapshot, phase: Phase, texts: Sequence[str], limits: Limits
    ) -> Examined:
        answer = _Run(texts)
        written = answer.as_written(snapshot, limits)
        if written.error:
            return _did_not_run(written)
        gold = self._known_on(snapshot).runs.get(phase.gold) or _Run(phase.gold)
        given, wanted = answer.comparable(snapshot, limits), gold.comparable(snapshot, limits)
        passed = official.matches(given, wanted, ordered=phase.conditions.order)
        gold_written = gold.as_written(snapshot, limits)
        self._remember(snapshot, gold)
        rewritten = answer.as_rewritten(snapshot, limits)
        verdict = _compared(snapshot, phase, written, gold_written, limits, passed)
        more = {
            "detail": None if given or phase.strictly else _why_nothing_counts(rewritten),
            "compared_sql": answer.cleaned,
        }
        timed_out = gold_written.timed_out if phase.strictly else rewritten.timed_out
        return Examined(verdict.model_copy(update=more), written, gold_written, timed_out)

    def _by_bird_ex(
        self, snapshot: Snapshot, phase: Phase, texts: Sequence[str], limits: Limits
    ) -> Examined:
        limits = replace(limits, rows=MAX_EX_ROWS, drain=False)
        count = sum(len(lexer.split(text, snapshot.dialect)) for text in texts)
        if count > 1 and snapshot.dialect is Dialect.SQLITE:
            return _did_not_run(Result(error="BIRD's evaluator takes one statement at a time."))
        # To SQLite, a blank is a query with no rows.
        blank = count == 0 and snapshot.dialect is Dialect.SQLITE
        answer = Result(columns=(), row_count=0) if blank else _whole(snapshot.run(texts, limits))
        if answer.error:
            return _did_not_run(answer)
        gold = _whole(snapshot.run(phase.gold, limits))
        verdict = _compared(snapshot, phase, answer, gold, limits, bird_ex.matches(answer, gold))
        if blank:
            outcome = Outcome.WRONG if phase.strictly else verdict.outcome
            empty = {"outcome": outcome, "strict": False, "cause": Cause.EMPTY_RESULT}
            verdict = verdict.model_copy(update=empty)
        return Examined(verdict, answer, gold)

    def _known_on(self, snapshot: Snapshot) -> _Known:
        with self._lock:
            return self._known.setdefault(snapshot, _Known())

    def _remember(self, snapshot: Snapshot, gold: _Run) -> None:
        runs = self._known_on(snapshot).runs
        if gold.texts in runs or any(map(_CHANGES_BY_ITSELF.search, gold.cleaned)):
            return
        if gold.worth_keeping:
            with self._lock:
                runs[gold.texts] = gold
                if len(runs) > _MOST_CACHED_GOLDS:
                    del runs[next(iter(runs))]


def _compared(
    snapshot: Snapshot, phase: Phase, answer: Result, gold: Result, limits: Limits, passed: bool
) -> Verdict:
    """The strict verdict and the cause, beside whether the official comparison `passed`."""

    @cache
    def sort_keys() -> Sequence[Hashable] | None:
        from birdplay.grading import ties  # sqlglot is slow to import, and seldom needed.

        return ties.sort_keys(
            phase.gold, gold, lambda sql: snapshot.run(sql, limits), snapshot.dialect
        )

    same = strict.matches(answer, gold, phase.conditions, sort_keys)
    return Verdict(
        outcome=Outcome.PASS if (same if phase.strictly else passed) else Outcome.WRONG,
        strict=same,
        passed_officially=passed if phase.strictly else None,
        may_have_written=answer.private,
        cause=None if passed and same else cause_of(answer, gold, phase, passed, sort_keys),
    )


def _whole(result: Result) -> Result:
    limit = f"{MAX_EX_ROWS:,} rows or {MAX_RESULT_BYTES >> 20} MiB"
    return (
        Result(error=f"The result is too large to grade: over {limit}.")
        if result.truncated
        else result
    )


def _tokens(text: str) -> list[tuple[str, ...]]:
    return [statement.tokens for statement in lexer.split(text)]


def _did_not_run(result: Result) -> Examined:
    outcome = Outcome.TIMEOUT if result.timed_out else Outcome.ERROR
    return Examined(Verdict(outcome=outcome, error=result.error), result, None, result.timed_out)


def _why_nothing_counts(rewritten: Result) -> str:
    if rewritten.error:
        return f"It does not run once the official grader has rewritten it: {rewritten.error}"
    if not rewritten.rows:
        return "It returns no rows, which the official grader always fails."
    return "It returns a value that the official grader cannot compare: an array of numerics, say."
