"""Begin the runs of outside agents, hand out their episodes, and expire the abandoned ones."""

import contextlib
import logging
import threading
from weakref import WeakValueDictionary

from pydantic import BaseModel, Field

from birdplay.errors import BirdplayError
from birdplay.players.agents.outside import is_outside
from birdplay.runs.run import Run
from birdplay.session.actions import Mode
from birdplay.settings import MAX_OPEN_EPISODES
from birdplay.store.outside_runs import outside_runs, unscored_sessions
from birdplay.store.sessions import StoredLog
from birdplay.tasks.textfiles import storable
from birdplay.workspace.access.redaction import Redaction
from birdplay.workspace.episodes.episode import Episode
from birdplay.workspace.episodes.errors import BusyError, UnknownError
from birdplay.workspace.episodes.held_run import HeldRun
from birdplay.workspace.episodes.practice import Practice
from birdplay.workspace.episodes.terms import OutsidePlan, RunTerms
from birdplay.workspace.runs.plans import why_skipped
from birdplay.workspace.runs.task_runner import TaskRunner
from birdplay.workspace.services import Services, new_id

_log = logging.getLogger(__name__)

_LONGEST_NAP_SECONDS = 2.0
_MOST_TAKEN_UP = 100
_TERMS = {
    "dataset",
    "digest",
    "agent",
    "user",
    "mode",
    "patience",
    "max_questions",
    "seed",
    "tasks",
}


class Standing(BaseModel, frozen=True):
    """How far a run has got."""

    run: str = Field(description="Its id")
    dataset: str
    agent: str
    mode: Mode
    tasks: int
    trials: int
    episodes: int = Field(description="Its tasks times its trials, which the next three add up to")
    played: int
    skipped: int = Field(description="Those that nobody can play, such as tasks with no gold")
    left: int
    reward: float = Field(description="The mean over all its episodes. One not yet played earns 0.")
    open: tuple[str, ...] = Field(description="The episodes that were begun and have not ended")


