"""A run: what was set, and what its attempts add up to. It is stored, so fields are only added."""

from collections import Counter
from collections.abc import Callable, Container, Iterable
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from birdplay.grading.verdict import Verdict
from birdplay.llm.usage import Usage, total
from birdplay.metrics.inference import interval
from birdplay.metrics.metric import Metric
from birdplay.metrics.registry import METRICS, metrics_for
from birdplay.players.registry import agent_of, user_of
from birdplay.players.users.kinds import PERSON
from birdplay.runs.attempt import Attempt, Exposure, with_trials
from birdplay.runs.failures import Failure, RunFailure
from birdplay.runs.regrading.records import Regrade
from birdplay.runs.reliability import Reliability
from birdplay.runs.summary import summary_of, warnings_of
from birdplay.session.actions import Mode
from birdplay.session.events import Seat
from birdplay.solvers.alpha_sql.vote import Judgement
from birdplay.solvers.options import option_terms

if TYPE_CHECKING:
    import pandas as pd

MOST_OUTAGES_IN_A_ROW = 3
TOP_COUNTS = range(1, 6)
FIRST_OPTIONS = {"evidence": False, "cot": False, "rollouts": None}
"""The first release kept these as fields of every run. Each is given with its value when unset."""


class ModelSettings(BaseModel, frozen=True):
    temperature: float | None
    """None if the server refused one, and so chose its own."""
    max_tokens: int


