"""Tell which birdplay processes are alive, by file locks that end with their process."""

import secrets
from pathlib import Path

from filelock import FileLock, Timeout

_SUFFIX = ".lease"


class Leases:
    """The processes that use one server from one home."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.gate = FileLock(folder / "gate.lock", poll_interval=0.01)
        """Held while a process joins or leaves, and while it starts or stops the server."""
        self._held: dict[str, FileLock] = {}

    def take(self) -> str:
        token = secrets.token_hex(4)
        lock = FileLock(self.folder / f"{token}{_SUFFIX}", thread_local=False)
        with self.gate:
            lock.acquire()
        self._held[token] = lock
        return token

    def renew(self) -> None:
        """Take again those whose files have been deleted, or the server would be stopped."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for lock in list(self._held.values()):
            if not Path(lock.lock_file).exists():
                lock.release()
                lock.acquire()

    def release(self, token: str) -> None:
        self._held.pop(token).release()

    def live(self) -> set[str]:
        """The tokens still held. The files of the others are cleared away."""
        tokens = set()
        with self.gate:
            for path in self.folder.glob(f"*{_SUFFIX}"):
                try:
                    with FileLock(path, blocking=False):
                        pass
                except Timeout:
                    tokens.add(path.stem)
                else:
                    path.unlink(missing_ok=True)
        return tokens
