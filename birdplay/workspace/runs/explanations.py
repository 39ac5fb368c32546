"""Explain one attempt, or all those of a run, whose explanations are then stored."""

import contextlib
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from birdplay.debugging.case import Case
from birdplay.debugging.explanation import Conclusion, ExplainedAttempt, Explanation
from birdplay.debugging.repair.edit import joined
from birdplay.errors import InputError, did_you_mean
from birdplay.grading.obstacles import obstacles_of
from birdplay.jobs import Job, Progress
from birdplay.parallel import for_each
from birdplay.runs.attempt import Attempt
from birdplay.runs.failures import RunFailure
from birdplay.runs.labels import Label
from birdplay.runs.regrading.records import with_each_gold
from birdplay.runs.run import Run
from birdplay.session.events import Seats
from birdplay.session.referee import Referee
from birdplay.workspace.runs.referees import referee_of, setup_for
from birdplay.workspace.runs.service import Runs
from birdplay.workspace.services import Services

_Cancel = threading.Event | None
_OTHER_GOLD = "The gold has changed since, and this speaks of the one that it was graded by."


class Explanations:
    def __init__(self, services: Services, runs: Runs) -> None:
        self._services = services
        self._runs = runs
        self._jobs: dict[str, Job] = {}
        self._paused_until = 0.0

    def of_run(
        self,
        run_id: str,
        tasks: Sequence[str] | None = None,
        *,
        on_progress: Callable[[int, int], object] | None = None,
        cancel: _Cancel = None,
        threads: int | None = None,
    ) -> list[ExplainedAttempt]:
        """In the run's order. Each is stored as it is made, and none is made twice."""
        run, library = self._runs.get(run_id), self._services.library
        chosen, found = _chosen(run, tasks), self._runs.explanations(run)
        with contextlib.ExitStack() as stack:
            dataset = None
            with contextlib.suppress(InputError):
                dataset = stack.enter_context(library.using(run.dataset)) if run.dataset else None

            def explain(attempt: Attempt, stop: threading.Event) -> None:
                self._await_pause(stop)
                found[attempt.case] = made = self._of_attempt(run, attempt, stop)
                if dataset and not attempt.resumable:
                    self._services.explanations.put(run, dataset, made)

            # Somebody may be watching, and the failures are what they wait for.
            left = [each for each in chosen if each.case not in found]
            left.sort(key=lambda each: (not each.submitted, not each.failed))
            for_each(left, explain, on_progress, cancel, threads)
        names = {each.case: each.task for each in run.with_short_names().results}
        return [found[each.case].model_copy(update={"task": names[each.case]}) for each in chosen]

    def left(self, run: Run) -> int:
        """How many attempts `of_run` would still explain and store."""
        if run.dataset not in self._services.library.names():
            return 0
        return sum(not (each.gist or each.resumable) for each in self._runs.get(run.id).results)

    def pause(self, seconds: float) -> None:
        """Begin no attempt's explanation for so long. It replaces any earlier pause."""
        self._paused_until = time.monotonic() + seconds

    def start(self, run_id: str) -> Job:
        """`of_run` in the background, unless that is under way. One thread leaves pages a core."""
        run, progress = self._runs.get(run_id), Progress()

        def explain(cancel: threading.Event) -> list[ExplainedAttempt]:
            self._await_pause(cancel)
            return self.of_run(run.id, on_progress=progress, cancel=cancel, threads=1)

        self._jobs[run.id] = self._services.jobs.start(f"explain/{run.id}", explain, progress)
        return self._jobs[run.id]

    def job(self, run_id: str) -> Job | None:
        """The last that this process started for the run. It may have ended."""
        return self._jobs.get(run_id)

    def _await_pause(self, cancel: threading.Event) -> None:
        while time.monotonic() < self._paused_until and not cancel.wait(0.1):
            pass

    def _of_attempt(self, run: Run, attempt: Attempt, cancel: threading.Event) -> ExplainedAttempt:
        transcript = self._runs.record(attempt).transcript
        seats = Seats(agent=run.agent, user=run.user)
        case = Case(attempt, transcript, run.dataset, run.mode, seats, run, Label(None, ""))
        phases = [n for n in (1, 2) if n == case.phase or case.passed(n)]
        made = [explain_case(self._services, case, n, None, cancel) for n in reversed(phases)]
        main, *others = sorted(made, key=lambda each: (each.passed, not each.lucky))
        return ExplainedAttempt(
            **dict(main),
            case=attempt.case,
            task=attempt.task,
            database=attempt.database,
            trial=attempt.trial,
            other_phase=others[0] if others else None,
        )


