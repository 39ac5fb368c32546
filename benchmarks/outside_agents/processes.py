"""How much faster two worker processes play a run than one.

The work is alien's tasks in many trials, played by the scripted agent and user under
`scheduler="local"`. The target is for the pace once the workers have warmed up, since start-up
is paid once however long a run is. The ratio of the whole runs is printed beside it.
"""

import time
from typing import NamedTuple

from birdplay import Workspace

_TARGET = 1.6
_TRIALS = 100
_WARM_UP = 12


class _Timing(NamedTuple):
    pace: float
    """Attempts a second, after the first few."""
    seconds: float
    """Of the whole run, with starting Dask and PostgreSQL, loading alien and clearing up."""
    rewards: list[float]


def measure(workspace: Workspace) -> bool:
    threads = _timed(workspace, "2 threads", None, 2)
    one = _timed(workspace, "1 process", "local", 1)
    two = _timed(workspace, "2 processes", "local", 2)
    assert threads.rewards == one.rewards == two.rewards
    ratio = two.pace / one.pace
    print(f"Two processes give {ratio:.2f} times one (target: at least {_TARGET}).")
    print(f"With start-up and clearing up, they give {one.seconds / two.seconds:.2f} times.")
    return ratio >= _TARGET


def _timed(workspace: Workspace, label: str, scheduler: str | None, workers: int) -> _Timing:
    start, ends = time.perf_counter(), []
    run = workspace.run(
        "alien",
        agent="scripted",
        trials=_TRIALS,
        scheduler=scheduler,
        workers=workers,
        on_progress=lambda *_: ends.append(time.perf_counter()),
    )
    seconds, warm = time.perf_counter() - start, ends[_WARM_UP:]
    pace = (len(warm) - 1) / (warm[-1] - warm[0])
    print(
        f"{label:<12} {pace:6.1f} attempts a second; {len(ends)} in {seconds:.1f} s, "
        f"the first after {ends[0] - start:.1f} s",
        flush=True,
    )
    return _Timing(pace, seconds, [each.reward for each in run.results])
