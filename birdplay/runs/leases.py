"""Let one process at a time work on a run or a tree, and let any process see that or stop it."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from birdplay.errors import InputError


@dataclass(frozen=True)
class Lease:
    """A file lock, which ends with its process however that ends."""

    folder: Path
    group: str
    noun: str = "run"

    @contextlib.contextmanager
    def taken(self) -> Iterator[Callable[[], bool]]:
        """Gives a way to learn whether somebody has asked it to stop."""
        self.folder.mkdir(exist_ok=True)
        lock = FileLock(self._file(".lock"), thread_local=False)
        try:
            lock.acquire(timeout=0.5)  # Whoever merely looks holds it for a moment.
        except Timeout:
            problem = f"This {self.noun} is under way already, perhaps in another process."
            raise InputError(problem) from None
        try:
            self._file(".stop").unlink(missing_ok=True)
            yield self._file(".stop").exists
        finally:
            self._file(".stop").unlink(missing_ok=True)
            lock.release()

    @property
    def held(self) -> bool:
        try:
            if self._file(".lock").exists():
                with FileLock(self._file(".lock"), timeout=0.02, poll_interval=0.005):
                    pass
        except Timeout:
            return True
        return False

    def ask_to_stop(self) -> None:
        if self.held:
            self._file(".stop").touch()

    def _file(self, suffix: str) -> Path:
        return self.folder / (hashlib.sha256(self.group.encode()).hexdigest()[:16] + suffix)
