"""The administrator's side of a server: make and drop our own databases and roles.

Every name begins with a prefix that is unique to the home, and nothing else is ever touched.
The names of short-lived objects also carry their process's token, so that any process can tell
what a crashed one left behind.
"""

import contextlib
import hashlib
import itertools
import logging
import re
import secrets
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, LiteralString

import psycopg
from psycopg import errors, sql
from psycopg.conninfo import conninfo_to_dict

from birdplay.db import libpq
from birdplay.db.contrib import Contrib
from birdplay.db.disk import Disk, Quota
from birdplay.db.embedded import EmbeddedServer
from birdplay.db.leases import Leases
from birdplay.db.login import Login
from birdplay.db.postgres_connection import PostgresConnection
from birdplay.db.sqlite import space
from birdplay.errors import FREE_SOME_SPACE, InputError, ServerError
from birdplay.settings import Settings

_log = logging.getLogger(__name__)

_OLDEST_SERVER = 14
_MOST_IDLE_CONNECTIONS = 4
_ALL_COPIES = "SELECT sum(pg_database_size(oid)) FROM pg_database WHERE datname ~ %s"
_SIZE_AND_ANY_FILES = "SELECT coalesce(pg_database_size(%s), 0), EXISTS (SELECT pg_ls_tmpdir())"
_TEMPORARY_FILES = """
SELECT sum(size) FROM pg_ls_tmpdir() JOIN pg_stat_activity ON name ~ ('^pgsql_tmp' || pid || '[.]')
WHERE usename ~ %s
"""


