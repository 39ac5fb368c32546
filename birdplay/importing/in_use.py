"""Mark a dataset as in use, so that no process removes it from under another's work."""

import contextlib
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout


@dataclass(frozen=True)
class Uses:
    """Each use holds a file lock of its own, which ends with its process however that ends."""

    folder: Path

    @contextlib.contextmanager
    def one(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / secrets.token_hex(8)
        try:
            with FileLock(path, thread_local=False):
                yield
        finally:
            path.unlink(missing_ok=True)

    @property
    def under_way(self) -> bool:
        try:
            for path in self.folder.glob("*"):
                with FileLock(path, timeout=0):
                    pass
        except Timeout:
            return True
        return False
