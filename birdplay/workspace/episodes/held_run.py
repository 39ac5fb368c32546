"""An outside agent's run while this process serves it: what is left, and what is open."""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from birdplay.errors import CancelledError, InputError
from birdplay.runs.attempt import with_trials
from birdplay.runs.attempts import case_id
from birdplay.runs.failures import RunFailure
from birdplay.runs.leases import Lease
from birdplay.runs.run import Run
from birdplay.session.events import CutShort
from birdplay.session.referee import Referee
from birdplay.store.outside_runs import note_start, started_with, unscored_sessions
from birdplay.workspace.access.redaction import Redaction
from birdplay.workspace.episodes.errors import TakenError, UnknownError
from birdplay.workspace.play.session import Session
from birdplay.workspace.runs.task_runner import TaskRunner
from birdplay.workspace.services import Services

_ID_TAKEN = "That id was used to start another episode. Repeat an id only to retry."


@dataclass
class Sitting:
    """The session at one position of the run."""

    position: int
    trial: int
    session: Session
    acting: threading.Lock = field(default_factory=threading.Lock)
    touched: float = field(default_factory=time.monotonic)


class HeldRun:
    """Safe for many threads. It holds the run's lease from a call until `let_go`."""

    def __init__(
        self, services: Services, run: Run, closing: threading.Event, holding: set["HeldRun"]
    ) -> None:
        """It is in `holding` for as long as it has the lease."""
        if not (dataset := services.library.as_it_was(run.dataset, run.dataset_digest)):
            raise InputError(f"{run.dataset} has changed since this run began. Start a new run.")
        self.id, self.closing, self._services = run.id, closing, services
        self.redaction = Redaction(services.runtime.settings.home, services.models)
        # An attempt is scored to its end even while the server stops.
        self._runner = TaskRunner(services, run, dataset, threading.Event())
        self._holding, self._begun_before = holding, set[str]()
        self._places = with_trials(run.tasks)
        self._lock, self._starting = threading.RLock(), threading.Lock()
        self._held: contextlib.ExitStack | None = None
        self._asked_to_stop: Callable[[], bool] = lambda: False
        self._touched = time.monotonic()
        self._left = dict.fromkeys(self._runner.left())
        self.open: dict[int, Sitting] = {}

    def take(self) -> bool:
        """Hold it, unless this process or another does so already."""
        with self._lock, contextlib.suppress(InputError):
            if not self._held:
                self._hold()
                return True
        return False

    def start(
        self,
        task: str | None,
        trial: int | None,
        start_id: str,
        shared: bool,
        make_room: Callable[[], None],
    ) -> Sitting | None:
        """A session that was begun before goes on with the budget that it had left."""
        key = None if task is None else self._runner.dataset.task(task).key
        with self._starting:
            while True:
                retried = self._retried(start_id, key, trial) if start_id else None
                position = self._choose(task, key, trial, shared) if retried is None else retried
                if position is None:
                    return None
                if not (found := self.open.get(position)):
                    make_room()
                sitting = found or self._sitting(position)
                if not sitting.session.state().finished:
                    if start_id and not found:
                        note_start(self._services.store, self.id, position, start_id)
                    return self.touch(sitting)
                self.finish(sitting)

    def sitting_of(self, episode: str) -> Sitting:
        """Of one of its sessions."""
        positions = range(len(self._places))
        position = next(each for each in positions if case_id(self.id, each) == episode)
        return self.open.get(position) or self._sitting(position)

    def touch(self, sitting: Sitting) -> Sitting:
        with self._lock:
            if sitting.position in self._left:
                self._hold()
            if sitting.position in self._left:  # Holding it reads the run again.
                sitting = self.open.setdefault(sitting.position, sitting)
            sitting.touched = time.monotonic()
            return sitting

    def finish(self, sitting: Sitting) -> None:
        """Record a session that has ended, unless that is done."""
        if sitting.position not in self._left:
            return
        record = self._runner.record(sitting.position, sitting.session)
        with self._lock:
            self._hold()
            if sitting.position in self._left:
                self._services.runs.put(self.id, record)
                del self._left[sitting.position]
            self.open.pop(sitting.position, None)
            if not self._left:
                self._release()

    def sweep(self) -> None:
        """Record what ended elsewhere, expire what lies idle, and heed a request to stop."""
        stop = self._asked_to_stop()
        cutoff = time.monotonic() - self._services.runtime.settings.episode_timeout
        for sitting in list(self.open.values()):
            if sitting.acting.acquire(blocking=False):
                try:
                    self._settle(sitting, stop, idle=sitting.touched < cutoff)
                finally:
                    sitting.acting.release()
        with self._lock:
            if not self.open and not self._starting.locked() and (stop or self._touched < cutoff):
                self._release()

    def let_go(self) -> None:
        """What is open is recorded as it stands, and can be carried on."""
        try:
            for sitting in list(self.open.values()):
                with sitting.acting:
                    self._set_aside(sitting)
        finally:
            with self._lock:
                self.open.clear()
                self._release()

    def _fits(self, position: int, key: str | None, trial: int | None) -> bool:
        its_key, its_trial = self._places[position]
        return key in (None, its_key) and trial in (None, its_trial)

    def _retried(self, start_id: str, key: str | None, trial: int | None) -> int | None:
        """The position that was started under the id, unless its episode has ended."""
        with self._lock:
            self._hold()
            position = started_with(self._services.store, self.id, start_id)
            if position is None or position not in self._left:
                return None
        if not self._fits(position, key, trial):
            raise TakenError(_ID_TAKEN)
        return position

    def _choose(
        self, task: str | None, key: str | None, trial: int | None, shared: bool
    ) -> int | None:
        if trial is not None and not 0 <= trial <= (last := max(n for _, n in self._places)):
            raise InputError(f"The trial must be from 0 to {last}, not {trial}.")
        postponed = taken = None
        with self._lock:
            self._hold()
            for position in self._left:
                if not self._fits(position, key, trial):
                    continue
                if position in self.open:
                    taken = position
                elif shared and not key and case_id(self.id, position) in self._begun_before:
                    postponed = position
                else:
                    return position
            if not self._left:
                self._release()
        if task is None or key is None:
            return postponed
        if taken is None:
            raise self._refusal(key, task, trial)
        return taken

    def _refusal(self, key: str, task: str, trial: int | None) -> InputError:
        attempts = [each for each in self._stored().results if each.key == key]
        if not attempts:
            return InputError(f"The task {task} is not among this run’s tasks.")
        if not attempts[0].gradable:
            return InputError(f"The task {task} cannot be played. {attempts[0].problem}")
        which = "every trial of this run" if trial is None else f"trial {trial}"
        return TakenError(
            f"The task {task} has been played in {which}, and cannot be started again."
        )

    def _sitting(self, position: int) -> Sitting:
        return Sitting(position, self._places[position][1], self._runner.session(position))

    def _settle(self, sitting: Sitting, stop: bool, *, idle: bool) -> None:
        state = sitting.session.state()
        if state.finished:
            self.finish(sitting)
        elif stop:
            self._end(sitting, "stopped")
        elif idle and state.open_question is not None:
            self._set_aside(sitting)  # It is the user who has not answered.
        elif idle:
            self._end(sitting, "expired")

    def _end(self, sitting: Sitting, ending: CutShort) -> None:
        session, runtime = sitting.session, self._services.runtime
        session.end(ending)
        self.finish(sitting)
        setup = Referee.of(session.started, self._runner.dataset, runtime).setup(session.state())
        runtime.sandboxes.release(setup.database, *setup.steps)

    def _set_aside(self, sitting: Sitting) -> None:
        if sitting.session.state().finished:
            return self.finish(sitting)
        record = self._runner.record(sitting.position, sitting.session)
        if not record.attempt.resumable:  # As it is if the user's model had an outage.
            record = record.with_(failure=RunFailure.LEFT_OPEN)
        with self._lock:
            self._services.runs.put(self.id, record)
            self.open.pop(sitting.position, None)
        return None

    def _hold(self) -> None:
        self._touched = time.monotonic()
        if self._held:
            return
        if self.closing.is_set():
            raise CancelledError("birdplay is stopping. Nothing was charged.")
        services, run = self._services, self._runner.run
        with contextlib.ExitStack() as held:
            lease = Lease(services.runtime.settings.home / "runs", run.group)
            self._asked_to_stop = held.enter_context(lease.taken())
            held.enter_context(services.library.using(run.dataset))
            # Another process may have played some of it, or removed it.
            self._left = dict.fromkeys(replace(self._runner, run=self._stored()).left())
            self._begun_before = set(unscored_sessions(services.store, self.id, len(self._left)))
            self._held = held.pop_all()
            self._holding.add(self)

    def _release(self) -> None:
        if held := self._held:
            self._held = None
            self._holding.discard(self)
            held.close()

    def _stored(self) -> Run:
        if run := self._services.runs.get(self.id):
            return run
        raise UnknownError(f"The run {self.id} has been removed.")
