"""Keep the threads that draw a class's pages on one core, and leave slow work every core.

Only one thread holds the interpreter at a time, and a page hands it over at each element that it
sends. Between cores that wastes a fifth of the app's work. Only Linux lets a thread choose.
"""

import contextlib
import os
import sys
from collections.abc import Iterator

_every: set[int] = set()
"""Empty unless some thread is kept to one core."""


def keep_to_one_core() -> None:
    """For this thread, and the threads and processes that it starts."""
    if sys.platform == "linux":
        _every.update(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [sorted(_every)[os.getpid() % len(_every)]])


@contextlib.contextmanager
def on_every_core() -> Iterator[None]:
    """Threads and processes that are started meanwhile keep every core."""
    if sys.platform != "linux" or not _every:
        yield
        return
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, _every)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
