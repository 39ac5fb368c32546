"""Do the same work for many items, a few at a time."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from birdplay.errors import CancelledError

_Item = TypeVar("_Item")
_Done = TypeVar("_Done")
# One more than the cores, since each thread spends some of its time waiting for the server.
_THREADS = min(4, (os.cpu_count() or 1) + 1)


def for_each(
    items: Sequence[_Item],
    work: Callable[[_Item, threading.Event], _Done],
    on_progress: Callable[[int, int], object] | None = None,
    cancel: threading.Event | None = None,
    threads: int | None = None,
) -> list[_Done]:
    """In the items' order. `work` gets `cancel`, which a failure sets as well."""
    stop = cancel or threading.Event()

    def unless_stopped(item: _Item) -> _Done:
        if stop.is_set():
            raise CancelledError
        return work(item, stop)

    done: list[_Done] = []
    with ThreadPoolExecutor(threads or _THREADS) as executor:
        try:
            for each in executor.map(unless_stopped, items):
                done.append(each)
                if on_progress:
                    on_progress(len(done), len(items))
        except BaseException:
            stop.set()  # After Ctrl+C, the work under way must not be waited for.
            raise
    if stop.is_set():  # The threads may have been ahead of the progress that was shown.
        raise CancelledError
    return done
