"""A session that is played in memory, and stored only if and when it is wanted."""

import threading
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from birdplay.errors import ConflictError
from birdplay.grading.verdict import Examined
from birdplay.session.events import Entry, Started
from birdplay.session.referee import Referee
from birdplay.store.sessions import StoredLog
from birdplay.tasks.dataset import Dataset
from birdplay.workspace.play.session import Session

if TYPE_CHECKING:
    from birdplay.workspace.services import Services


class UnstoredSession(Session):
    """It has no editor's draft, and keeps the dataset as it was at the start."""

    def __init__(
        self, session_id: str, started: Started, dataset: Dataset, services: "Services"
    ) -> None:
        super().__init__(session_id, cast(StoredLog, _MemoryLog(started)), services)
        self.examined: dict[int, Examined] = {}
        """The last submission to each phase, so that it can be measured without running again."""
        referee = Referee.of(started, dataset, services.runtime)
        self._fixed = replace(referee, examined=self.examined)

    def entries(self) -> list[Entry]:
        return self._log.read()

    def release(self) -> None:
        """Drop the copy that holds its writes, which no other session is likely to need."""
        if (state := self.state()).accepted_writes:
            setup = self._fixed.setup(state)
            self._services.runtime.sandboxes.release(setup.database, *setup.steps)

    def _referee(self) -> Referee:
        return self._fixed


class _MemoryLog:
    """An `EventLog`, safe for many threads."""

    def __init__(self, started: Started) -> None:
        self._started = started
        self._entries = [Entry("start", started)]
        self._lock = threading.Lock()

    def start(self) -> Started:
        return self._started

    def read(self, start: int = 0) -> list[Entry]:
        return self._entries[start:]

    def append(self, position: int, entry: Entry) -> None:
        with self._lock:
            if any(each.action_id == entry.action_id for each in self._entries):
                return
            if position != len(self._entries):
                raise ConflictError
            self._entries.append(entry)
