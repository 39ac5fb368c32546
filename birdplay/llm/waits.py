"""Let people know that work is waiting for a model server, and has not hung."""

import logging
import math
import threading
import time
from weakref import WeakKeyDictionary

_log = logging.getLogger(__name__)
_NOTICEABLE_SECONDS = 3
_SECONDS_BETWEEN_WARNINGS = 20
_lock = threading.Lock()
_waits: WeakKeyDictionary[threading.Event, tuple[str, float]] = WeakKeyDictionary()
"""Why and until when. All the threads of a piece of work share the event that cancels it."""
_warned: WeakKeyDictionary[threading.Event, float] = WeakKeyDictionary()


def announce(cancel: threading.Event, seconds: float, *, rate_limited: bool) -> None:
    if not rate_limited and seconds < _NOTICEABLE_SECONDS:
        return
    why, now = "is limiting requests" if rate_limited else "is busy", time.monotonic()
    with _lock:
        if now + seconds > _waits.get(cancel, ("", now))[1]:
            _waits[cancel] = why, now + seconds
        if now - _warned.get(cancel, -math.inf) >= _SECONDS_BETWEEN_WARNINGS:
            _warned[cancel] = now
            _log.warning(_sentence(why, seconds))


def notice(cancel: threading.Event) -> str:
    """What the work that `cancel` stops is waiting for, or a blank. It names no address."""
    why, until = _waits.get(cancel, ("", -math.inf))
    left = until - time.monotonic()
    return _sentence(why, left) if left > 0 else ""


def _sentence(why: str, seconds: float) -> str:
    return f"The model server {why}. Waiting {math.ceil(seconds)} s before trying again."
