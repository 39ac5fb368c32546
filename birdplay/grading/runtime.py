"""The sandboxes and their grader, started on first need so that reading needs no server."""

import threading

from birdplay.db.sandboxes import Sandboxes
from birdplay.errors import InputError
from birdplay.grading.grader import Grader
from birdplay.settings import Settings


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._lock = threading.Lock()
        self._parts: tuple[Sandboxes, Grader] | None = None
        self._closed = False

    @property
    def sandboxes(self) -> Sandboxes:
        return self._started()[0]

    @property
    def grader(self) -> Grader:
        return self._started()[1]

    def close(self) -> None:
        with self._lock:
            parts, self._parts, self._closed = self._parts, None, True
        if parts:
            parts[0].close()

    def _started(self) -> tuple[Sandboxes, Grader]:
        with self._lock:
            if self._closed:
                raise InputError("This workspace has been closed.")
            if self._parts is None:
                sandboxes = Sandboxes(self.settings)
                self._parts = (sandboxes, Grader(sandboxes, self.settings))
            return self._parts
