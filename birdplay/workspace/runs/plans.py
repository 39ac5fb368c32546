"""Check what a batch is to play, and write down its runs before any is begun."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from birdplay.db.templates import collation_warning
from birdplay.errors import InputError
from birdplay.llm.endpoint import Role
from birdplay.players import names
from birdplay.players.driver import why_unplayable
from birdplay.runs.run import ModelSettings, Run
from birdplay.session.actions import Mode
from birdplay.session.events import Seat, Seats
from birdplay.settings import DEFAULT_PATIENCE
from birdplay.solvers.alpha_sql.action_model import TEMPERATURE
from birdplay.solvers.alpha_sql.records import search_settings
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import some
from birdplay.workspace.play.seating import Terms, seated
from birdplay.workspace.services import Services, new_id
from birdplay.workspace.trees.runner import why_unsearchable


@dataclass(frozen=True)
class Selection:
    """A part of a dataset. What is None does not narrow it."""

    tasks: Sequence[str] | None = None
    databases: Sequence[str] | None = None
    categories: Sequence[str] | None = None
    difficulties: Sequence[str] | None = None
    limit: int | None = None

    def of(self, dataset: Dataset) -> list[Task]:
        named = dataset.tasks if self.tasks is None else map(dataset.task, self.tasks)
        tasks = list({task.key: task for task in named}.values())
        if not tasks:
            raise InputError(f"{dataset.name} has no tasks." if self.tasks is None else _UNNAMED)
        for noun, wanted in zip(FACETS, self._wanted, strict=True):
            known = facet_values(dataset, noun)
            folded = {each.casefold() for each in wanted or ()}
            if strange := folded - {each.casefold() for each in known}:
                has = f"It has {some(known)}." if known else "Its tasks have none."
                raise InputError(f"{dataset.name} has no {noun} {min(strange)}. {has}")
            tasks = [t for t in tasks if wanted is None or FACETS[noun](t).casefold() in folded]
        if self.limit is not None and self.limit < 1:
            raise InputError(f"The limit must be 1 or more, not {self.limit}.")
        if not tasks:
            raise InputError("No task fits all of the filters.")
        return tasks[: self.limit]

    @property
    def _wanted(self) -> tuple[Sequence[str] | None, ...]:
        return self.databases, self.categories, self.difficulties


_UNNAMED = "No task is named."
FACETS: dict[str, Callable[[Task], str]] = {
    "database": lambda task: task.selected_database,
    "category": lambda task: task.category.strip().capitalize(),
    "difficulty": lambda task: task.difficulty_tier.strip().capitalize(),
}


def facet_values(dataset: Dataset, noun: str) -> list[str]:
    return sorted(set(filter(None, map(FACETS[noun], dataset.tasks))))


@dataclass(frozen=True)
class Plan:
    """One run for each patience. A single turn has no patience, and so one run."""

    dataset: str
    agent: str
    user: str = names.SCRIPTED
    mode: str = "a"
    patience: Sequence[int] = (DEFAULT_PATIENCE,)
    selection: Selection = Selection()
    max_questions: int | None = None
    seed: int = 0
    evidence: bool = False
    cot: bool = False
    rollouts: int | None = None

    def runs(self, services: Services, group: str) -> list[Run]:
        if self.mode not in list(Mode):
            raise InputError(f"The mode must be a, c or single, not {self.mode}.")
        mode, source = Mode(self.mode), services.library.open(self.dataset)
        single = mode is Mode.SINGLE
        seats = Seats(
            agent=seated(self.agent, Seat.AGENT, services.models, person=False),
            user="" if single else seated(self.user, Seat.USER, services.models, person=False),
        )
        tasks = self.selection.of(source)
        self._check(seats, mode, source, tasks)
        databases = (source.find_database(task.selected_database) for task in tasks)
        version, collation = services.runtime.sandboxes.describe(
            first := next(filter(None, databases))
        )
        warning = collation_warning(collation) if first.dumps else None
        models = {
            seat: ModelSettings.model_validate(services.models.endpoint(Role(seat)).model_dump())
            for seat in Seat
            if names.model_of(seats.of(seat)) is not None
        }
        rollouts = None
        if names.searches(seats.agent):
            rollouts = search_settings(rollouts=self.rollouts).rollouts
            if single and Seat.AGENT in models:
                sampled = {"temperature": TEMPERATURE}
                models[Seat.AGENT] = models[Seat.AGENT].model_copy(update=sampled)
        return [
            Run(
                id=new_id(),
                dataset=source.name,
                digest=source.digest,
                server_version=version,
                collation=collation,
                agent=seats.agent,
                user=seats.user,
                mode=mode,
                patience=level,
                max_questions=None if single else self.max_questions,
                seed=self.seed,
                evidence=self.evidence,
                cot=self.cot,
                rollouts=rollouts,
                models=models,
                group=group,
                tasks=tuple(task.key for task in tasks),
                tested=sum(bool(task.phase(1).tests) for task in tasks),
                scored_strictly=source.scored_strictly(tasks),
                notes=(warning,) if warning else (),
            )
            for level in ([None] if single else dict.fromkeys(self.patience))
        ]

    def _check(self, seats: Seats, mode: Mode, source: Dataset, tasks: list[Task]) -> None:
        if mode is not Mode.SINGLE:
            if not self.patience:
                raise InputError("No patience is named.")
            for level in self.patience:
                Terms.of(seats, mode, level, self.seed, self.max_questions)
        by_model = names.model_of(seats.agent) is not None
        if (self.evidence or self.cot) and not (mode is Mode.SINGLE and by_model):
            raise InputError("Evidence and chain of thought are for a model in a single turn.")
        if self.cot and names.searches(seats.agent):
            raise InputError("A search always reasons, so chain of thought is no switch for it.")
        if self.rollouts is not None and not names.searches(seats.agent):
            raise InputError("Rollouts are for an agent that searches: search:NAME.")
        if self.evidence and not any(task.phase(1).by_bird_ex for task in tasks):
            raise InputError("Only BIRD-SQL’s questions have evidence. These get all knowledge.")
        reasons = [why_skipped(source, task, seats.agent, mode) for task in tasks]
        if all(reasons):
            raise InputError(f"No task can be played. {tasks[0].key}: {reasons[0]}")


def why_skipped(dataset: Dataset, task: Task, agent: str, mode: Mode) -> str | None:
    if obstacles := dataset.obstacles(task):
        return obstacles[0].explanation
    if mode is Mode.SINGLE and not task.query:
        return "A single turn answers the clear query, and this task has none."
    if mode is Mode.SINGLE and names.searches(agent):
        return why_unsearchable(names.without_search(agent), task)
    return why_unplayable(agent, task)
