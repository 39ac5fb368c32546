"""One trial of one task, in a few facts. It is stored, so fields are only added."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum

from pydantic import BaseModel, Field

from birdplay.grading.verdict import Verdict
from birdplay.llm.usage import Usage
from birdplay.metrics.scores import Scores, Speed
from birdplay.runs.failures import RESUMABLE, Failure, RunFailure, label
from birdplay.runs.gist import Gist
from birdplay.runs.regrading.records import Before
from birdplay.session.actions import TOOL_LABELS
from birdplay.session.events import Seat
from birdplay.solvers.alpha_sql.vote import Judgement
from birdplay.solvers.stages.losses import Diagnosis

PAUSED, SKIPPED = "paused", "skipped"


class Exposure(StrEnum):
    """What a fine-tuned model has seen of a task."""

    TRAINED = "trained"
    VALIDATED = "validated"
    """It helped to choose the checkpoint."""
    UNSEEN = "unseen"

    @property
    def label(self) -> str:
        return "Unseen" if self is Exposure.UNSEEN else f"{self.capitalize()} on"


class Traits(BaseModel, frozen=True):
    """What a task is like. It is copied, so that a run outlives its dataset."""

    category: str = ""
    difficulty: str = ""
    ambiguities: tuple[str, ...] = ()
    joins: int | None = None
    by_tests: bool = False
    phases: int = 2


class Attempt(BaseModel, frozen=True):
    case: str
    """What the Debug page opens it by. It is its session's id, if it has one."""
    task: str
    database: str
    trial: int = 0
    """Which of the run's attempts at the task it is, from 0."""
    ending: str
    """How it ended, or `paused`, or `skipped`."""
    session: str | None = None
    reward: float = 0.0
    reported_reward: float | None = None
    """What an imported file claimed."""
    phases_passed: int = 0
    official: bool | None = None
    strict: bool | None = None
    """Both verdicts on the submission that decided phase 1. None if none was judged here."""
    follow_up_official: bool | None = None
    follow_up_strict: bool | None = None
    verdict: Verdict | None = None
    """Only in a run of graded predictions, where every task has one."""
    questions: int = 0
    usage: Usage = Usage()
    temperatures: dict[Seat, tuple[float | None, ...]] = {}
    """In a session, the temperatures that each seat's model was sent."""
    problem: str | None = None
    failure: Failure | None = None
    submitted: int = 0
    """The last phase in which it submitted."""
    spent: dict[str, float] = {}
    """Coins, or in c-Interact questions, by tool."""
    flags: tuple[str, ...] = ()
    """Where an imported file claims something that the rules do not allow."""
    request: str = ""
    """The beginning of the user's request."""
    traits: Traits = Traits()
    scores: Scores | None = None
    """Of the last submission to phase 1, if results were compared."""
    speed: Speed | None = None
    only_read: bool = False
    """It was imported, and its SQL could not be run here."""
    judgement: Judgement | None = None
    """Which of a solver's candidates pass, if it ranked several in a single turn."""
    diagnosis: Diagnosis | None = None
    """Where a pipeline or the search lost the right answer, in a single turn."""
    before: Before | None = None
    """Only in a regrade."""
    exposure: Exposure | None = None
    """Only if a model that birdplay trained plays. It is stored with the run."""
    gist: Gist | None = Field(default=None, exclude=True)
    """None until it is explained. It is stored with the explanation, and not with the attempt."""

    @property
    def failed(self) -> bool:
        """A task that could not be played does not count, since it has nothing to debug."""
        return self.failure not in (None, RunFailure.NOT_PLAYED)

    @property
    def solved(self) -> bool:
        """Whether it passed every phase, which is what pass@k counts."""
        return self.ending == "solved" or self.phases_passed >= self.traits.phases

    @property
    def resumable(self) -> bool:
        """An outage stopped it, or an outside agent left it open."""
        return self.failure in RESUMABLE

    @property
    def finished(self) -> bool:
        """Not if it can go on or the host stopped it, which says nothing of the agent."""
        return not self.resumable and self.ending != "stopped"

    def temperatures_of(self, seat: Seat) -> tuple[float | None, ...]:
        return (self.temperatures or {Seat.AGENT: self.usage.temperatures}).get(seat, ())

    @property
    def spent_by_label(self) -> dict[str, float]:
        """An imported file can name a tool that birdplay lacks, which keeps its name."""
        return {TOOL_LABELS.get(tool, tool): coins for tool, coins in self.spent.items()}

    @property
    def failure_label(self) -> str:
        """Why it failed, in a few words. Blank if it did not."""
        return label(self.failure) if self.failure else ""

    @property
    def gradable(self) -> bool:
        return self.ending != SKIPPED

    @property
    def compares_results(self) -> bool:
        """Whether the metrics apply to it."""
        return not (self.traits.by_tests or self.only_read)

    @property
    def key(self) -> str:
        return f"{self.database}/{self.task}"

    @property
    def trial_label(self) -> str:
        """People count from 1."""
        return f"trial {self.trial + 1}"


def by_task(attempts: Iterable[Attempt]) -> dict[str, list[Attempt]]:
    """Each task's trials, by its key."""
    found = defaultdict(list)
    for each in attempts:
        found[each.key].append(each)
    return dict(found)


def mean_by_task(attempts: Iterable[Attempt], value: Callable[[Attempt], float]) -> float:
    """Each task counts once, by the mean of its trials."""
    means = [sum(map(value, own)) / len(own) for own in by_task(attempts).values()]
    return sum(means) / len(means)


def with_trials(keys: Iterable[str]) -> list[tuple[str, int]]:
    """Each task's key and its trial. A task that comes again is its next trial."""
    trials: dict[str, Iterator[int]] = defaultdict(itertools.count)
    return [(key, next(trials[key])) for key in keys]
