"""Open the store's file, and bring it up to this version's format."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from birdplay.errors import FREE_SOME_SPACE, FileError, ServerError

_MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))


class StoreFile:
    """Safe for many threads and processes. What a transaction wrote is on disk when it ends."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        with self._reporting():
            self._connection = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
        # It holds the host link. SQLite gives its other files the same mode.
        with contextlib.suppress(PermissionError):  # Not every file system has modes.
            path.chmod(0o600)
        # SQLite's own lower() knows only ASCII.
        self._connection.create_function("casefold", 1, str.casefold, deterministic=True)
        try:
            with self._reporting(), FileLock(path.with_suffix(".lock")):
                self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def read(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._lock, self._reporting():
            return self._connection.execute(query, values).fetchall()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._reporting(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    def _migrate(self) -> None:
        (version,) = self._connection.execute("PRAGMA user_version").fetchone()
        if version > len(_MIGRATIONS):
            raise FileError(self._path, "a newer birdplay wrote this store. Upgrade to open it.")
        for setting in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            self._connection.execute(f"PRAGMA {setting}")
        for number, path in enumerate(_MIGRATIONS[version:], version + 1):
            script = path.read_text(encoding="utf-8")
            self._connection.executescript(f"BEGIN; {script}; PRAGMA user_version={number}; COMMIT")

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
