"""Each pipeline against a model with a fixed delay, beside its longest chain of calls.

The server gives the replies that a script gave for the same seeds. The question is the vague one,
on which candidates differ, and of several trials the one with the most calls is timed.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks import slow_model
from birdplay import Workspace
from birdplay.solvers.options import schemas
from birdplay.solvers.registry import SOLVERS
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.solvers.stages.trace import Call, PipelineTrace

_TARGET = 1.2
_TASK = "cafe_1"
_TRIALS = 4


def _configurations() -> Iterator[tuple[str, dict[str, Any]]]:
    """Every pipeline, with each value of an option that is a choice."""
    for name, solver in SOLVERS.items():
        if isinstance(solver, Pipeline):
            own = schemas(solver.options).items()
            each = [{option: value} for option, schema in own for value in schema.get("enum", ())]
            yield from ((name, options) for options in each or [{}])


def _played(workspace: Workspace, agent: str, seed: int, options: dict[str, Any]) -> PipelineTrace:
    planned = workspace.traces.plan("demo", _TASK, agent, vague=True, seed=seed, **options)
    return workspace.traces.play(planned.id)


def _calls(trace: PipelineTrace) -> list[Call]:
    return [call for stage in trace.stages for call in stage.calls]


def _replayed(replies: dict[tuple[str, int], str], prompt: str, seed: int) -> str:
    return replies.get((prompt, seed), "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay", type=float, default=3, help="seconds for each request")
    delay = parser.parse_args().delay
    with tempfile.TemporaryDirectory() as home, Workspace(home) as workspace:
        scripted = [
            max(
                (_played(workspace, f"{name}:scripted", seed, options) for seed in range(_TRIALS)),
                key=lambda trace: len(_calls(trace)),
            )
            for name, options in _configurations()
        ]
        replies = {(e.prompt_of(c), c.seed): c.reply for e in scripted for c in _calls(e)}
        slow_model.start(partial(_replayed, replies), delay)
        _played(workspace, "din:fixed", 0, {"max_calls": 1})  # This loads the client's library.
        slowest = 0.0
        for script, (name, options) in zip(scripted, _configurations(), strict=True):
            started, cpu = time.perf_counter(), time.process_time()
            trace = _played(workspace, f"{name}:fixed", script.seed, options)
            seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
            if (trace.sql, trace.usage.calls) != (script.sql, len(_calls(script))):
                raise SystemExit(f"{name} did not go as it did with its script.")
            slowest = max(slowest, ratio := seconds / (trace.longest_chain * delay))
            print(
                f"{' '.join([name, *options.values()]):24} {trace.usage.calls:4} calls, "
                f"{trace.longest_chain:2} in its longest chain: {seconds:5.1f} s, "
                f"{ratio:.2f} times the chain, with {cpu:.2f} s of CPU"
            )
    print(f"The highest ratio is {slowest:.2f}, and the target is {_TARGET}.")


if __name__ == "__main__":
    main()
