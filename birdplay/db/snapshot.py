"""A state of a database that never changes, and the two ways to run SQL on it."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from birdplay.db import lexer
from birdplay.db.connection import Connection
from birdplay.db.result import Limits, Result
from birdplay.tasks.dataset import Dialect

MOST_IDLE_READERS = 2
ONLY_A_QUERY = "Only one statement, which reads and changes nothing, is allowed here."

Later = Callable[[Callable[[], None]], object]
"""Runs clean-up off the path of whoever waits for a result."""
Prelude = Callable[[Connection], object]


class Copy(ABC):
    """A database that may be changed, and that nobody else can reach."""

    @abstractmethod
    def connect(self) -> Connection: ...

    @abstractmethod
    def frozen(self) -> "Snapshot":
        """Its present state. Every connection to it must have been closed."""

    @abstractmethod
    def save(self, path: Path, seconds: float) -> None:
        """Write it to a file. No transaction may be open. Raises `ServerError` or `OSError`."""

    @abstractmethod
    def restore(self, path: Path, seconds: float) -> None:
        """Become what `save` wrote. Nothing may be connected."""

    @abstractmethod
    def drop(self) -> None: ...

    @contextlib.contextmanager
    def connected(self) -> Iterator[Connection]:
        with contextlib.closing(self.connect()) as connection, connection.watched():
            yield connection


class Snapshot(ABC):
    """Reads run on one shared copy. Anything else runs on a clone that lasts for that run."""

    dialect: Dialect
    temporary_tables: str
    """A query that has a row if the connection has made any."""
    failed_step: str | None = None
    """Why a step that led to this state failed, where that step was not required."""
    _needs_a_clone: frozenset[str]
    """The engine's ways to say that SQL needs more than to read."""

    def __init__(self, later: Later, prelude: Prelude | None) -> None:
        """A `prelude` is part of the state: it runs first, in a clone, for reads as well."""
        self._later = later
        self._prelude = prelude

    @abstractmethod
    def new_copy(self) -> Copy: ...

    @abstractmethod
    def with_prelude(self, prelude: Prelude) -> "Snapshot": ...

    @abstractmethod
    def disconnect(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _read(self, statements: Sequence[str], limits: Limits) -> Result: ...

    @abstractmethod
    def _read_replanned(self, statements: Sequence[str], limits: Limits) -> Iterator[Result]: ...

    def replanned(self, texts: Sequence[str], limits: Limits) -> Iterator[Result]:
        """A query's results under plans that the engine would not choose. Nothing for a write."""
        if not self._prelude and (statements := self._as_reads(texts)):
            yield from self._read_replanned(statements, limits)

    def run(self, texts: Sequence[str], limits: Limits) -> Result:
        """Run the texts in order and discard their effects. SQL that fails does not raise."""
        spent = 0.0
        if not self._prelude and (statements := self._as_reads(texts)):
            result = self._read(statements, limits)
            if result.sqlstate not in self._needs_a_clone:
                return result
            spent = result.seconds
        with self.clone() as clone:
            return clone.run(texts, limits, spent)

    def query(self, text: str, limits: Limits) -> Result:
        """Run one statement that only reads. Anything else gives an error."""
        statements = self._as_reads([text]) or []
        if len(statements) != 1:
            found = lexer.split(text, self.dialect)
            word = next((e.tokens[0] for e in found if e.tokens and not e.may_be_read), "")
            begins = f" No query begins with “{word[:30]}”." * word.isalpha()
            return Result(error=ONLY_A_QUERY + begins)
        # After a prelude, even a read needs a clone, and whatever it does is discarded with that.
        return self.run([text], limits) if self._prelude else self._read(statements, limits)

    @contextlib.contextmanager
    def clone(self) -> Iterator[Connection]:
        copy = self.new_copy()
        try:
            with copy.connected() as connection:
                if self._prelude:
                    self._prelude(connection)
                yield connection
        finally:
            self._later(copy.drop)

    def _as_reads(self, texts: Sequence[str]) -> list[str] | None:
        """The texts' statements if each looks like a query, padded to keep their line numbers."""
        reads = []
        for text in texts:
            statements = lexer.split(text, self.dialect)
            if not statements or "\0" in text or not all(each.may_be_read for each in statements):
                return None
            reads += ["\n" * text.count("\n", 0, each.start) + each.text for each in statements]
        return reads