class Run(BaseModel, frozen=True):
    version: Literal[1] = 1
    id: str
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    kind: Literal["played", "graded", "imported"] = "played"
    source: str = ""
    """The name of the file that was graded or imported."""
    dataset: str
    """Blank for a file that was imported without one."""
    digest: str
    server_version: str = ""
    collation: str = ""
    agent: str = ""
    user: str = ""
    mode: Mode
    patience: int | None = None
    max_questions: int | None = None
    seed: int = 0
    options: dict[str, Any] = {}
    """The agent's options, as its kind defines them."""
    models: dict[Seat, ModelSettings] = {}
    group: str = ""
    """The runs of one group were started together, and are cancelled and resumed together."""
    tasks: tuple[str, ...]
    """The key of each planned task, once for each trial. A run cut short has fewer results."""
    tested: int = 0
    """How many of those trials test cases judge, if that was known before they were played."""
    scored_strictly: int = 0
    """How many of them the strict verdict scores."""
    rules: tuple[str, ...] = ()
    """The names of the rules that score them, if those were noted."""
    phase: int = 1
    """2 for predictions of the follow-ups, which are graded as a single turn of their own."""
    regrade: Regrade | None = None
    """Set if it scores the answers of another run."""
    unpaid: bool = False
    """Its imported file says that a solver read the database without paying coins."""
    method: tuple[str, ...] = ()
    """For a pipeline: whose implementation it is, and what stands in for its paper's parts."""
    trained_at: datetime | None = None
    """If a model that birdplay trained plays: when that training began."""
    exposures: dict[str, Exposure] = {}
    """What that model has seen of each task, by its key."""
    notes: tuple[str, ...] = ()
    results: tuple[Attempt, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _with_older_options(cls, fields: Any) -> Any:
        older = {name: fields[name] for name in FIRST_OPTIONS if fields.get(name)}
        return {"options": older} | fields

    @property
    def evidence(self) -> bool:
        """Whether the agent was given BIRD-SQL's evidence."""
        return bool(self.options.get("evidence"))

    @property
    def comparable(self) -> bool:
        """Not if a solver played in its sessions, since that reads the database at no cost."""
        return self.mode is Mode.SINGLE or not (self.unpaid or agent_of(self.agent).solver)

    @property
    def has_seen_tasks(self) -> bool:
        """Whether its model was trained or validated on any of its tasks."""
        seen = {key for key, each in self.exposures.items() if each is not Exposure.UNSEEN}
        return bool(seen) and not seen.isdisjoint(self.tasks)

    @property
    def task_count(self) -> int:
        """Each task once, however many trials it has."""
        return len(set(self.tasks))

    @property
    def trials(self) -> int:
        """The most that any task has."""
        return max(Counter(self.tasks).values(), default=1)

    @property
    def unit(self) -> str:
        """What a count of its attempts is a count of."""
        return "trial" if self.trials > 1 else "task"

    @cached_property
    def reliability(self) -> Reliability:
        return Reliability.of(self.results)

    def model_copy(self, **how: Any) -> Self:
        """The copy may have other results, and so works out its own `reliability`."""
        vars(copy := super().model_copy(**how)).pop("reliability", None)
        return copy

    @property
    def parent(self) -> str | None:
        return self.regrade.parent if self.regrade else None

    @property
    def dataset_digest(self) -> str:
        return self.regrade.dataset_digest if self.regrade else self.digest

    @property
    def flipped(self) -> list[Attempt]:
        """Those of a regrade that earn otherwise than in its parent."""
        return [each for each in self.results if each.before and each.before.reward != each.reward]

    def with_results(self, attempts: Iterable[Attempt]) -> "Run":
        """Put them in the order of `tasks`, and note the temperature that each model really got."""
        found = {(each.key, each.trial): each for each in attempts}
        results = tuple(filter(None, map(found.get, with_trials(self.tasks))))
        if seen := self.exposures:
            results = tuple(e.model_copy(update={"exposure": seen.get(e.key)}) for e in results)
        models = dict(self.models)
        for seat, planned in self.models.items():
            sent = {each for attempt in results for each in attempt.temperatures_of(seat)}
            # A search sends a lower one for its keywords, beside the one that it samples at.
            if None in sent or (sent and planned.temperature not in sent):
                highest = None if None in sent else max(each or 0.0 for each in sent)
                models[seat] = planned.model_copy(update={"temperature": highest})
        return self.model_copy(update={"results": results, "models": models})

    def with_short_names(self) -> "Run":
        """Each result's `task` is its id, or its key if the id is in several databases."""
        ids = Counter(task for task, _ in {(each.task, each.database) for each in self.results})
        results = tuple(
            each.model_copy(update={"task": each.key}) if ids[each.task] > 1 else each
            for each in self.results
        )
        return self.model_copy(update={"results": results, "tasks": tuple(e.key for e in results)})

    def to_frame(self) -> "pd.DataFrame":
        """A row for each task and trial."""
        from birdplay.runs.frame import frame_of  # pandas is slow to import.

        return frame_of(self)

    @property
    def player(self) -> str:
        if self.kind == "graded":
            return f"Predictions ({self.source})" if self.source else "Predictions"
        return agent_of(self.agent).title if self.agent else f"Unnamed agent ({self.source})"

    @property
    def terms(self) -> list[str]:
        """The settings that distinguish it from the player's other runs in its mode."""
        single = self.mode is Mode.SINGLE
        model = agent_of(self.agent).options_in(single=single)
        user = "a person as the user" if self.user == PERSON.name else user_of(self.user).title
        terms = {
            f"patience {self.patience}": self.patience is not None,
            f"at most {self.max_questions} questions": self.max_questions is not None,
            user: bool(self.user) and not single,
            **dict.fromkeys(option_terms(model, self.options), True),
            "follow-ups": self.phase == 2,
            f"seed {self.seed}": bool(self.seed),
            f"{(trials := self.trials)} trials": trials > 1,
            "imported": self.kind == "imported",
            "regraded": bool(self.regrade),
            "not comparable": not self.comparable,
            "not held out": self.has_seen_tasks,
        }
        return [term for term, holds in terms.items() if holds]

    @property
    def title(self) -> str:
        return " · ".join([self.player, self.mode.label, *self.terms])

    @property
    def unreached(self) -> list[tuple[str, str]]:
        """The database and the id of each task that has no attempt."""
        keys = Counter(self.tasks) - Counter(each.key for each in self.results)
        return [key.partition("/")[::2] for key in keys.elements()]

    @property
    def left(self) -> int:
        """How many tasks resuming would play: those not reached, and those that can go on."""
        done = sum(not each.resumable for each in self.results)
        return len(self.tasks) - done if self.kind == "played" and not self.regrade else 0

    @property
    def gradable(self) -> "Run":
        """The run without the tasks that could not be played or graded, for its breakdowns."""
        if not (skipped := [each for each in self.results if not each.gradable]):
            return self
        keys = Counter(self.tasks) - Counter(each.key for each in skipped)
        return self.model_copy(
            update={
                "tasks": tuple(keys.elements()),
                "tested": max(0, self.tested - sum(each.traits.by_tests for each in skipped)),
                "results": tuple(each for each in self.results if each.gradable),
            }
        )

    def mean(self, value: Callable[[Attempt], float]) -> float:
        """Over every task, as the official scores are. Each counts by the mean of its trials."""
        trials = Counter(self.tasks)
        if len(set(trials.values())) < 2:
            return round(sum(map(value, self.results)) / (len(self.tasks) or 1), 6)
        return round(sum(value(each) / trials[each.key] for each in self.results) / len(trials), 6)

    @property
    def reward(self) -> float:
        return self.mean(lambda each: each.reward)

    @property
    def reward_interval(self) -> tuple[float, float]:
        return interval(self.reward, self.task_count)

    def rate(self, phase: int) -> float:
        return self.mean(lambda each: each.phases_passed >= phase)

    @property
    def verdicts(self) -> dict[str, float | None]:
        """The share of tasks that pass phase 1 by each verdict. None if birdplay judged none.

        A missing prediction is a verdict too, so a graded run always has both, and unrounded.
        """
        if graded := self.graded:
            return {
                "official": sum(each.official for each in graded) / len(self.tasks),
                "strict": sum(each.strict for each in graded) / len(self.tasks),
            }
        if all(each.official is None for each in self.results):
            return {"official": None, "strict": None}
        return {
            "official": self.mean(lambda each: bool(each.official)),
            "strict": self.mean(lambda each: bool(each.strict)),
        }

    @property
    def usage(self) -> Usage:
        return total(each.usage for each in self.results if each.usage.calls)

    @property
    def failures(self) -> Counter[Failure]:
        return Counter(each.failure for each in self.results if each.failure)

    @property
    def summary(self) -> dict[str, Any]:
        return summary_of(self)

    @property
    def graded(self) -> list[Verdict]:
        """Empty unless it is a run of graded predictions."""
        return [each.verdict for each in self.results if each.verdict]

    @property
    def searched(self) -> list[Attempt]:
        """Its gradable attempts if its solver ranks candidates, and otherwise none."""
        # A tree search in which no task got an answer has no judgement to be known by.
        by_rollouts = self.mode is Mode.SINGLE and "rollouts" in self.options
        by_search = by_rollouts or any(each.judgement for each in self.results)
        # A regrade judges only the answer, and not the other candidates.
        return [each for each in self.results if by_search and each.gradable and not self.regrade]

    @property
    def search_scores(self) -> dict[str, float] | None:
        """How often one of the best few candidates passes, or the commonest, or any at all."""
        if not (found := [each.judgement or Judgement() for each in self.searched]):
            return None
        passed = {f"top{count}": sum(each.top(count) for each in found) for count in TOP_COUNTS}
        passed["majority"] = sum(
            each.diagnosis.majority if each.diagnosis else judged.top(1)
            for each, judged in zip(self.searched, found, strict=True)
        )
        passed["upper_bound"] = sum(each.upper_bound for each in found)
        count = len({each.key for each in self.searched})
        return {"tasks": count} | {name: n / len(found) for name, n in passed.items()}

    @property
    def metrics(self) -> dict[str, Any] | None:
        """None if no task compares results."""
        return self.means(METRICS) or None

    def means(self, names: Container[str]) -> dict[str, Any]:
        """Each named metric over the tasks that compare results. None where it was not measured."""
        scored = [(each.scores, each.speed) for each in self.results if each.scores]
        if not scored:
            return {}
        uncompared = sum(not each.compares_results for each in self.results)
        unscored = [0] * (len(self.tasks) - max(self.tested, uncompared) - len(scored))

        def of_run(metric: Metric) -> Any:
            found = [metric.stored(*each) for each in scored]
            return None if None in found else metric.aggregate(found + unscored)

        shown = metrics_for([scores for scores, _ in scored])
        return {name: of_run(metric) for name, metric in shown.items() if name in names}

    @property
    def outage(self) -> str | None:
        """Why it stopped before its end, or why no model answered at its end."""
        played = [each for each in self.results if each.gradable]
        out = [each for each in played if each.failure is RunFailure.OUTAGE]
        last = played[-MOST_OUTAGES_IN_A_ROW:]
        stopped = len(self.results) < len(self.tasks) or out[-len(last) :] == last
        return out[-1].problem if out and stopped else None

    @property
    def trials_may_be_alike(self) -> bool:
        model = self.models.get(Seat.AGENT)
        return bool(model and model.temperature == 0) and self.trials > 1

    @property
    def warnings(self) -> list[str]:
        return warnings_of(self)
