"""A DuckDB that works in one scratch folder, within a limit of memory, and can be stopped."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import duckdb

from birdplay.db.catalog import literal
from birdplay.errors import CancelledError

_GLANCE_SECONDS = 0.1
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "arrow_large_buffer_size": True,
    "memory_limit": "1GiB",
}
_MOST_THREADS = 4
_BATCH_ROWS = 8192


class Engine:
    def __init__(
        self, connection: duckdb.DuckDBPyConnection, folder: Path, cancel: threading.Event
    ) -> None:
        self._connection, self._folder, self._cancel = connection, folder, cancel
        self._numbers = count()

    def place(self) -> Path:
        """A new path, the only kind that a query can read or write."""
        return self._folder / str(next(self._numbers))

    def check(self) -> None:
        if self._cancel.is_set():
            raise CancelledError

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        self.check()
        return list(self._connection.execute(query).fetchall())

    def stream(self, query: str) -> Iterator[memoryview]:
        """The texts of its one column, end to end in UTF-8, a batch of rows at a time.

        DuckDB's own COPY holds more of them in memory the larger the table is.
        """
        import pyarrow

        try:
            for batch in self._connection.sql(query).to_arrow_reader(_BATCH_ROWS):
                self.check()
                _, ends, data = (texts := batch.column(0)).buffers()
                offsets = memoryview(ends).cast("B").cast("q")
                yield memoryview(data)[offsets[texts.offset] : offsets[texts.offset + len(texts)]]
        except (OSError, pyarrow.ArrowException) as error:  # As DuckDB's errors come from a batch.
            raise duckdb.Error(str(error)) from None

    def watch(self, ended: threading.Event) -> None:
        while not ended.wait(_GLANCE_SECONDS):
            if self._cancel.is_set():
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
