"""Map a plain function over tasks through an executor, and keep each result as it comes."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import islice

from birdplay.errors import CancelledError
from birdplay.runs.attempts import Record
from birdplay.runs.failures import RunFailure
from birdplay.runs.run import MOST_OUTAGES_IN_A_ROW

_POLL_SECONDS = 0.2


def play_all(
    positions: Iterable[int],
    play: Callable[[int], Record],
    keep: Callable[[Record], None],
    executor: Executor,
    at_once: int,
    cancel: threading.Event,
    asked_to_stop: Callable[[], bool],
) -> None:
    """One outage only pauses its task. A server that stays down ends the work early.

    Whatever finishes is kept, even while the rest is being cancelled or has failed.
    """
    waiting = iter(positions)
    playing: set[Future[Record]] = set()
    outages, errors = 0, []
    try:
        while True:
            if asked_to_stop():
                cancel.set()
            if outages < MOST_OUTAGES_IN_A_ROW and not cancel.is_set():
                for position in islice(waiting, at_once - len(playing)):
                    playing.add(executor.submit(play, position))
            if not playing:
                break
            for future in wait(playing, _POLL_SECONDS, FIRST_COMPLETED).done:
                playing.remove(future)
                if error := future.exception():
                    errors.append(error)
                    cancel.set()
                    continue
                keep(record := future.result())
                if record.attempt.gradable:
                    outages = outages + 1 if record.attempt.failure is RunFailure.OUTAGE else 0
    except BaseException:
        cancel.set()  # After Ctrl+C, the work under way must not be waited for.
        raise
    if cancel.is_set():
        faults = (error for error in errors if not isinstance(error, CancelledError))
        raise next(faults, CancelledError("The run was cancelled."))
