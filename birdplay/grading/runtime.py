"""The sandboxes and their grader, started on first need so that reading needs no server."""

import threading

from birdplay.db.sandboxes import Sandboxes
from birdplay.errors import InputError
from birdplay.grading.grader import Grader
from birdplay.grading.testcases.host import close_idle
from birdplay.settings import Settings


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._lock = threading.Lock()
        self._grader: Grader | None = None
        self._closed = False

    @property
    def grader(self) -> Grader:
        with self._lock:
            if self._closed:
                raise InputError("This workspace has been closed.")
            self._grader = self._grader or Grader(Sandboxes(self.settings), self.settings)
            return self._grader

    @property
    def sandboxes(self) -> Sandboxes:
        return self.grader.sandboxes

    def close(self) -> None:
        with self._lock:
            grader, self._grader, self._closed = self._grader, None, True
        if grader:
            close_idle()
            grader.sandboxes.close()
