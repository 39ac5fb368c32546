"""One attempt at a task as the Debug page reads it. It needs neither a server nor the dataset."""

from dataclasses import dataclass

from birdplay.debugging.diagnosis import explained
from birdplay.runs import failures
from birdplay.runs.attempt import Attempt
from birdplay.runs.failures import RunFailure
from birdplay.runs.labels import Label
from birdplay.runs.run import Run
from birdplay.runs.transcript import Transcript
from birdplay.session.actions import Mode
from birdplay.session.debrief import AmbiguityReport, report_on
from birdplay.session.events import Seats


@dataclass(frozen=True)
class Case:
    attempt: Attempt
    transcript: Transcript
    dataset: str
    mode: Mode
    seats: Seats
    run: Run | None
    label: Label
    parent: str | None = None
    """The case that it is a fork of."""

    @property
    def id(self) -> str:
        return self.attempt.case

    @property
    def trials(self) -> list[Attempt]:
        """All of its run's attempts at its task, itself among them."""
        key = self.attempt.key
        return (
            [each for each in self.run.results if each.key == key] if self.run else [self.attempt]
        )

    @property
    def phase(self) -> int:
        """The one at which it failed, or else the last."""
        if self.run and self.run.phase == 2:
            return 2
        if self.attempt.failure is RunFailure.FOLLOW_UP_NOT_REACHED:
            return 1
        return min(self.attempt.phases_passed + 1, self.attempt.traits.phases)

    def passed(self, phase: int) -> bool:
        first = self.run.phase if self.run else 1
        return first <= phase < first + self.attempt.phases_passed

    def sql(self, phase: int) -> tuple[str, ...]:
        turn = self.transcript.decisive(phase)
        return turn.sql if turn else ()

    def sentence(self, phase: int) -> str:
        """What was recorded of the phase."""
        failure, turn = self.attempt.failure, self.transcript.decisive(phase)
        if failure and phase == self.phase and not self.was_judged(phase):
            return f"{failures.sentence(failure)}. {self.attempt.problem or ''}".strip()
        if turn is None:
            return "Nothing was submitted to this phase."
        return explained(turn.verdict) if turn.verdict else "It was recorded as passed."

    def was_judged(self, phase: int) -> bool:
        """Whether our own verdict on a submission is what decided the phase."""
        turn = self.transcript.decisive(phase)
        stopped = self.attempt.failure in failures.INTERRUPTIONS
        judged = bool(turn and turn.verdict and turn.verdict.passed == turn.passed)
        return judged and not (stopped and phase == self.phase)

    @property
    def ambiguities(self) -> list[AmbiguityReport]:
        task, exchanges = self.transcript.task, self.transcript.exchanges
        return list(report_on(task, exchanges)) if task and self.mode is not Mode.SINGLE else []
