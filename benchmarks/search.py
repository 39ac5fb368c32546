"""A search of 24 rollouts against a model with a fixed latency: concurrent, and a reply at a time.

The server's reply depends only on the prompt and the seed, as a seeded model's does.
"""

import argparse
import asyncio
import json
import random
import tempfile
import time
from statistics import median

from benchmarks import slow_model
from birdplay import Workspace
from birdplay.llm import transport
from birdplay.settings import DEFAULT_CALLS_AT_ONCE
from birdplay.solvers.alpha_sql.tree import Tree

_REPEATS = 3


def reply(prompt: str, seed: int) -> str:
    """Nearly every note, selection and query differs from the others, as at a high temperature."""
    dice = random.Random(f"{seed}/{prompt}")
    if "JSON list" in prompt:
        return '["coffee", "paid"]'
    if "JSON object" in prompt:
        columns = dice.sample(["item_name", "category", "price", "unit_cost"], 2)
        return json.dumps({"menu_items": columns, dice.choice(["orders", "order_lines"]): []})
    words = " ".join(f"word{dice.randrange(1000)}" for _ in range(60))
    if "<sql>" not in prompt:
        return words
    return (
        f"{words}\n<sql>SELECT item_name, sum(quantity) AS n{dice.randrange(20)} FROM menu_items "
        f"JOIN order_lines USING (item_id) GROUP BY 1 ORDER BY 2 DESC LIMIT {dice.choice('335')}"
        "</sql>"
    )


def _clocks() -> tuple[float, float, float]:
    """The wall, the process's CPU, and the part of that which the `openai` package used."""

    async def used() -> float:
        return time.thread_time()

    in_http = asyncio.run_coroutine_threadsafe(used(), transport._loop()).result()
    return time.perf_counter(), time.process_time(), in_http


def _timed(workspace: Workspace, seed: int, at_once: int) -> tuple[Tree, list[float]]:
    before = _clocks()
    tree = workspace.search("demo", "cafe_1", model="model:fixed", seed=seed, at_once=at_once)
    return tree, [now - then for now, then in zip(_clocks(), before, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latency", type=float, default=0.1, help="seconds for each request")
    slow_model.start(reply, parser.parse_args().latency)
    with tempfile.TemporaryDirectory() as home, Workspace(home) as workspace:
        # This starts the server, loads the libraries and indexes the values.
        workspace.search("demo", "cafe_1", model="model:fixed", rollouts=1)
        measured = []
        for seed in range(_REPEATS):
            tree, (seconds, used, in_http) = _timed(workspace, seed, DEFAULT_CALLS_AT_ONCE)
            serial, (slow, *_) = _timed(workspace, seed, 1)
            grown = {"nodes", "rollouts", "trials", "calls", "passages"}
            if tree.model_dump(include=grown) != serial.model_dump(include=grown):
                raise SystemExit(f"The two trees of seed {seed} differ.")
            measured.append((slow / seconds, used, in_http))
            print(
                f"Seed {seed}: the same {len(tree.nodes)} nodes. {tree.usage.calls} requests in "
                f"{seconds:.1f} s with {used:.2f} s of CPU; {serial.usage.calls} in {slow:.1f} s"
            )
    ratio, used, in_http = map(median, zip(*measured, strict=True))
    print(f"Medians: {ratio:.1f} times as fast; {used:.2f} s of CPU, {in_http:.2f} s of it in HTTP")


if __name__ == "__main__":
    main()