def explain_case(
    services: Services, case: Case, phase: int, sql: str | None, cancel: _Cancel
) -> Explanation:
    """Of what was submitted, or of `sql` in its place. What cannot be run gets a sentence too."""
    from birdplay.debugging.explaining.explain import explain  # sqlglot is slow to import.

    texts = case.sql(phase) if sql is None else (sql,)
    if sql is None and not texts:
        graded = case.attempt.failure is not RunFailure.NOT_PLAYED
        conclusion = Conclusion.NO_ANSWER if graded else Conclusion.NOT_GRADED
        return Explanation(phase=phase, conclusion=conclusion, lead=_why_nothing(case, phase))
    try:
        referee = _referee(services, case, phase)
    except InputError as error:
        unrun = Explanation(
            phase=phase, sql=joined(texts), conclusion=Conclusion.NOT_GRADED, lead=str(error)
        )
        return _as_recorded(unrun, case) if sql is None else unrun
    turn = case.transcript.decisive(phase) if sql is None else None
    setup = case.transcript.setup(referee.database, referee.task, phase)
    if sql is not None:
        setup = setup_for(referee, case, phase, texts, cancel)
        tasks = with_each_gold(referee.task, case.transcript.golds, phase)
        referee = replace(referee, task=next(t for t in tasks if t.phase(phase) == setup.phase))
    found = explain(referee, phase, setup, texts, cancel, turn.verdict if turn else None)
    warnings = [found.warning]
    now = referee.dataset.index.find(referee.task.key)
    if (
        now
        and now.phase(phase).gold != setup.phase.gold
        and not case.transcript.judging_gold(phase)
    ):
        warnings.append(_OTHER_GOLD)
    if turn and turn.passed != found.passed and found.conclusion is not Conclusion.BROKEN_TASK:
        was, is_ = ("failed", "passes") if found.passed else ("passed", "fails")
        warnings.append(f"It was recorded as {was}, but {is_} here.")
    return found.model_copy(update={"warning": " ".join(warnings).strip()})


def _referee(services: Services, case: Case, phase: int) -> Referee:
    try:
        referee = referee_of(services, case)
    except InputError:
        if case.dataset and case.dataset not in services.library.names():
            gone = f"Its dataset, {case.dataset}, has been removed, so no SQL can be run."
            raise InputError(gone) from None
        raise
    if obstacles := obstacles_of(referee.dataset, referee.task, phase):
        raise InputError(obstacles[0].explanation)
    return referee


def _as_recorded(unrun: Explanation, case: Case) -> Explanation:
    turn = case.transcript.decisive(unrun.phase)
    if not turn or (turn.verdict and not turn.verdict.judged):
        return unrun
    recorded = f"It was recorded as {'passed' if turn.passed else 'failed'}."
    return unrun.model_copy(
        update={
            "lead": f"{case.sentence(unrun.phase) if turn.verdict else recorded} {unrun.lead}",
            "passed": turn.passed,
            "official": turn.verdict.official if turn.verdict else turn.passed,
            "strict": bool(turn.verdict and turn.verdict.strict),
        }
    )


def _why_nothing(case: Case, phase: int) -> str:
    if case.attempt.failure is RunFailure.NO_SUBMISSION and case.run and case.run.kind == "graded":
        return "The file has no prediction for this task."
    return case.sentence(phase)


def _chosen(run: Run, tasks: Sequence[str] | None) -> list[Attempt]:
    if tasks is None:
        return list(run.results)
    if not (names := [tasks] if isinstance(tasks, str) else list(map(str, tasks))):
        raise InputError("No task is named.")
    known = {name for each in run.results for name in (each.task, each.key)}
    if unknown := next((name for name in names if name not in known), None):
        raise InputError(f"The run {run.id} has no task {unknown}.{did_you_mean(unknown, known)}")
    return [each for each in run.results if each.task in names or each.key in names]
