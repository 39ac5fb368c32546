"""A T5 as a solver. It reads a question as it did in training, and decodes greedily."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from birdplay.errors import InputError, ModelError
from birdplay.llm.usage import Usage
from birdplay.settings import MAX_INPUT_TOKENS
from birdplay.solvers.problem import Problem
from birdplay.solvers.solver import Answer, Context, Solver
from birdplay.solvers.t5.batching import Batcher
from birdplay.solvers.t5.input_text import input_text
from birdplay.solvers.t5.locating import locate
from birdplay.solvers.t5.openmp import spin_briefly
from birdplay.solvers.t5.record import ModelRecord, record_in

if TYPE_CHECKING:
    from birdplay.solvers.t5.network import Written

_loading = threading.Lock()


@dataclass(frozen=True)
class T5Solver(Solver):
    name, label = "t5", "T5"
    model: str = ""

    def solve(self, problem: Problem, context: Context) -> Answer:
        try:
            with _loading:
                folder = locate(self.model, context.trained)
                batcher, record = _loaded(folder, (folder / "config.json").stat().st_mtime_ns)
        except InputError as error:  # It was there when it was seated.
            raise ModelError(str(error)) from None
        asked = getattr(context.options, "evidence", False)
        evidence = record.settings.evidence if record else asked
        text = input_text(problem, context.tables(), evidence=evidence)
        try:
            written, seconds = batcher.ask(text, context.call.cancel)
        except (RuntimeError, IndexError) as error:  # Such as a device that is out of memory.
            raise ModelError(f"The model {self.model} has failed: {error}") from None
        tokens = {"input_tokens": written.input_tokens, "output_tokens": written.output_tokens}
        context.call.meter.add(Usage(calls=1, seconds=seconds, **tokens))
        return Answer(written.sql or None, _remarks(written))


@lru_cache(maxsize=1)
def _loaded(folder: Path, _written_at: int) -> tuple[Batcher["Written"], ModelRecord | None]:
    spin_briefly()
    from birdplay.solvers.t5.network import Network

    return Batcher(Network.load(folder).on_best_device().write), record_in(folder)


def _remarks(written: "Written") -> str:
    said = {
        f"My input was cut at {MAX_INPUT_TOKENS:,} tokens.": written.input_was_cut,
        f"I was stopped after {written.output_tokens:,} tokens.": not written.ended,
    }
    return " ".join(remark for remark, holds in said.items() if holds)
