"""Episodes on demand, for training: any task, as often as wanted, one at a time."""

import contextlib
import threading
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

from birdplay.errors import InputError, OutageError
from birdplay.grading.rules.registry import rules_of, scored_strictly
from birdplay.players.registry import user_of
from birdplay.runs import attempts
from birdplay.runs.leases import Lease
from birdplay.session.events import CutShort, Started
from birdplay.session.observations import LEFT
from birdplay.session.view import Step
from birdplay.tasks import splits
from birdplay.tasks.task import Task
from birdplay.workspace.access.redaction import Redaction
from birdplay.workspace.episodes.terms import OutsidePlan, RunTerms
from birdplay.workspace.play.agent_seat import AgentSeat
from birdplay.workspace.play.unstored import UnstoredSession
from birdplay.workspace.runs.plans import why_skipped
from birdplay.workspace.runs.task_runner import TaskRunner
from birdplay.workspace.services import Services, new_id


class Practice:
    """For one thread at a time. Nothing that it gives or raises holds a secret.

    If it stores, its run gains each episode as that ends, and a task that comes again is a trial.
    """

    def __init__(
        self, services: Services, terms: RunTerms, split: str | None, share: float, *, store: bool
    ) -> None:
        self._services, self._stores = services, store
        self._redaction = Redaction(services.runtime.settings.home, services.models)
        if user_of(terms.user.strip().lower()).name == "person":
            raise InputError("A person cannot be the user here. Choose scripted, oracle or model.")
        dataset = self._dataset = services.library.open(terms.dataset)
        if split is not None:
            side = splits.databases_of(dataset, split, share)
            chosen = [e.key for e in terms.selection.of(dataset) if e.selected_database in side]
            if not chosen:
                raise InputError(f"None of those tasks is in the {split} split: {', '.join(side)}.")
            terms = replace(terms, selection=replace(terms.selection, tasks=chosen))
        (planned,) = OutsidePlan.checked(terms, services).runs(services, new_id())
        self._runner = TaskRunner(services, planned, dataset, threading.Event())
        self._run = planned.model_copy(
            update={"tasks": (), "tested": 0, "scored_strictly": 0, "rules": ()}
        )
        self._playable = {
            key: dataset.index.short_name(task)
            for key in planned.tasks
            if not why_skipped(dataset, task := dataset.task(key), planned.agent, planned.mode)
        }
        self.tasks = tuple(self._playable.values())
        self._starts: dict[str, Started] = {}
        self._trials: Counter[str] = Counter()
        self._session: UnstoredSession | None = None
        with contextlib.ExitStack() as held:
            held.enter_context(services.library.using(dataset.name))
            if store:  # So that nobody removes the run while it grows.
                runs = services.runtime.settings.home / "runs"
                held.enter_context(Lease(runs, planned.group).taken())
            self._held = held.pop_all()

    @property
    def run_id(self) -> str | None:
        """None until an episode has been stored."""
        return self._run.id if self._run.tasks else None

    def begin(self, name: str, seed: int) -> AgentSeat:
        """An episode that was still open ends first."""
        task = self._task(name)
        self.end()
        case = attempts.case_id(self._run.id, len(self._run.tasks))
        if task.key not in self._starts:  # Making one asks the server how it sorts text.
            self._starts[task.key] = self._runner.started(task, seed)
        started = self._starts[task.key].model_copy(update={"seed": seed, "at": datetime.now(UTC)})
        session = self._session = UnstoredSession(case, started, self._dataset, self._services)

        def act(tool: str, /, **args: str) -> Step:
            try:
                step = session.act(tool, **args)
            except OutageError:
                session.withdraw()  # Or the question could never be asked again.
                raise
            if step.ending and session is self._session:
                self.end()
            return step

        return AgentSeat(session.view, act, self._redaction)

    def end(self, ending: CutShort = "gave_up") -> None:
        """An episode that is left before its first step was never played, and is not stored."""
        session, self._session = self._session, None
        if not session or (session.position() == 1 and ending == "gave_up"):
            return
        session.end(ending, LEFT if ending == "gave_up" else "")
        session.release()
        if self._stores:
            self._store(session)

    def close(self) -> None:
        with self._held:
            self.end()

    def _task(self, name: str) -> Task:
        task, run = self._dataset.task(name), self._run
        if task.key in self._playable:
            return task
        if reason := why_skipped(self._dataset, task, run.agent, run.mode):
            raise InputError(f"The task {name} cannot be played. {reason}")
        raise InputError(f"The task {name} is outside this environment’s split or filters.")

    def _store(self, session: UnstoredSession) -> None:
        task, run = session.started.task, self._run
        record = attempts.of_session(session.id, session.events(), session.view())
        record = self._runner.scored(record, examined=session.examined.get(1))
        grown = {
            "tasks": (*run.tasks, task.key),
            "tested": run.tested + bool(task.phase(1).tests),
            "scored_strictly": run.scored_strictly + scored_strictly(self._dataset, [task]),
            "rules": tuple(dict.fromkeys([*run.rules, *rules_of(self._dataset, [task])])),
        }
        run = run.model_copy(update=grown)
        record = record.with_(trial=self._trials[task.key])
        self._services.runs.grow(run, record, session.entries())
        self._run = run
        self._trials[task.key] += 1
