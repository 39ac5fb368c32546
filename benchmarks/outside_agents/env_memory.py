"""Memory over 10,000 episodes through `Env`: after the last, against after the first thousand.

Most episodes run or submit one short query of their own on alien, and are then left. Every
20th is the whole episode of `env_episode`, and every 500th passes a phase with a write of its own,
which needs copies of the database. Nothing is stored.
"""

import gc
import time
from typing import NamedTuple

import psutil

from benchmarks.outside_agents.env_episode import TASK, play, scripts
from birdplay import Env, Workspace

TARGET = 1.1
_EPISODES, _WARM_UP = 10_000, 1_000
_WHOLE_EVERY, _WRITE_EVERY = 20, 500
_MIB = 2**20


class Use(NamedTuple):
    process: float
    server: float
    """What PostgreSQL's processes do not share, in MiB like the first."""
    copies: int


def measure(workspace: Workspace) -> bool:
    whole, uses = scripts(workspace.dataset("alien").task(TASK)), []
    write = workspace.dataset("alien").task("M_1").phase(1).gold[0]
    with Env("alien", home=workspace.home, store=False) as env:
        for number in range(1, _EPISODES + 1):
            if number % _WRITE_EVERY == 1:
                _short(
                    env, "M_1", ("submit_sql", f"-- {number}\n{write}"), ("execute_sql", "SELECT")
                )
            elif number % _WHOLE_EVERY == 0:
                play(env, TASK, next(whole))
            else:
                _short(env, TASK, (("execute_sql", "submit_sql")[number % 2], f"SELECT {number}"))
            if number in (_WARM_UP, _EPISODES):
                uses.append(_use(workspace))
    before, after = uses
    for name, unit, was, now in zip(Use._fields, (" MiB", " MiB", ""), before, after, strict=True):
        print(f"{name}: {was:.0f}{unit}, then {now:.0f}{unit}, {now / was:.2f} times as much")
    print(f"(target {TARGET:g} for each)")
    return all(now <= TARGET * was for was, now in zip(before, after, strict=True))


def _short(env: Env, task: str, *steps: tuple[str, str]) -> None:
    env.reset(options={"task": task})
    for tool, sql in steps:
        env.step({"tool": tool, "args": {"sql": sql}})


def _use(workspace: Workspace) -> Use:
    time.sleep(1)  # Copies are dropped in the background.
    gc.collect()
    cluster = workspace._runtime.sandboxes.cluster
    clients = cluster.query(
        "SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'"
    )
    server = sum(psutil.Process(pid).memory_full_info().uss for (pid,) in clients)
    own = psutil.Process().memory_info().rss
    return Use(own / _MIB, server / _MIB, len(cluster.databases()))
