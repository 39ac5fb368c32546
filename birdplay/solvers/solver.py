"""What every solver does: write the SQL for one problem, with nobody to ask."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from birdplay.llm.client import CallContext, ModelClient
from birdplay.llm.reasoning import Reasoning
from birdplay.llm.usage import Usage
from birdplay.session.trace import Trace
from birdplay.solvers.options import Options
from birdplay.solvers.problem import Problem
from birdplay.tasks.dataset import Database
from birdplay.tasks.task import Task

if TYPE_CHECKING:
    from birdplay.db.catalog import Table


@dataclass(frozen=True)
class Context:
    """What an agent or a solver works with, for one move or one single turn."""

    call: CallContext
    options: Any
    """An instance of its own `options` model."""
    seed: int
    database: Database
    """Without its knowledge and meanings, unless the agent `needs_gold`."""
    tables: Callable[[], Sequence["Table"]]
    """The catalogue of that database, before any task has changed it."""
    client: Callable[[], ModelClient]
    """The agent's model. A `ModelError` if it is not set up."""
    answer_key: Callable[[], Task]
    """An `InputError` unless the agent `needs_gold`."""
    reasonings: Callable[[], Mapping[int, Reasoning]] = field(default=dict, kw_only=True)
    """What came with a model's earlier tool calls, by their positions. No view holds it."""
    trained: Path = field(kw_only=True)
    """The folder of the models that birdplay has fine-tuned."""


@dataclass(frozen=True)
class Answer:
    sql: str | tuple[str, ...] | None
    """One text or several, or None if it found none."""
    thought: str = ""
    trace: Trace | None = None
    usage: Usage | None = None
    """The total usage of a solver that was resumed, and so made calls before this context's."""
    candidates: Sequence[Sequence[str]] | None = None
    """If it ran several queries: those that run, grouped by their result, the best group first."""

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.sql,) if isinstance(self.sql, str) else self.sql or ()


class Solver(Protocol):
    """Inherit from it to get the defaults."""

    name: str
    """As an agent, it is `name:MODEL`."""
    label: str
    """Its name in a picker, after the words "A model, with"."""
    options: type[Options] = Options
    needs_model: bool = True
    """If not, it also plays as `name:scripted` and `name:oracle`."""
    only_reads: bool = False
    """If so, it is given no task that changes the database."""
    has_candidates: bool = False
    """It may write several queries. In a session, the user is asked where those disagree."""
    temperature: float | None = None
    """Its sampling temperature, if it overrides the model's own."""

    def solve(self, problem: Problem, context: Context) -> Answer:
        """Safe for many threads. It lets a `ModelError`, a `SetupError` or a cancel through."""
