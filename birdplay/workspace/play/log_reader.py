"""Follow a stored log as it grows, so that each of its events is read and replayed once."""

import threading

from birdplay.session.events import Event, Started
from birdplay.session.rules import State
from birdplay.session.view import AgentView, Replay
from birdplay.store.sessions import StoredLog
from birdplay.tasks.dataset import Database


class LogReader:
    """Safe for many threads. Every answer takes in what has been appended since the last."""

    def __init__(self, log: StoredLog, started: Started) -> None:
        self._log = log
        self._lock = threading.Lock()
        self._replay = Replay(started)
        self._replay.add(started)
        self._positions: dict[str, int] = {}

    def events(self) -> list[Event]:
        with self._lock:
            return list(self._caught_up().events)

    def length(self) -> int:
        with self._lock:
            return len(self._caught_up().events)

    def state(self) -> State:
        with self._lock:
            return self._caught_up().state

    def view(self, database: Database | None) -> AgentView:
        with self._lock:
            return self._caught_up().view(database)

    def position_of(self, action_id: str) -> int | None:
        """As of the last answer, so that it agrees with a view that has just been taken."""
        return self._positions.get(action_id)

    def _caught_up(self) -> Replay:
        for action_id, event in self._log.read(len(self._replay.events)):
            self._positions[action_id] = len(self._replay.events)
            self._replay.add(event)
        return self._replay
