"""How much faster two worker processes play a run than one.

The target is for searches, whose work is Python's own, as that of an agent that computes is.
Sessions are printed too: PostgreSQL does much of their work, and can use a second core already.
Each is the demo's cafe tasks in several trials. The pace is taken after the first third, since
start-up is paid once however long a run is. The ratio of the whole runs is printed beside it.
"""

import time
from typing import Any, NamedTuple

from birdplay import Workspace

_TARGET = 1.6
_SEARCHES = {"agent": "search:scripted", "mode": "single", "categories": ["Query"], "trials": 24}
_SESSIONS = {"agent": "scripted", "trials": 15}


class _Timing(NamedTuple):
    pace: float
    """Attempts a second, after the first third, by when every worker has warmed up."""
    seconds: float
    """Of the whole run, with starting Dask and PostgreSQL, loading the database and clearing up."""
    rewards: list[float]


def measure(workspace: Workspace) -> bool:
    ratio = _ratio(workspace, "Searches", _SEARCHES)
    _ratio(workspace, "Sessions", _SESSIONS)
    print(f"The target for searches is at least {_TARGET}, without start-up.")
    return ratio >= _TARGET


def _ratio(workspace: Workspace, label: str, terms: dict[str, Any]) -> float:
    print(label)
    threads = _timed(workspace, "2 threads", terms | {"workers": 2})
    one = _timed(workspace, "1 process", terms | {"workers": 1, "scheduler": "local"})
    two = _timed(workspace, "2 processes", terms | {"workers": 2, "scheduler": "local"})
    assert threads.rewards == one.rewards == two.rewards
    ratio, whole = two.pace / one.pace, one.seconds / two.seconds
    print(f"  Two processes give {ratio:.2f} times one, or {whole:.2f} with start-up.")
    return ratio


def _timed(workspace: Workspace, label: str, terms: dict[str, Any]) -> _Timing:
    start, ends = time.perf_counter(), []
    run = workspace.run(
        "demo", databases=["cafe"], on_progress=lambda *_: ends.append(time.perf_counter()), **terms
    )
    seconds, warm = time.perf_counter() - start, ends[len(ends) // 3 :]
    pace = (len(warm) - 1) / (warm[-1] - warm[0])
    print(
        f"  {label:<12} {pace:5.1f} attempts a second; {len(ends)} in {seconds:.1f} s, "
        f"the first after {ends[0] - start:.1f} s",
        flush=True,
    )
    return _Timing(pace, seconds, [each.reward for each in run.results])
