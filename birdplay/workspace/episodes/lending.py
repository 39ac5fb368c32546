"""Lend one workspace to all in a process who want the same home, and close it after the last."""

import contextlib
import os
import threading
from collections import Counter
from collections.abc import Hashable, Iterator

from birdplay.settings import load_settings
from birdplay.workspace.episodes.service import Episodes
from birdplay.workspace.home import PathLike
from birdplay.workspace.workspace import Workspace

_open: dict[Hashable, Workspace] = {}
_borrowers: Counter[Hashable] = Counter()
_lock = threading.Lock()


@contextlib.contextmanager
def borrowed(home: PathLike | None, postgres: str | None) -> Iterator[Episodes]:
    """They share its connections and copies, of which a server allows only so many."""
    # A forked process must leave its parent's connections alone.
    key = os.getpid(), load_settings(home=home, postgres=postgres)
    with _lock:
        workspace = _open[key] = _open.get(key) or Workspace(home, postgres=postgres)
        _borrowers[key] += 1
    try:
        yield workspace.episodes
    finally:
        with _lock:
            _borrowers[key] -= 1
            if not _borrowers[key]:
                del _borrowers[key]
                _open.pop(key).close()
