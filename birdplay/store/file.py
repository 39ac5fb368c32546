"""Open the store's file, and bring it up to this version's format."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock

from birdplay.errors import FREE_SOME_SPACE, FileError, ServerError

_MIGRATIONS = {
    int(path.name[:3]): path
    for path in sorted(Path(__file__).with_name("migrations").glob("*.sql"))
}
"""By the format that each leads to."""


class StoreFile:
    """Safe for many threads and processes. What a transaction wrote is on disk when it ends."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock, self._connection = threading.Lock(), self._connect()
        # Its own, so that no page has to wait while another's move goes to the disk.
        self._reading, self._reader = threading.Lock(), self._connect()
        # It holds the host link. SQLite gives its other files the same mode.
        with contextlib.suppress(PermissionError):  # Not every file system has modes.
            path.chmod(0o600)
        try:
            with self._reporting(), FileLock(path.with_suffix(".lock")):
                self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock, self._reading:
            self._reader.close()
            self._connection.close()

    def read(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._reading, self._reporting():
            return self._reader.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        """The first cell of the first row, or None if there is no row."""
        rows = self.read(query, *values)
        return rows[0][0] if rows else None

    def write(self, statement: str, *values: object) -> bool:
        """Run one statement as a transaction. Whether it changed any row."""
        with self.transaction() as connection:
            return connection.execute(statement, values).rowcount > 0

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._reporting(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    def _connect(self) -> sqlite3.Connection:
        with self._reporting():
            connection = sqlite3.connect(
                self._path, timeout=30, isolation_level=None, check_same_thread=False
            )
        # SQLite's own lower() knows only ASCII.
        connection.create_function("casefold", 1, str.casefold, deterministic=True)
        return connection

    def _migrate(self) -> None:
        """All or nothing."""
        (version,) = self._connection.execute("PRAGMA user_version").fetchone()
        if version > (newest := max(_MIGRATIONS)):
            raise FileError(self._path, "a newer birdplay wrote this store. Upgrade to open it.")
        if 0 < version < min(_MIGRATIONS):
            raise FileError(
                self._path,
                f"this store has format {version}, from before birdplay’s first release, and "
                "cannot be opened. Move it away, or set BIRDPLAY_HOME to another folder.",
            )
        self._connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
        if scripts := [path.read_text("utf-8") for n, path in _MIGRATIONS.items() if n > version]:
            self._connection.executescript(
                f"BEGIN; {''.join(scripts)} PRAGMA user_version = {newest}; COMMIT"
            )
        # Only now, or rebuilding a table would delete the rows that refer to it.
        self._connection.execute("PRAGMA foreign_keys = ON")

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            # A write that fails for want of room is reported in either way.
            full = getattr(error, "sqlite_errorname", "").startswith(
                ("SQLITE_FULL", "SQLITE_IOERR")
            )
            advice = f" All that was saved is safe. {FREE_SOME_SPACE}." * full
            raise ServerError(f"The store {self._path} cannot be used: {error}.{advice}") from error
