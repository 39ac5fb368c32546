"""What outside agents are playing now, in this process or in any other."""

from typing import NamedTuple

from birdplay.players.registry import user_of
from birdplay.runs.run import Run
from birdplay.session.events import Seat
from birdplay.store.outside_runs import outside_runs, unscored_sessions
from birdplay.workspace.runs.service import Runs
from birdplay.workspace.services import Services

_MOST_RUNS = 10
_MOST_SESSIONS = 20


class OpenTask(NamedTuple):
    session: str
    task: str
    user_key: str
    """Blank unless the user's seat is a person's."""
    awaits_person: bool


class Progress(NamedTuple):
    run: str
    agent: str
    dataset: str
    played: int
    tasks: int
    connected: bool
    """A process is serving the run."""
    at_hand: OpenTask | None
    """Of several, one that waits for a person. None between tasks."""


class Watching:
    """For the host alone, since it leads to the user's seat."""

    def __init__(self, services: Services, runs: Runs) -> None:
        self._services, self._runs = services, runs

    def connected(self) -> list[Progress]:
        """The newest run first."""
        runs = map(self._services.runs.get, outside_runs(self._services.store, _MOST_RUNS))
        live = sorted(filter(None, runs), key=lambda run: run.at, reverse=True)
        return [self._progress(run, True) for run in live if self._is_connected(run)]

    def progress(self, run_id: str) -> Progress:
        # The first reads no explanations, and the second says that there is no such run.
        run = self._services.runs.get(run_id) or self._runs.get(run_id)
        return self._progress(run, self._is_connected(run))

    def _is_connected(self, run: Run) -> bool:
        return bool(run.left) and self._runs.under_way(run)

    def _progress(self, run: Run, connected: bool) -> Progress:
        tasks = len(run.tasks) - sum(not each.gradable for each in run.results)
        at_hand = self._at_hand(run.id) if run.left else None
        return Progress(
            run.id, run.player, run.dataset, tasks - run.left, tasks, connected, at_hand
        )

    def _at_hand(self, run: str) -> OpenTask | None:
        found = []
        for each in unscored_sessions(self._services.store, run, _MOST_SESSIONS):
            session = self._services.session(each)
            if turn := session.state().turn:
                by_person = user_of(session.seats.user).external
                task, waits = session.started.task.instance_id, by_person and turn is Seat.USER
                found.append(OpenTask(each, task, session.key(Seat.USER), waits))
                if waits or not by_person:
                    return found[-1]
        return found[0] if found else None