class Cluster:
    def __init__(self, settings: Settings) -> None:
        self.folder = settings.home / "postgres" / ("external" if settings.postgres else "embedded")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._files = self.folder / "sqlite"
        self._leases = Leases(self.folder)
        contrib = Contrib(self.folder, settings.conda_forge)
        self._embedded = None if settings.postgres else EmbeddedServer(self._leases, contrib)
        self._external = _checked(settings.postgres.get_secret_value()) if settings.postgres else ""
        self._conninfo = ""
        self._idle: list[psycopg.Connection] = []
        self._epoch = 0
        self._counter = itertools.count(1)
        self.prefix = f"birdplay_{self._home_id()}_"
        self._owner = f"{self.prefix}owner"
        self.disk = Disk(settings, self._disk_used, self._disk_free)
        self._token = self._leases.take()
        try:
            with self.admin() as admin:
                self.version = admin.info.parameter_status("server_version") or ""
                self._superuser = admin.info.parameter_status("is_superuser") == "on"
        except BaseException:
            self._leave()
            raise

    def close(self) -> None:
        # What cannot be dropped now is swept by the next process.
        with contextlib.suppress(ServerError):
            if self.folder.is_dir():
                self.sweep(leaving=True)
        self._leave()

    def _leave(self) -> None:
        while self._idle:
            self._idle.pop().close()
        self._leases.release(self._token)
        if self._embedded and self.folder.is_dir():
            self._embedded.stop_if_unused()

    @contextlib.contextmanager
    def admin(self) -> Iterator[psycopg.Connection]:
        """Lend a working connection. A fault of the server comes out as `ServerError`."""
        connection = None
        try:
            connection = self._idle_admin() or self._new_admin()
            yield connection
        except psycopg.Error as error:
            advice = FREE_SOME_SPACE if isinstance(error, errors.DiskFull) else "Try again"
            raise ServerError(f"PostgreSQL could not do its work: {error}. {advice}.") from error
        finally:
            if connection and not connection.closed and len(self._idle) < _MOST_IDLE_CONNECTIONS:
                self._idle.append(connection)
            elif connection:
                connection.close()

    def command(self, template: LiteralString, *names: str) -> None:
        """Run SQL of our own, with each name quoted into a `{}`."""
        with self.admin() as admin:
            admin.execute(sql.SQL(template).format(*map(sql.Identifier, names)))

    def query(self, text: LiteralString, *values: Any) -> Sequence[tuple[Any, ...]]:
        with self.admin() as admin:
            return admin.execute(text, values).fetchall()

    def epoch(self) -> int:
        """A number that grows whenever the server turns out to have been away."""
        with self.admin():
            return self._epoch

    def distrust(self) -> None:
        """Begin a new epoch, as if the server had been away."""
        self._epoch += 1

    @contextlib.contextmanager
    def _outage_check(self, connection: PostgresConnection) -> Iterator[None]:
        """SQL can end its own connection. If ours went too, the SQL is not to blame."""
        before = self._epoch
        yield
        if connection.lost or (connection.closed and self.epoch() != before):
            raise ServerError("PostgreSQL stopped while the SQL ran. Try again.")

    def add_extensions(self, cancel: threading.Event) -> None:
        """Another server has those that its administrator gave it."""
        if self._embedded:
            self._embedded.add_extensions(cancel)

    def new_name(self) -> str:
        return f"{self.prefix}{self._token}_{next(self._counter)}"

    def new_file(self) -> Path:
        """A place for a copy of a SQLite database. It is swept like the server's own."""
        self._files.mkdir(parents=True, exist_ok=True)
        return self._files / self.new_name()

    def copy_database(self, source: str, size: int) -> str:
        self.disk.admit(size)
        name = self.new_name()
        # Copying files is twice as fast, but its checkpoints would burden a server of others.
        strategy: LiteralString = " STRATEGY FILE_COPY" if self._embedded else ""
        self.command("CREATE DATABASE {} TEMPLATE {}" + strategy, name, source)
        self.restrict(name)
        return name

    def size(self, database: str) -> int:
        return self._bytes("SELECT pg_database_size(%s)", database)

    def space_of(self, login: Login) -> int:
        """What its database and its temporary files take."""
        if not self._superuser:
            return self.size(login.database)
        # It is asked after every statement, and finding whose the files are is most of the work.
        ((size, any_files),) = self.query(_SIZE_AND_ANY_FILES, login.database)
        return int(size) + (self.temporary_space_of(login) if any_files else 0)

    def temporary_space_of(self, login: Login) -> int:
        return self._temporary_size(f"^{login.role}$")

    def _temporary_size(self, roles: str) -> int:
        """Of the roles that match a pattern. Only a superuser can see such files."""
        return self._bytes(_TEMPORARY_FILES, roles) if self._superuser else 0

    def _disk_used(self) -> int:
        short_lived = f"^{self.prefix}[0-9a-f]{{8}}_"
        return (
            self._bytes(_ALL_COPIES, short_lived)
            + self._temporary_size(short_lived)
            + (self._bytes("SELECT sum(size) FROM pg_ls_waldir()") if self._embedded else 0)
            + space.taken_by(self._files.glob("*"))
        )

    def _disk_free(self) -> int:
        folders = filter(None, [self.folder, self._embedded.data if self._embedded else None])
        return min(shutil.disk_usage(folder).free for folder in folders)

    def _bytes(self, query: LiteralString, *values: str) -> int:
        with self.admin() as admin:
            while True:
                # That error means that a database was dropped while they were being listed.
                with contextlib.suppress(errors.UndefinedObject):
                    return int(admin.execute(query, values).fetchall()[0][0] or 0)

    def restrict(self, database: str) -> None:
        """Only those who are granted it can connect; once in, they can create schemas."""
        self.command(
            "REVOKE CONNECT ON DATABASE {0} FROM PUBLIC; GRANT CREATE ON DATABASE {0} TO PUBLIC",
            database,
        )

    def hand_over_public_schema(self, database: str) -> None:
        """Only for a database that nobody else has yet been in, so that no code of theirs runs."""
        statement = sql.SQL("ALTER SCHEMA public OWNER TO {}").format(sql.Identifier(self._owner))
        # On PostgreSQL 14 only a superuser may do this, but there everybody can create in it.
        with (
            self.admin(),
            self._connect(dbname=database) as inside,
            contextlib.suppress(errors.InsufficientPrivilege),
        ):
            inside.execute(statement)

    def freeze(self, database: str) -> None:
        self.command("ALTER DATABASE {} ALLOW_CONNECTIONS false", database)

    def create_login(self, database: str, time_zone: str, temporary_bytes: int) -> Login:
        login = Login(self.new_name(), database, time_zone, secrets.token_urlsafe(24))
        # Membership of the new role is what lets an administrator who is no superuser end it.
        steps = sql.SQL(
            "CREATE ROLE {role} LOGIN PASSWORD {password} IN ROLE {owner} ROLE CURRENT_USER;"
            "GRANT CONNECT ON DATABASE {database} TO {role};"
            + ("ALTER ROLE {role} SET temp_file_limit = {kilobytes}" if self._superuser else "")
        ).format(
            role=sql.Identifier(login.role),
            password=login.password,
            owner=sql.Identifier(self._owner),
            database=sql.Identifier(database),
            kilobytes=min(temporary_bytes // 1024, 2**31 - 1),
        )
        with self.admin() as admin:
            admin.execute(steps)
        return login

    def connect_plainly(self, login: Login) -> psycopg.Connection:
        try:
            return login.connect(self._connect, self._owner, self._english)
        except psycopg.Error as error:
            hint = "It must let new roles log in by password" if self._external else "Try again"
            raise ServerError(
                f"PostgreSQL refused a sandbox's connection: {error}. {hint}."
            ) from None

    def connect(self, login: Login, quota: Quota) -> PostgresConnection:
        return PostgresConnection(
            self.connect_plainly(login),
            login.time_zone,
            quota,
            lambda: self.end_backends(login.role),
            self._outage_check,
            local=bool(self._embedded),
        )

    def end_backends(self, role: str) -> None:
        self.query(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = %s", role
        )

    def drop_database(self, name: str) -> None:
        self.command("DROP DATABASE IF EXISTS {} WITH (FORCE)", name)

    def drop_role(self, name: str) -> None:
        self.command("DROP ROLE IF EXISTS {}", name)

    def databases(self) -> list[str]:
        query = "SELECT datname FROM pg_database WHERE starts_with(datname, %s)"
        return [name for (name,) in self.query(query, self.prefix)]

    def sweep(self, *, leaving: bool = False) -> None:
        """Drop what ended processes left behind, and on `leaving` all that this one made."""
        roles = self.query(
            "SELECT rolname FROM pg_roles WHERE starts_with(rolname, %s)", self.prefix
        )
        drops = [(self.drop_database, name) for name in self.databases()]
        drops += [(self.drop_role, name) for (name,) in roles]
        drops += [(self._drop_file, path.name) for path in self._files.glob("*")]
        # Asked after the names were listed, so that a process that has just begun is not missed.
        live = self._leases.live() - ({self._token} if leaving else set())
        for drop, name in drops:
            made_by = re.fullmatch(r"([0-9a-f]{8})_\d+(-\w+)?", name.removeprefix(self.prefix))
            if made_by and made_by[1] not in live:
                try:
                    drop(name)
                except ServerError as error:
                    _log.debug("%s is left for the next sweep: %s", name, error)

    @cached_property
    def _english(self) -> str:
        """The locale for money, numbers and months' names. The server's own may be any."""
        with self.admin() as admin:
            for name in ("en_US.utf8", "en_US.UTF-8", "en-US"):
                with contextlib.suppress(errors.InvalidParameterValue):
                    admin.execute("SELECT set_config('lc_time', %s, true)", [name])
                    return name
        return "C"

    def _connect(self, **parameters: str) -> psycopg.Connection:
        return libpq.connect(self._conninfo, whole=bool(self._embedded), **parameters)

    def _drop_file(self, name: str) -> None:
        with contextlib.suppress(OSError):
            (self._files / name).unlink()

    def _idle_admin(self) -> psycopg.Connection | None:
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return None
            try:
                connection.execute("")
                if not (self._embedded and self._embedded.has_lost_its_files):
                    return connection
            except psycopg.OperationalError:
                pass
            connection.close()
            self.distrust()

    def _new_admin(self) -> psycopg.Connection:
        connection = self._connect_embedded() if self._embedded else self._connect_external()
        if not connection.execute("SELECT to_regrole(%s)", [self._owner]).fetchall()[0][0]:
            create = sql.SQL("CREATE ROLE {} NOLOGIN ROLE CURRENT_USER")
            with contextlib.suppress(errors.DuplicateObject, errors.UniqueViolation):
                connection.execute(create.format(sql.Identifier(self._owner)))
            if self._embedded:
                with self._leases.gate:
                    connection.execute("REVOKE CONNECT ON DATABASE postgres, template1 FROM PUBLIC")
        return connection

    def _connect_embedded(self) -> psycopg.Connection:
        assert self._embedded
        # A server whose backend was killed turns connections away while it recovers.
        deadline = time.monotonic() + 10
        while True:
            self._conninfo = self._embedded.conninfo()
            try:
                return self._connect()
            except psycopg.OperationalError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def _connect_external(self) -> psycopg.Connection:
        self._conninfo = self._external
        try:
            connection = self._connect()
        except psycopg.OperationalError as error:
            raise ServerError(
                f"The server in BIRDPLAY_POSTGRES cannot be reached: {error}"
            ) from None
        rights = (
            "SELECT rolsuper OR rolcreatedb AND rolcreaterole FROM pg_roles WHERE rolname = user"
        )
        if connection.info.server_version < _OLDEST_SERVER * 10_000:
            problem = (
                f"The server in BIRDPLAY_POSTGRES must be PostgreSQL {_OLDEST_SERVER} or newer."
            )
        elif not connection.execute(rights).fetchall()[0][0]:
            problem = "The role in BIRDPLAY_POSTGRES needs the rights CREATEDB and CREATEROLE."
        else:
            return connection
        connection.close()
        raise ServerError(problem)

    def _home_id(self) -> str:
        """Random, and tied to the path as well, so that a copy of a home gets its own."""
        seed = self.folder / "id"
        with self._leases.gate:
            if not seed.exists():
                seed.write_text(secrets.token_hex(16))
            return hashlib.sha256(seed.read_bytes() + bytes(self.folder)).hexdigest()[:10]


def _checked(conninfo: str) -> str:
    try:
        conninfo_to_dict(conninfo)
    except psycopg.ProgrammingError:
        # libpq's own message would quote the password.
        example = "postgresql://user:password@localhost:5432/postgres"
        raise InputError(f"BIRDPLAY_POSTGRES is not a connection string like {example}.") from None
    return conninfo
