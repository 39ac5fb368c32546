"""Grade SQL again, and gather all that explains the verdict."""

import contextlib
import threading
from dataclasses import dataclass, replace

from birdplay.db.sandboxes import SetupError
from birdplay.debugging.alignment import Alignment, Mark, align
from birdplay.debugging.changes import Change, Effect, disagreements, effect_of, state_after
from birdplay.debugging.misreading import Misreading, misreadings
from birdplay.errors import ServerError
from birdplay.grading import strict
from birdplay.grading.causes import compared_places
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.runtime import Runtime
from birdplay.grading.verdict import Cause, Examined, Outcome, Verdict
from birdplay.runs import failures
from birdplay.runs.failures import RunFailure
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import some

_LONGEST_NAME = 30


@dataclass(frozen=True)
class Diagnosis:
    examined: Examined
    alignment: Alignment | None = None
    """It is of the rewritten texts if that is the cause, and from the file on which it failed."""
    effects: tuple[Effect, Effect] | None = None
    """The submission's and the gold's, where test cases judge and either changes anything."""
    disagreements: tuple[Change, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return self.examined.verdict

    @property
    def sentence(self) -> str:
        return explained(self.verdict, self.alignment)


def diagnose(
    runtime: Runtime, setup: PhaseSetup, texts: tuple[str, ...], cancel: threading.Event
) -> Diagnosis:
    found = Diagnosis(runtime.grader.examine(setup, texts, cancel))
    limits = runtime.grader.limits(cancel)
    phase, rule, cause = setup.phase, setup.rule, found.verdict.cause
    answer, gold = found.examined.answer, found.examined.gold
    suite = {path.name: path for path in setup.database.test_suite}
    file = suite.get(found.verdict.failed_on or "")
    with (
        contextlib.suppress(SetupError),
        runtime.sandboxes.open(setup.database, *setup.steps, file=file) as at,
    ):
        if phase.tests:
            effects = effect_of(at, texts, limits), effect_of(at, phase.gold, limits)
            if any(each.changes for each in effects):
                return replace(found, effects=effects, disagreements=tuple(disagreements(*effects)))
            answer, gold = at.run(texts, limits), at.run(phase.gold, limits)  # A mere query.
            found = Diagnosis(Examined(found.verdict, answer, gold))
        elif cause is Cause.GRADER_REWRITE:
            answer = at.run(list(map(rule.official.rewrite_answer, texts)), limits)
            gold = at.run(list(map(rule.official.rewrite, phase.gold)), limits)
        elif file:
            answer, gold = at.run(texts, limits), at.run(phase.gold, limits)
    if not answer or not gold or gold.columns is None or answer.error or gold.error:
        return found
    rounds = rule.official.rounds and cause not in (Cause.PRECISION, Cause.TYPES)
    places = compared_places(phase, rounds)
    return replace(found, alignment=align(answer, gold, places, ordered=phase.conditions.order))


def misread(
    runtime: Runtime, setup: PhaseSetup, task: Task, found: Diagnosis, cancel: threading.Event
) -> tuple[Misreading, ...]:
    """The readings of phase 1 that give what a wrong submission gave."""
    answer, state = found.examined.answer, found.effects[0].state if found.effects else None
    limits = runtime.grader.limits(cancel)

    def gives_the_same(sql: str) -> bool:
        with runtime.sandboxes.open(setup.database, *setup.steps) as snapshot:
            if state:
                with contextlib.suppress(ServerError):
                    return state_after(snapshot, [sql], limits) == state
            # Any number of mistakes give no rows.
            if not answer or not answer.rows or (other := snapshot.run([sql], limits)).error:
                return False
        return strict.matches(answer, other, setup.phase.conditions, lambda: None)

    return misreadings(task, gives_the_same) if found.verdict.outcome is Outcome.WRONG else ()


def explained(verdict: Verdict, alignment: Alignment | None = None) -> str:
    """One sentence."""
    said = _explained(verdict, alignment)
    if not verdict.failed_on or verdict.outcome is Outcome.BROKEN_TASK:
        return said
    return f"On {verdict.failed_on} of the test suite, {said[0].lower()}{said[1:]}"


def _explained(verdict: Verdict, alignment: Alignment | None) -> str:
    if not (failure := failures.of_verdict(verdict)):
        if verdict.detail and not verdict.strict:
            return f"It passes officially, but not strictly. {verdict.detail}"
        if (verdict.strict and verdict.official) or not verdict.cause:
            return "It passes."
        why = failures.sentence(verdict.cause)
        how = "strictly, but not officially" if verdict.strict else "officially, but not strictly"
        return f"It passes {how}: {why[0].lower()}{why[1:]}."
    if failure in (RunFailure.BROKEN_TASK, RunFailure.NOT_DECIDABLE, Cause.GRADER_REWRITE):
        particulars = ""
    elif verdict.outcome is not Outcome.WRONG or failure is Cause.TEST_FAILED:
        particulars = (verdict.error or verdict.detail or "").strip().partition("\n")[0]
    else:
        particulars = _in_numbers(alignment, verdict.cause) if alignment else ""
    return f"{failures.sentence(failure)}{': ' * bool(particulars)}{particulars.rstrip('.')}."


def _in_numbers(alignment: Alignment, cause: Cause | None) -> str:
    if cause is Cause.EMPTY_RESULT:
        return f"the gold returns {len(alignment.gold.rows):,}"
    if cause is Cause.TYPES and alignment.types:
        return "; ".join(f"{own} against {gold}" for own, gold in alignment.types.values())
    counts, differing = alignment.counts, _named(alignment.differing_columns)

    def rows(mark: Mark, one: str, many: str) -> str:
        count = counts[mark]
        return "" if not count else f"1 row {one}" if count == 1 else f"{count:,} rows {many}"

    parts = (
        f"it lacks {_named(alignment.missing_columns)}" * bool(alignment.missing_columns),
        f"it adds {_named(alignment.extra_columns)}" * bool(alignment.extra_columns),
        rows(Mark.MISSING, "is missing", "are missing"),
        rows(Mark.EXTRA, "is extra", "are extra"),
        rows(Mark.CHANGED, f"differs in {differing}", f"differ in {differing}"),
        rows(Mark.MOVED, "is out of place", "are out of place"),
    )
    return "; ".join(filter(None, parts))


def _named(columns: list[str]) -> str:
    """A column with no alias is called by its whole expression in SQLite."""
    names = ("an unnamed column" if name == "?column?" else name for name in columns)
    return some(n if len(n) <= _LONGEST_NAME else f"{n[:_LONGEST_NAME]}…" for n in names)
