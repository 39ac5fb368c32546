"""Template databases: built from dumps on first need, and closed to every connection after."""

import contextlib
import hashlib
import logging
import math
import threading
import time
from collections.abc import Callable, Iterable
from typing import LiteralString

import psycopg
from filelock import FileLock
from psycopg import sql

from birdplay.db import collation, loader
from birdplay.db.cluster import Cluster
from birdplay.db.connection import Connection
from birdplay.db.disk import Quota
from birdplay.db.login import Login
from birdplay.errors import CancelledError, FileError, ServerError
from birdplay.settings import MAX_TEMP_FILE_BYTES
from birdplay.tasks.dataset import Database

_log = logging.getLogger(__name__)

Inspect = Callable[[Connection], object]
_GLANCE_SECONDS = 0.1


class Templates:
    """A template is named after its dumps' content and its zone, so datasets can share one."""

    def __init__(self, cluster: Cluster, load_timeout: float) -> None:
        self._cluster = cluster
        self._load_timeout = load_timeout

    def ensure(
        self,
        database: Database,
        cancel: threading.Event | None = None,
        inspect: Inspect | None = None,
    ) -> str:
        """If it has to be built, `inspect` sees it before it is closed, which saves a copy."""
        name = self._name(database)
        if name not in self._cluster.databases():
            with FileLock(self._cluster.folder / f"{name}.lock"):
                if name not in self._cluster.databases():
                    self._build(database, name, cancel or threading.Event(), inspect)
        return name

    def keep_only(self, digests: Iterable[str]) -> None:
        wanted = tuple(f"{self._stem(digest)}_" for digest in digests)
        for name in self._cluster.databases():
            if name.startswith(self._stem("")) and not name.startswith(wanted):
                self._cluster.drop_database(name)

    def collation(self, database: Database) -> str:
        query = "SELECT shobj_description(oid, 'pg_database') FROM pg_database WHERE datname = %s"
        return str(self._cluster.query(query, self.ensure(database))[0][0])

    def _stem(self, digest: str) -> str:
        return f"{self._cluster.prefix}template_{digest[:24]}"

    def _name(self, database: Database) -> str:
        """A time that a dump gives with no offset is another moment in each zone."""
        zone = hashlib.sha256(database.time_zone.encode()).hexdigest()[:8]
        return f"{self._stem(database.dumps_digest)}_{zone}"

    def _build(
        self, database: Database, name: str, cancel: threading.Event, inspect: Inspect | None
    ) -> None:
        """Load under a short-lived name, so that a template is either whole or absent."""
        _log.info("Loading the database %s.", database.name)
        cluster = self._cluster
        with contextlib.ExitStack() as cleanup:
            draft = self._create_empty()
            cluster.restrict(draft)
            cluster.hand_over_public_schema(draft)
            login = cluster.create_login(draft, database.time_zone, MAX_TEMP_FILE_BYTES)
            # A dump may be of any size for which there is room.
            quota = Quota(cluster.disk, math.inf, lambda: cluster.space_of(login), writable=False)
            cleanup.callback(cluster.drop_role, login.role)
            cleanup.callback(cluster.drop_database, draft)
            order = self._load(database, login, quota, cancel)
            with cluster.admin() as admin:
                comment = sql.SQL("COMMENT ON DATABASE {} IS {}")
                admin.execute(comment.format(sql.Identifier(draft), order))
            if inspect:
                with (
                    contextlib.closing(cluster.connect(login, quota)) as connection,
                    connection.watched(),
                ):
                    inspect(connection)
            cluster.freeze(draft)
            cluster.command("REVOKE CONNECT ON DATABASE {} FROM {}", draft, login.role)
            cluster.command("ALTER DATABASE {} RENAME TO {}", draft, name)

    def _load(self, database: Database, login: Login, quota: Quota, cancel: threading.Event) -> str:
        """Gives the name of the order in which the database sorts text."""
        loaded, deadline = threading.Event(), time.monotonic() + self._load_timeout
        faults: list[ServerError] = []

        def guard() -> None:
            while not loaded.wait(_GLANCE_SECONDS):
                try:
                    quota.glance()
                except ServerError as error:
                    faults.append(error)
                if faults or cancel.is_set() or time.monotonic() > deadline:
                    self._cluster.end_backends(login.role)

        quota.begin()
        (guarding := threading.Thread(target=guard, daemon=True)).start()
        try:
            with self._cluster.connect_plainly(login) as connection:
                order = collation.measure(connection)
                loader.load(
                    connection, database.dumps, lambda: self._cluster.add_extensions(cancel)
                )
                return order
        except psycopg.Error as error:
            if cancel.is_set():
                raise CancelledError from None
            if faults:
                raise faults[0] from None
            if time.monotonic() > deadline:
                problem = f"loading was stopped; BIRDPLAY_LOAD_TIMEOUT is {self._load_timeout:g} s."
                raise FileError(database.dumps[0].parent, problem) from None
            raise ServerError(f"PostgreSQL failed while loading {database.name}: {error}") from None
        finally:
            loaded.set()
            guarding.join()

    def _create_empty(self) -> str:
        name = self._cluster.new_name()
        create: LiteralString = "CREATE DATABASE {} TEMPLATE template0 ENCODING 'UTF8' "
        with self._cluster.admin() as admin:
            for locale in collation.LOCALES:
                with contextlib.suppress(
                    psycopg.ProgrammingError, psycopg.DataError, psycopg.NotSupportedError
                ):
                    admin.execute(sql.SQL(create + locale).format(sql.Identifier(name)))
                    return name
        self._cluster.command(create + "LOCALE 'C'", name)
        return name


def collation_warning(order: str) -> str | None:
    if collation.is_official(order):
        return None
    return (
        f"This server sorts text as {order}, and the official one as {collation.OFFICIAL}, so a "
        "failure that may rest on the order of text is reported as not decidable."
    )
