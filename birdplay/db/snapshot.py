"""A state of a database that never changes, and the two ways to run SQL on it."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from birdplay.db import lexer
from birdplay.db.cluster import Cluster, Login
from birdplay.db.connection import Connection
from birdplay.db.result import Limits, Result
from birdplay.errors import ServerError

_MOST_IDLE_READERS = 2
# The server's ways to say that SQL needs more than a read-only transaction.
_NEEDS_A_CLONE = {"25006", "25001", "42501"}

Later = Callable[[Callable[[], None]], object]
"""Runs clean-up off the path of whoever waits for a result."""


class Snapshot:
    """Reads run on one shared copy. Anything else runs on a clone that lasts for that run.

    Every connection has a role of its own, since those of one role can read each other's SQL in
    `pg_stat_activity` and end each other.
    """

    def __init__(
        self,
        cluster: Cluster,
        database: str,
        later: Later,
        prelude: Callable[[Connection], None] | None = None,
    ) -> None:
        """A `prelude` is part of the state: it runs first, in a clone, for reads as well."""
        self._prelude = prelude
        self.database = database
        self._cluster = cluster
        self._later = later
        self._lock = threading.Lock()
        self._shared: str | None = None
        self._readers: list[tuple[Login, Connection]] = []
        self._reader_roles: set[str] = set()

    def run(self, texts: Sequence[str], limits: Limits) -> Result:
        """Run the texts in order and discard their effects. SQL that fails does not raise."""
        spent = 0.0
        if not self._prelude and (statements := _as_reads(texts)):
            with self._reader() as reader:
                result = reader.read(statements, limits)
            if result.sqlstate not in _NEEDS_A_CLONE:
                return result
            spent = result.seconds
        with self.clone() as clone:
            return clone.run(texts, limits, spent)

    @contextlib.contextmanager
    def clone(self) -> Iterator[Connection]:
        login = self.new_clone()
        try:
            with self.connected(login) as connection:
                if self._prelude:
                    self._prelude(connection)
                yield connection
        finally:
            self._later(partial(drop_clone, self._cluster, login))

    def new_clone(self) -> Login:
        return self._cluster.create_login(self._cluster.copy_database(self.database))

    @contextlib.contextmanager
    def connected(self, login: Login) -> Iterator[Connection]:
        with (
            contextlib.closing(self._cluster.connect(login)) as connection,
            self._cluster.outage_check(connection),
        ):
            yield connection

    def disconnect(self) -> None:
        while self._readers:
            self._readers.pop()[1].close()

    def close(self) -> None:
        self.disconnect()
        if self._shared:
            self._cluster.drop_database(self._shared)
        for role in self._reader_roles:
            self._cluster.drop_role(role)

    @contextlib.contextmanager
    def _reader(self) -> Iterator[Connection]:
        login, connection = self._take_reader()
        try:
            with self._cluster.outage_check(connection):
                yield connection
        finally:
            with self._lock:
                if not connection.closed and len(self._readers) < _MOST_IDLE_READERS:
                    self._readers.append((login, connection))
                else:
                    connection.close()
                    self._later(partial(self._drop_reader, login))

    def _take_reader(self) -> tuple[Login, Connection]:
        # Two grants on one database at once would collide, so they all happen under the lock.
        with self._lock:
            while self._readers:
                login, connection = self._readers.pop()
                if not connection.execute("SELECT", Limits(seconds=5)).error:
                    return login, connection
                connection.close()
            self._shared = self._shared or self._cluster.copy_database(self.database)
            login = self._cluster.create_login(self._shared)
            self._reader_roles.add(login.role)
        return login, self._cluster.connect(login)

    def _drop_reader(self, login: Login) -> None:
        with self._lock, contextlib.suppress(ServerError):
            self._cluster.command(
                "REVOKE CONNECT ON DATABASE {} FROM {}", login.database, login.role
            )
            self._cluster.drop_role(login.role)
            self._reader_roles.discard(login.role)


def drop_clone(cluster: Cluster, login: Login) -> None:
    cluster.drop_database(login.database)
    cluster.drop_role(login.role)


def _as_reads(texts: Sequence[str]) -> list[str] | None:
    """The texts' statements if each looks like a query, padded to keep their line numbers."""
    reads = []
    for text in texts:
        statements = lexer.split(text)
        if not statements or "\0" in text or not all(each.may_be_read for each in statements):
            return None
        reads += ["\n" * text.count("\n", 0, each.start) + each.text for each in statements]
    return reads
