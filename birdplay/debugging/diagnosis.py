"""Grade SQL again, and gather all that explains the verdict."""

import contextlib
import threading
from dataclasses import dataclass, replace

from birdplay.db.result import Limits
from birdplay.db.sandboxes import SetupError
from birdplay.db.snapshot import Snapshot
from birdplay.debugging.alignment import Alignment, Mark, align
from birdplay.debugging.changes import Effect, effect_of, state_after
from birdplay.debugging.misreading import Misreading, misreadings
from birdplay.errors import ServerError
from birdplay.grading import strict
from birdplay.grading.causes import compared_places
from birdplay.grading.grader import Examined
from birdplay.grading.stage import Stage
from birdplay.grading.verdict import Cause, Outcome, Verdict
from birdplay.runs import failures
from birdplay.session.referee import Referee
from birdplay.settings import MAX_GRADED_ROWS
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import some


@dataclass(frozen=True)
class Diagnosis:
    examined: Examined
    alignment: Alignment | None = None
    effects: tuple[Effect, Effect] | None = None
    """The submission's and the gold's, where test cases judge or the task is to manage data."""
    misreadings: tuple[Misreading, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return self.examined.verdict

    @property
    def sentence(self) -> str:
        return explained(self.verdict, self.alignment)


def diagnose(
    referee: Referee, stage: Stage, phase: int, texts: tuple[str, ...], cancel: threading.Event
) -> Diagnosis:
    engine = referee.engine
    found = Diagnosis(engine.grader.examine(stage, texts, cancel))
    limits = Limits(engine.settings.sql_timeout, MAX_GRADED_ROWS, drain=True, cancel=cancel)
    with contextlib.suppress(SetupError), engine.sandboxes.open(stage.database, *stage.steps) as at:
        if stage.phase.tests:
            effects = effect_of(at, texts, limits), effect_of(at, stage.phase.gold, limits)
            if any(each.changes for each in effects):
                found = replace(found, effects=effects)
            else:  # Tests that judge a mere query.
                results = at.run(texts, limits), at.run(stage.phase.gold, limits)
                found = Diagnosis(Examined(found.verdict, *results))
        answer, gold = found.examined.answer, found.examined.gold
        if answer and gold and gold.columns is not None and not (answer.error or gold.error):
            exact = found.verdict.cause in (Cause.PRECISION, Cause.TYPES)
            places = None if exact else compared_places(stage.phase)
            aligned = align(answer, gold, places, ordered=stage.phase.conditions.order)
            found = replace(found, alignment=aligned)
        if phase == 1 and found.verdict.outcome is Outcome.WRONG:
            found = replace(found, misreadings=_misread(referee.task, found, at, limits))
    return found


def explained(verdict: Verdict, alignment: Alignment | None = None) -> str:
    """One sentence."""
    if not (failure := failures.of_verdict(verdict)):
        if verdict.strict or not verdict.cause:
            return "It passes."
        why = failures.sentence(verdict.cause)
        return f"It passes officially, but not strictly: {why[0].lower()}{why[1:]}."
    particulars = _in_numbers(alignment) if alignment and failure is not Cause.TEST_FAILED else ""
    if verdict.outcome is not Outcome.WRONG or failure is Cause.TEST_FAILED:
        particulars = (verdict.error or verdict.detail or "").strip().partition("\n")[0]
    if verdict.outcome is Outcome.BROKEN_TASK or failure is Cause.GRADER_REWRITE:
        particulars = ""
    return f"{failures.sentence(failure)}{': ' * bool(particulars)}{particulars.rstrip('.')}."


def _in_numbers(alignment: Alignment) -> str:
    counts, differing = alignment.counts, alignment.differing_columns

    def rows(mark: Mark, one: str, many: str) -> str:
        count = counts[mark]
        return "" if not count else f"1 row {one}" if count == 1 else f"{count:,} rows {many}"

    parts = (
        f"it lacks {some(alignment.missing_columns)}" * bool(alignment.missing_columns),
        f"it adds {some(alignment.extra_columns)}" * bool(alignment.extra_columns),
        rows(Mark.MISSING, "is missing", "are missing"),
        rows(Mark.EXTRA, "is extra", "are extra"),
        rows(Mark.CHANGED, f"differs in {some(differing)}", f"differ in {some(differing)}"),
        rows(Mark.MOVED, "is out of place", "are out of place"),
    )
    return "; ".join(filter(None, parts))


def _misread(
    task: Task, found: Diagnosis, snapshot: Snapshot, limits: Limits
) -> tuple[Misreading, ...]:
    answer, state = found.examined.answer, found.effects[0].state if found.effects else None

    def gives_the_same(sql: str) -> bool:
        if state:
            with contextlib.suppress(ServerError):
                return state_after(snapshot, [sql], limits) == state
        # Any number of mistakes give no rows.
        if not answer or not answer.rows or (other := snapshot.run([sql], limits)).error:
            return False
        return strict.matches(answer, other, task.phase(1).conditions, lambda: None)

    return misreadings(task, gives_the_same)