class Episodes:
    """Safe for many threads. Nothing that it gives or raises holds a secret."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._redaction = Redaction(services.runtime.settings.home, services.models)
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._holding: set[HeldRun] = set()
        # A run that is not held is forgotten with the last of its episodes.
        self._runs: WeakValueDictionary[str, HeldRun] = WeakValueDictionary()
        self._sweeper: threading.Thread | None = None

    def datasets(self) -> list[str]:
        return self._services.library.names()

    def tasks(self, dataset: str) -> list[tuple[str, str]]:
        """The name and the database of each."""
        with self._redaction.errors():
            source = self._services.library.open(dataset)
        return [(source.index.short_name(task), task.selected_database) for task in source.tasks]

    def check(self, terms: RunTerms) -> None:
        """Raise whatever `begin` would for these terms. It stores and starts nothing."""
        with self._redaction.errors():
            OutsidePlan.checked(terms, self._services)

    def begin(self, terms: RunTerms) -> str:
        """Store a new run, and give its id."""
        services = self._services
        with self._redaction.errors():
            (run,) = OutsidePlan.checked(terms, services).runs(services, new_id())
            dataset = services.library.open(run.dataset)
            runner = TaskRunner(services, run, dataset, self._closing)
            skipped = [
                runner.play(position)
                for position, key in enumerate(run.tasks)
                if why_skipped(dataset, dataset.task(key), run.agent, run.mode)
            ]
            services.runs.add([(run, skipped)])
        return run.id

    def take_up(self, terms: RunTerms) -> str | None:
        """The unfinished run on these terms that was played last, of those that nobody holds."""
        services = self._services
        with self._redaction.errors():
            (planned,) = OutsidePlan.checked(terms, services).runs(services, "")
            wanted = planned.model_dump(include=_TERMS)
            for run in map(services.runs.get, outside_runs(services.store, _MOST_TAKEN_UP)):
                alike = run and run.left and run.model_dump(include=_TERMS) == wanted
                if run and alike and not run.regrade and self._held(run.id).take():
                    return run.id
        return None

    def practice(
        self, terms: RunTerms, split: str | None, test_share: float, *, store: bool
    ) -> Practice:
        """Episodes that are not planned beforehand. The caller closes it."""
        return Practice(self._services, terms, split, test_share, store=store)

    def start(
        self,
        run: str,
        task: str | None = None,
        trial: int | None = None,
        *,
        start_id: str = "",
        shared: bool = False,
    ) -> Episode | None:
        """The next task that is neither finished nor open, or None if there is none.

        A named `task` gets its first such trial, or else one that is open. Repeating a `start_id`
        gives the same episode until that ends, across restarts. A session from before a restart
        comes first, but last if the run is `shared` by workers, since one may be about to return.
        """
        with self._redaction.errors():
            held = self._held(run)
            sitting = held.start(task, trial, storable(start_id), shared, self._require_room)
            return Episode(held, sitting) if sitting else None

    def episode(self, episode: str) -> Episode:
        """By its id, whether it is open or has ended, and after a restart too."""
        for held in list(self._holding):
            for sitting in list(held.open.values()):
                if sitting.session.id == episode:
                    return Episode(held, sitting)
        with self._redaction.errors():
            started = StoredLog(self._services.store, storable(episode)).start()
            if not (started and started.run and is_outside(started.seats.agent)):
                raise UnknownError(f"There is no episode {episode}.")
            held = self._held(started.run)
            return Episode(held, held.sitting_of(episode))

    def standing(self, run: str) -> Standing:
        with self._redaction.errors():
            found = self._stored(run)
            begun = unscored_sessions(self._services.store, run, len(found.tasks))
        skipped = sum(not each.gradable for each in found.results)
        return Standing(
            run=found.id,
            dataset=found.dataset,
            agent=found.player,
            mode=found.mode,
            tasks=found.task_count,
            trials=found.trials,
            episodes=len(found.tasks),
            played=len(found.tasks) - found.left - skipped,
            skipped=skipped,
            left=found.left,
            reward=found.reward,
            open=tuple(begun),
        )

    def let_go(self, run: str) -> None:
        """Leave a run for later or for another process. Its open episodes keep their budgets."""
        if held := self._runs.get(run):
            with self._redaction.errors():
                held.let_go()

    def close(self) -> None:
        """Stop the actions under way, at no charge, and let go of every run."""
        self._closing.set()
        if self._sweeper:
            self._sweeper.join()
        for held in list(self._holding):
            with contextlib.suppress(BirdplayError):  # Their sessions are stored whatever fails.
                held.let_go()

    def _stored(self, run: str) -> Run:
        found = self._services.runs.get(run)
        if not (found and found.kind == "played" and is_outside(found.agent) and not found.regrade):
            raise UnknownError(f"There is no run {run} of an outside agent.")
        return found

    def _held(self, run: str) -> HeldRun:
        with self._lock:
            if not (held := self._runs.get(run)):
                held = HeldRun(self._services, self._stored(run), self._closing, self._holding)
                self._runs[run] = held
            if not self._sweeper:
                self._sweeper = threading.Thread(target=self._sweep, name="episodes", daemon=True)
                self._sweeper.start()
            return held

    def _require_room(self) -> None:
        if sum(len(each.open) for each in list(self._holding)) >= MAX_OPEN_EPISODES:
            raise BusyError(
                f"{MAX_OPEN_EPISODES:,} episodes are open, which is the limit. "
                "Finish one, or end it with give_up."
            )

    def _sweep(self) -> None:
        nap = min(self._services.runtime.settings.episode_timeout / 4, _LONGEST_NAP_SECONDS)
        while not self._closing.wait(nap):
            for held in list(self._holding):
                try:
                    held.sweep()
                except Exception as error:  # The other runs' episodes must still expire.
                    _log.warning("An idle episode is left for later: %r", error)
