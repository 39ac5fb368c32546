"""Carry out one action of the agent, and say what happened as an event."""

import threading
import time
from dataclasses import dataclass, replace

from birdplay.db.result import Limits, Result
from birdplay.db.sandboxes import SetupError
from birdplay.errors import InputError
from birdplay.grading.obstacles import Obstacle, obstacles_of
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.runtime import Runtime
from birdplay.grading.verdict import Examined, Outcome, Verdict
from birdplay.session import lookups, observations, rules
from birdplay.session.actions import Action, Tool
from birdplay.session.events import Asked, GaveUp, Move, Proposed, Refused, Started, Submitted
from birdplay.settings import MAX_GRID_BYTES, MAX_GRID_ROWS
from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.task import Task


@dataclass(frozen=True)
class Referee:
    """The same for a person, a script and a model."""

    dataset: Dataset
    task: Task
    runtime: Runtime
    own_question: bool = False
    strictly: bool = False
    examined: dict[int, Examined] | None = None
    """If given, it keeps the results of each phase's last submission, by the phase's number."""

    @classmethod
    def of(cls, started: Started, dataset: Dataset, runtime: Runtime) -> "Referee":
        """`dataset` may have been imported anew since the session copied its task."""
        dataset = started.additions.in_dataset(dataset, started.task.selected_database)
        referee = cls.of_task(started.task, started.dumps_digest, dataset, runtime)
        return replace(referee, own_question=started.own_question, strictly=started.strictly)

    @classmethod
    def of_task(
        cls, task: Task, dumps_digest: str, dataset: Dataset, runtime: Runtime
    ) -> "Referee":
        """A blank `dumps_digest` fits any database."""
        if dumps_digest and dumps_digest != dataset.database(task.selected_database).dumps_digest:
            raise InputError(
                f"The database {task.selected_database} has changed since this session began."
            )
        now = dataset.index.find(task.key)
        if now is None or any(task.phase(n).tests not in ((), now.phase(n).tests) for n in (1, 2)):
            dataset = replace(dataset, trust_tests=False)
        return cls(dataset, task, runtime)

    @property
    def database(self) -> Database:
        return self.dataset.database(self.task.selected_database)

    @property
    def described(self) -> Database:
        """Enough for look-ups and for the user, even if the data was not imported."""
        return self.dataset.described(self.task.selected_database)

    def setup(self, state: rules.State) -> PhaseSetup:
        if state.phase == 1:
            setup = PhaseSetup.first(self.database, self.task)
        else:
            setup = PhaseSetup.second(self.database, self.task, state.accepted_writes)
        return setup.scored_strictly() if self.strictly else setup

    def obstacle(self, state: rules.State) -> str | None:
        """Why this phase takes no submissions, or None if it does."""
        obstacles = [] if self.own_question else obstacles_of(self.dataset, self.task, state.phase)
        if Obstacle.NO_DATABASE in obstacles:
            return Obstacle.NO_DATABASE.explanation
        return obstacles[0].explanation if obstacles else None

    def perform(self, state: rules.State, action: Action, cancel: threading.Event | None) -> Move:
        """Raises, and so charges nothing, if the server fails or `cancel` is set."""
        started = time.monotonic()
        if reason := rules.refusal(state, action) or lookups.unavailable(self.described).get(
            action.tool
        ):
            return Refused(action=action, reason=reason)
        move = self._effect(state, action, cancel)
        return move.model_copy(update={"seconds": time.monotonic() - started})

    def _effect(self, state: rules.State, action: Action, cancel: threading.Event | None) -> Move:
        match action.tool:
            case Tool.GIVE_UP:
                return GaveUp(action=action)
            case Tool.ASK_USER:
                return Asked(action=action)
            case Tool.EXECUTE_SQL:
                return self._execute(self.setup(state), action, cancel)
            case Tool.SUBMIT_SQL if self.own_question:
                return self._propose(self.setup(state), action, cancel)
            case Tool.SUBMIT_SQL:
                if obstacle := self.obstacle(state):
                    reason = f"This phase takes no submissions. {obstacle}"
                    return Refused(action=action, reason=reason)
                return self._submit(state, action, cancel)
        return lookups.look_up(action, self.described, self.task)

    def _execute(self, setup: PhaseSetup, action: Action, cancel: threading.Event | None) -> Move:
        try:
            return observations.of_result(action, self._run(setup, action, cancel))
        except SetupError:
            reason = "This phase is a broken task: the SQL that prepares its database fails."
            return Refused(action=action, reason=reason)

    def _submit(self, state: rules.State, action: Action, cancel: threading.Event | None) -> Move:
        setup, sql = self.setup(state), action.args["sql"]
        examined = self.runtime.grader.examine(setup, (sql,), cancel)
        if reason := setup.rule.why_free(examined.verdict, sql):
            return Refused(action=action, reason=reason)
        if self.examined is not None:
            self.examined[state.phase] = examined
        return Submitted(action=action, verdict=examined.verdict)

    def _propose(self, setup: PhaseSetup, action: Action, cancel: threading.Event | None) -> Move:
        result = self._run(setup, action, cancel)
        if result.error:
            verdict = Verdict(outcome=Outcome.ERROR, error=result.error)
            return Submitted(action=action, verdict=verdict)
        seen = observations.of_result(action, result)
        return Proposed(action=action, observation=seen.observation, grid=seen.grid)

    def _run(self, setup: PhaseSetup, action: Action, cancel: threading.Event | None) -> Result:
        seconds = self.runtime.settings.sql_timeout
        limits = Limits(seconds, MAX_GRID_ROWS, MAX_GRID_BYTES, cancel=cancel)
        with self.runtime.sandboxes.open(setup.database, *setup.steps) as snapshot:
            return snapshot.run([action.args["sql"]], limits)
