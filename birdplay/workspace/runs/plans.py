"""Check what a batch is to play, and write down its runs before any is begun."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from birdplay.db.templates import collation_warning
from birdplay.errors import InputError
from birdplay.grading.obstacles import obstacles_of
from birdplay.grading.rules.registry import rules_of, scored_strictly
from birdplay.llm.endpoint import Role
from birdplay.players.agents.kind import AgentKind
from birdplay.players.agents.python import PYTHON, PythonAgent
from birdplay.players.registry import (
    USERS,
    agent_kinds,
    agent_of,
    automatic,
    checked_options,
    parse,
)
from birdplay.players.users.kinds import UserKind
from birdplay.runs.run import ModelSettings, Run
from birdplay.session.actions import Mode
from birdplay.session.events import Seat, Seats
from birdplay.settings import DEFAULT_PATIENCE, MAX_TRIALS
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.selection import Selection
from birdplay.tasks.task import Task
from birdplay.training.fingerprints import exposures
from birdplay.workspace.play.seating import Terms, seated
from birdplay.workspace.services import Services, new_id
from birdplay.workspace.traces.runner import spelling_stands_in, stand_ins
from birdplay.workspace.training.playing import as_trained, record_of


@dataclass(frozen=True)
class Plan:
    """One run for each patience. A single turn has no patience, and so one run."""

    dataset: str
    agent: str | PythonAgent
    user: str = "scripted"
    mode: str = "a"
    patience: Sequence[int] = (DEFAULT_PATIENCE,)
    selection: Selection = field(default_factory=Selection)
    max_questions: int | None = None
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)
    """The agent's options."""
    trials: int = 1
    """Every task is played once before any is played again."""

    def runs(self, services: Services, group: str) -> list[Run]:
        if self.mode not in list(Mode):
            raise InputError(f"The mode must be a, c or single, not {self.mode}.")
        mode, source = Mode(self.mode), services.library.open(self.dataset)
        single = mode is Mode.SINGLE
        agent, user = self._players(single)
        seats = Seats(
            agent=seated(agent, services.models),
            user=seated(user, services.models) if user else "",
            options=checked_options(agent, self.options, single=single),
        )
        tasks = self.selection.of(source)
        notes: list[str] = []
        if record := record_of(seats.agent, services.models):
            options, notes = as_trained(record, seats.options, tasks)
            seats = seats.model_copy(update={"options": options})
        self._check(seats, mode, source, tasks)
        databases = (source.find_database(task.selected_database) for task in tasks)
        first = next(filter(None, databases))
        version, collation = services.runtime.sandboxes.describe(first)
        warning = collation_warning(collation) if first.dumps else None
        models = {
            player.seat: ModelSettings(**services.models.endpoint(Role(player.seat)).model_dump())
            for player in (agent, user)
            if player and player.uses_model
        }
        if single and agent.uses_model and agent.solver and agent.solver.temperature is not None:
            sampled = {"temperature": agent.solver.temperature}
            models[Seat.AGENT] = models[Seat.AGENT].model_copy(update=sampled)
        notes += [warning] if warning else []
        method = []
        if isinstance(agent.solver, Pipeline):
            method = [agent.solver.disclaimer, *stand_ins(agent_of(seats.agent), seats.options)]
            if agent.uses_model:
                notes += spelling_stands_in(agent.solver, services.embedder(threading.Event()))
        tasks = tasks * int(self.trials)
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
                options=seats.options,
                models=models,
                group=group,
                tasks=tuple(task.key for task in tasks),
                tested=sum(bool(task.phase(1).tests) for task in tasks),
                scored_strictly=scored_strictly(source, tasks),
                rules=tuple(rules_of(source, tasks)),
                method=tuple(method),
                trained_at=record.at if record else None,
                exposures=exposures(record, source, tasks) if record else {},
                notes=tuple(notes),
            )
            for level in ([None] if single else dict.fromkeys(self.patience))
        ]

    def _players(self, single: bool) -> tuple[AgentKind, UserKind | None]:
        if isinstance(self.agent, PythonAgent):
            agent = agent_of(self.agent.name)
        else:
            own = f" A function of your own is {PYTHON.usage}."
            agent = parse(self.agent, automatic(agent_kinds()), Seat.AGENT, own)
        return agent, None if single else parse(self.user, automatic(USERS), Seat.USER)

    def _check(self, seats: Seats, mode: Mode, source: Dataset, tasks: list[Task]) -> None:
        if self.trials not in range(1, MAX_TRIALS + 1):
            raise InputError(f"The trials must be from 1 to {MAX_TRIALS}, not {self.trials!r}.")
        if mode is not Mode.SINGLE:
            if not self.patience:
                raise InputError("No patience is named.")
            for level in self.patience:
                Terms.of(seats, mode, level, self.seed, self.max_questions)
        if seats.options.get("evidence") and not any(task.has_evidence for task in tasks):
            raise InputError("Only BIRD-SQL’s questions have evidence. These get all knowledge.")
        reasons = [why_skipped(source, task, seats.agent, mode) for task in tasks]
        if all(reasons):
            raise InputError(f"No task can be played. {tasks[0].key}: {reasons[0]}")


def why_skipped(dataset: Dataset, task: Task, agent: str, mode: Mode) -> str | None:
    if obstacles := obstacles_of(dataset, task):
        return obstacles[0].explanation
    if mode is Mode.SINGLE and not task.query:
        return "A single turn answers the clear query, and this task has none."
    return agent_of(agent).why_unplayable(task, single=mode is Mode.SINGLE)
