"""Watch for changes on behalf of every open tab, so that an idle tab costs the app no reruns.

A tab is woken by shortening the timer of one of its fragments. Its browser then asks for the rerun
itself, with the values that its widgets hold. Streamlit has no public way to send that message.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner_utils.script_run_context import ThreadState, get_script_run_ctx

_AWAKE_SECONDS = 0.2
_ROUND_SECONDS = 0.25


@dataclass
class _Watch:
    changed: Callable[[], bool]
    every: float
    due: float
    woken: bool = False


_watches: dict[tuple[str, str], _Watch] = {}
"""By tab and fragment."""
_lock = threading.Lock()


def wake_when(changed: Callable[[], bool], every: float, timer: float) -> None:
    """Call it in a fragment, with its usual `timer`. Another thread calls `changed`."""
    context, fragment = get_script_run_ctx(), ThreadState.get().fragment_id
    assert context and fragment
    if fragment in (context.fragment_ids_this_run or ()):
        context.enqueue(_timer(fragment, timer))
    with _lock:
        _watches[context.session_id, fragment] = _Watch(changed, every, time.monotonic() + every)
        if not _watcher.ident:
            _watcher.start()


def _watch_all() -> None:
    while True:
        time.sleep(_ROUND_SECONDS)
        with _lock:
            due = [each for each in _watches.items() if each[1].due <= time.monotonic()]
        for place, watch in due:
            watch.due += watch.every
            if not _look(*place, watch):
                with _lock:
                    if _watches[place] is watch:
                        del _watches[place]


def _look(tab: str, fragment: str, watch: _Watch) -> bool:
    """False once the tab has gone, or has drawn another page."""
    session = Runtime.instance().get_app_session(tab)
    if not session:
        return False

    def send(message: ForwardMsg) -> None:
        session._call_soon_on_event_loop(lambda: session._enqueue_forward_msg(message))

    if not session.has_fragment(fragment):
        if watch.woken:  # The short timer may have arrived after its page had been replaced.
            (stop := ForwardMsg()).stop_auto_rerun.fragment_ids.append(fragment)
            send(stop)
        return False
    try:
        stale = watch.changed()
    except Exception:
        stale = True  # The page will meet the error too, and knows how to show it.
    if stale:
        watch.woken = True
        send(_timer(fragment, _AWAKE_SECONDS))
    return True


def _timer(fragment: str, seconds: float) -> ForwardMsg:
    message = ForwardMsg()
    message.auto_rerun.fragment_id, message.auto_rerun.interval = fragment, seconds
    return message


_watcher = threading.Thread(target=_watch_all, name="watcher", daemon=True)
