"""A SQLite file that never changes."""

import contextlib
import copy
import shutil
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from birdplay.db.cluster import Cluster
from birdplay.db.connection import Connection
from birdplay.db.disk import Quota
from birdplay.db.result import Limits, Result
from birdplay.db.snapshot import MOST_IDLE_READERS, Copy, Prelude, Snapshot
from birdplay.db.sqlite import space
from birdplay.db.sqlite.connection import SqliteConnection
from birdplay.errors import ServerError, trouble
from birdplay.tasks.dataset import Dialect

_Mode = Literal["read", "reversed"]


class SqliteCopy(Copy):
    def __init__(self, cluster: Cluster, original: Path, time_zone: str) -> None:
        self._cluster = cluster
        self._time_zone = time_zone
        self._path = cluster.new_file()
        size, files = space.taken_by([original]), space.files_of(self._path)
        cluster.disk.admit(size)
        self._quota = Quota(
            cluster.disk,
            cluster.disk.allowance(size),
            lambda: space.taken_by(files) - size,
            writable=True,
        )
        try:
            shutil.copyfile(original, self._path)
        except OSError as error:
            self.drop()
            raise ServerError(f"{original} cannot be copied: {trouble(error)}.") from None

    def connect(self) -> Connection:
        note = space.note_of(self._path)
        return SqliteConnection(self._path, self._time_zone, "write", self._quota, note)

    def frozen(self) -> Snapshot:
        return SqliteSnapshot(self._cluster, self._path, self._time_zone)

    def save(self, path: Path, seconds: float) -> None:
        shutil.copyfile(self._path, path)

    def restore(self, path: Path, seconds: float) -> None:
        shutil.copyfile(path, self._path)

    def drop(self) -> None:
        for path in space.files_of(self._path):
            path.unlink(missing_ok=True)


class SqliteSnapshot(Snapshot):
    dialect = Dialect.SQLITE
    temporary_tables = "SELECT 1 FROM sqlite_temp_master"
    _needs_a_clone = frozenset({"SQLITE_READONLY"})

    def __init__(
        self, cluster: Cluster, path: Path, time_zone: str, prelude: Prelude | None = None
    ) -> None:
        super().__init__(lambda chore: chore(), prelude)
        self._path = path.resolve()
        self._cluster = cluster
        self._time_zone = time_zone
        self._lock = threading.Lock()
        self._readers: dict[_Mode, list[SqliteConnection]] = {"read": [], "reversed": []}

    def new_copy(self) -> Copy:
        return SqliteCopy(self._cluster, self._path, self._time_zone)

    def with_prelude(self, prelude: Prelude) -> Snapshot:
        return SqliteSnapshot(self._cluster, self._path, self._time_zone, prelude)

    def on_file(self, path: Path) -> Snapshot:
        """Another file with the same readers: a test suite has too many for a process each."""
        other = copy.copy(self)
        other._path = path.resolve()
        return other

    def disconnect(self) -> None:
        for readers in self._readers.values():
            while readers:
                readers.pop().close()

    def close(self) -> None:
        self.disconnect()

    def _read(self, statements: Sequence[str], limits: Limits) -> Result:
        with self._reader("read") as reader:
            return replace(reader.run(statements, limits), private=False)

    def _read_replanned(self, statements: Sequence[str], limits: Limits) -> Iterator[Result]:
        with self._reader("reversed") as reader:
            result = reader.run(statements, limits)
        yield result

    def _connect(self, mode: _Mode) -> SqliteConnection:
        disk, note = self._cluster.disk, space.note_of(self._cluster.new_file())
        allowance = disk.allowance(space.taken_by([self._path]))
        quota = Quota(disk, allowance, lambda: space.taken_by([note]), writable=False)
        return SqliteConnection(self._path, self._time_zone, mode, quota, note)

    @contextlib.contextmanager
    def _reader(self, mode: _Mode) -> Iterator[Connection]:
        readers = self._readers[mode]
        with self._lock:
            idle = readers.pop() if readers else None
        try:
            reader = idle if idle and not idle.closed else self._connect(mode)
        except OSError as error:
            raise ServerError(f"{self._path} cannot be opened ({error.strerror}).") from None
        reader.path = self._path
        try:
            yield reader
        finally:
            with self._lock:
                reusable = not (reader.closed or reader.priority.lowered)
                if reusable and len(readers) < MOST_IDLE_READERS:
                    readers.append(reader)
                else:
                    reader.close()
