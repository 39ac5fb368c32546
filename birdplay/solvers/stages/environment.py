"""The database that a pipeline queries, and what is known of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from birdplay.db.catalog import Table
from birdplay.db.result import Limits, Result
from birdplay.db.snapshot import Snapshot
from birdplay.errors import CancelledError
from birdplay.metrics.scores import Embedder

if TYPE_CHECKING:
    from birdplay.solvers.stages.value_index import ValueIndex

_Fact = TypeVar("_Fact")


@dataclass(frozen=True)
class Environment:
    snapshot: Snapshot
    limits: Limits
    tables: Sequence[Table]
    index: Callable[[], "ValueIndex"]
    embedder: Callable[[], Embedder | None]
    """None for a script, or if no model for embeddings is set up."""
    is_spider: bool
    facts: dict[object, Any]
    """It is shared by all the questions on this state of the database."""

    def query(self, sql: str) -> Result:
        result = self.snapshot.query(sql, self.limits)
        if self.limits.cancel and self.limits.cancel.is_set():
            raise CancelledError
        return result

    def once(self, read: Callable[["Environment"], _Fact]) -> _Fact:
        """What `read` finds in the database, such as its sample rows, kept for later questions."""
        if read not in self.facts:
            self.facts[read] = read(self)
        found: _Fact = self.facts[read]
        return found
