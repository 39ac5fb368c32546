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
_waits: WeakKeyDictionary[threading.Event, tuple[float, bool]] = WeakKeyDictionary()
"""Until when, and whether for a rate limit. Work is known by the event that cancels it."""
_warned: WeakKeyDictionary[threading.Event, float] = WeakKeyDictionary()


def announce(cancel: threading.Event, seconds: float, *, rate_limited: bool) -> None:
    if not rate_limited and seconds < _NOTICEABLE_SECONDS:
        return
    now = time.monotonic()
    with _lock:
        if seconds > left(cancel)[0]:
            _waits[cancel] = now + seconds, rate_limited
        if now - _warned.get(cancel, -math.inf) >= _SECONDS_BETWEEN_WARNINGS:
            _warned[cancel] = now
            _log.warning(_sentence(seconds, rate_limited))


def left(cancel: threading.Event) -> tuple[float, bool]:
    """The seconds that the work still waits, and whether that is for a rate limit."""
    until, rate_limited = _waits.get(cancel, (-math.inf, False))
    return max(0, until - time.monotonic()), rate_limited


def notice(cancel: threading.Event) -> str:
    """What the work that `cancel` stops is waiting for, or a blank. It names no address."""
    seconds, rate_limited = left(cancel)
    return _sentence(seconds, rate_limited) if seconds else ""


def _sentence(seconds: float, rate_limited: bool) -> str:
    why = "is limiting requests" if rate_limited else "is busy"
    return f"The model server {why}. Waiting {math.ceil(seconds)} s before trying again."
