"""Time the same steps through a door and in this process, beside the door's empty call."""

import statistics
import time
from collections.abc import Callable

from birdplay import Workspace
from birdplay.settings import MAX_PATIENCE

TARGET = 1.5
TASK, PATIENCE = "5", MAX_PATIENCE
_EPISODES, _ROUNDS = 8, 50
_STEPS = {
    "get_column_meaning": {"table_name": "signals", "column_name": "snrratio"},
    "execute_sql": {"sql": "SELECT ModType, count(*) FROM Signals GROUP BY 1"},
}
Act = Callable[[str, dict[str, str]], object]


def compare(
    workspace: Workspace, empty_call: Callable[[], object], start: Callable[[], Act]
) -> bool:
    """`start` begins a new episode of `TASK` at `PATIENCE`, and gives the way to act in it."""
    met = True
    for tool, args in _STEPS.items():
        rounds = []
        for _ in range(_EPISODES):
            seat, act = workspace.start_session("alien", TASK, patience=PATIENCE).agent, start()
            for _ in range(_ROUNDS):
                began = time.perf_counter()
                assert seat.act(tool, **args).accepted
                acted = time.perf_counter()
                empty_call()
                called = time.perf_counter()
                act(tool, args)
                rounds.append((acted - began, called - acted, time.perf_counter() - called))
        direct, empty, through = (1000 * statistics.median(e) for e in zip(*rounds, strict=True))
        ratio = (through - direct) / empty
        met &= ratio <= TARGET
        print(
            f"  {tool}: {direct:.2f} ms in this process and {through:.2f} ms through the door. "
            f"That adds {ratio:.2f} empty calls of {empty:.2f} ms (target {TARGET:g})"
        )
    return met
