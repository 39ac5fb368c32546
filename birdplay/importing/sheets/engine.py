"""A DuckDB that works in one scratch folder, within a limit of memory, and can be stopped."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import duckdb

from birdplay.db.catalog import literal
from birdplay.errors import CancelledError, InputError

_GLANCE_SECONDS = 0.1
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": "1GiB",
}
_MOST_THREADS = 4


class Engine:
    def __init__(
        self, connection: duckdb.DuckDBPyConnection, folder: Path, cancel: threading.Event
    ) -> None:
        self._connection, self._folder, self._cancel = connection, folder, cancel
        self._numbers = count()
        self.is_past_limit: Callable[[], bool] = lambda: False
        """A query is interrupted once this is true."""

    def place(self) -> Path:
        """A new path, the only kind that a query can read or write."""
        return self._folder / str(next(self._numbers))

    def check(self) -> None:
        if self._cancel.is_set():
            raise CancelledError

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        self.check()
        try:
            return list(self._connection.execute(query).fetchall())
        except duckdb.InterruptException:
            self.check()
            raise
        except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
            raise InputError(f"The tables cannot be read: {str(error).splitlines()[0]}") from None

    def watch(self, ended: threading.Event) -> None:
        while not ended.wait(_GLANCE_SECONDS):
            with suppress(OSError):
                if self._cancel.is_set() or self.is_past_limit():
                    self._connection.interrupt()


@contextmanager
def started(folder: Path, cancel: threading.Event) -> Iterator[Engine]:
    folder.mkdir()
    settings = _SETTINGS | {"temp_directory": str(folder / "spilled")}
    with closing(duckdb.connect(config=settings)) as connection:
        connection.execute(
            f"""SET threads = least(current_setting('threads'), {_MOST_THREADS});
            SET enable_progress_bar = false; SET TimeZone = 'UTC';
            SET enable_external_file_cache = false;
            SET allowed_directories = [{literal(str(folder))}];
            SET enable_external_access = false"""
        )
        engine, ended = Engine(connection, folder, cancel), threading.Event()
        (watching := threading.Thread(target=engine.watch, args=(ended,), daemon=True)).start()
        try:
            yield engine
        finally:
            ended.set()
            watching.join()
