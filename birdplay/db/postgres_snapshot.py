"""A PostgreSQL database that never changes."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

from birdplay.db import archives
from birdplay.db.cluster import Cluster
from birdplay.db.connection import Connection
from birdplay.db.disk import Quota
from birdplay.db.login import Login
from birdplay.db.postgres_connection import PostgresConnection
from birdplay.db.result import Limits, Result
from birdplay.db.snapshot import MOST_IDLE_READERS, Copy, Later, Prelude, Snapshot
from birdplay.errors import ServerError
from birdplay.tasks.dataset import Dialect

_SHUNNED_METHODS = (
    ("seqscan", "hashagg", "hashjoin"),
    ("indexscan", "sort", "mergejoin", "nestloop"),
)


class PostgresCopy(Copy):
    def __init__(
        self, cluster: Cluster, original: str, size: int, time_zone: str, later: Later
    ) -> None:
        self._cluster = cluster
        self._later = later
        allowance, name = cluster.disk.allowance(size), cluster.copy_database(original, size)
        login = self._login = cluster.create_login(name, time_zone, allowance)
        self._quota = Quota(
            cluster.disk, allowance, lambda: cluster.space_of(login) - size, writable=True
        )

    def connect(self) -> Connection:
        return self._cluster.connect(self._login, self._quota)

    def frozen(self) -> Snapshot:
        self._cluster.freeze(self._login.database)
        return PostgresSnapshot(
            self._cluster, self._login.database, self._login.time_zone, self._later
        )

    def save(self, path: Path, seconds: float) -> None:
        with self._cluster.connect_plainly(self._login) as connection:
            archives.dump(connection, path, seconds)

    def restore(self, path: Path, seconds: float) -> None:
        with self._cluster.connect_plainly(self._login) as connection:
            archives.restore(connection, path, seconds)

    def drop(self) -> None:
        self._cluster.drop_database(self._login.database)
        self._cluster.drop_role(self._login.role)


class PostgresSnapshot(Snapshot):
    """Every connection has a role of its own, since those of one role can read each other's SQL
    in `pg_stat_activity` and end each other.
    """

    dialect = Dialect.POSTGRES
    temporary_tables = "SELECT FROM pg_class WHERE relnamespace = pg_my_temp_schema()"
    _needs_a_clone = frozenset({"25006", "25001", "42501"})

    def __init__(
        self,
        cluster: Cluster,
        database: str,
        time_zone: str,
        later: Later,
        prelude: Prelude | None = None,
    ) -> None:
        super().__init__(later, prelude)
        self.database = database
        self._time_zone = time_zone
        self._cluster = cluster
        self._lock = threading.Lock()
        self._shared: str | None = None
        self._readers: list[tuple[Login, PostgresConnection]] = []
        self._reader_roles: set[str] = set()

    @cached_property
    def _size(self) -> int:
        return self._cluster.size(self.database)

    def new_copy(self) -> Copy:
        return PostgresCopy(self._cluster, self.database, self._size, self._time_zone, self._later)

    def with_prelude(self, prelude: Prelude) -> Snapshot:
        return PostgresSnapshot(self._cluster, self.database, self._time_zone, self._later, prelude)

    def disconnect(self) -> None:
        while self._readers:
            self._readers.pop()[1].close()

    def close(self) -> None:
        self.disconnect()
        if self._shared:
            self._cluster.drop_database(self._shared)
        for role in self._reader_roles:
            self._cluster.drop_role(role)

    def _read(self, statements: Sequence[str], limits: Limits) -> Result:
        with self._reader(limits) as reader:
            return reader.read(statements, limits)

    def _read_replanned(self, statements: Sequence[str], limits: Limits) -> Iterator[Result]:
        for methods in _SHUNNED_METHODS:
            settings = [f"SET LOCAL enable_{method} = off" for method in methods]
            yield self._read([*settings, *statements], limits)

    @contextlib.contextmanager
    def _reader(self, limits: Limits) -> Iterator[PostgresConnection]:
        login, connection = self._take_reader(limits)
        try:
            with connection.watched():
                yield connection
        finally:
            with self._lock:
                if kept := not connection.closed and len(self._readers) < MOST_IDLE_READERS:
                    self._readers.append((login, connection))
            if not kept:
                connection.close()
                self._later(partial(self._drop_reader, login))

    def _take_reader(self, limits: Limits) -> tuple[Login, PostgresConnection]:
        # Two grants on one database at once would collide, so they all happen under the lock.
        with self._lock:
            while self._readers:
                login, connection = self._readers.pop()
                # That also shows whether it was lost while it lay idle.
                if not connection.begin_reading(limits, Limits(seconds=5)).error:
                    return login, connection
                connection.close()
            cluster, size = self._cluster, self._size
            allowance = cluster.disk.allowance(size)
            self._shared = self._shared or cluster.copy_database(self.database, size)
            login = cluster.create_login(self._shared, self._time_zone, allowance)
            self._reader_roles.add(login.role)
        quota = Quota(
            cluster.disk, allowance, lambda: cluster.temporary_space_of(login), writable=False
        )
        return login, cluster.connect(login, quota)

    def _drop_reader(self, login: Login) -> None:
        with self._lock, contextlib.suppress(ServerError):
            self._cluster.command(
                "REVOKE CONNECT ON DATABASE {} FROM {}", login.database, login.role
            )
            self._cluster.drop_role(login.role)
            self._reader_roles.discard(login.role)
