"""A database's files, named by their digest, and the copies that a worker keeps of them."""

import contextlib
import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from birdplay.errors import FileError, ServerError
from birdplay.settings import MAX_SECONDS
from birdplay.tasks.dataset import Database, digest_files

_PIECE_BYTES = 8 * 1024 * 1024
_UNFINISHED = ".unfinished-"


@dataclass(frozen=True)
class Parcel:
    """What a worker needs to know of a database's files, to find or check its copy."""

    names: tuple[str, ...]
    """Of the files, within the folder that holds them all."""
    digest: str

    @classmethod
    def of(cls, database: Database) -> Self:
        names = _names(database)
        return cls(names, _digest(_folder(database), names))

    def pieces(self, database: Database) -> Iterator[tuple[str, bytes]]:
        """At least one for each file, so that an empty one is made too."""
        for name in self.names:
            with (_folder(database) / name).open("rb") as file:
                yield name, file.read(_PIECE_BYTES)
                while piece := file.read(_PIECE_BYTES):
                    yield name, piece


@dataclass(frozen=True)
class Cache:
    """Several processes can share one. A database appears in it whole, by one rename."""

    folder: Path
    receiver: str

    def has(self, parcel: Parcel) -> bool:
        """A copy that has been damaged is removed."""
        place = self.folder / parcel.digest
        if not place.exists():
            return False
        if not (whole := _matches(place, parcel)):
            shutil.rmtree(place, ignore_errors=True)
        return whole

    def receive(self, parcel: Parcel, name: str, piece: bytes) -> None:
        path = self._unfinished / parcel.digest / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(piece)

    def finish(self, parcel: Parcel) -> None:
        draft = self._unfinished / parcel.digest
        if not _matches(draft, parcel):
            raise ServerError("A database’s files were damaged on their way to it.")
        try:
            draft.rename(self.folder / parcel.digest)
        except OSError:
            if not self.has(parcel):  # Or else another caller was quicker.
                raise

    def close(self) -> None:
        """Removes what it has half received, and what workers that were killed long ago had."""
        for draft in self.folder.glob(f"{_UNFINISHED}*"):
            with contextlib.suppress(OSError):
                if draft == self._unfinished or draft.stat().st_mtime < time.time() - MAX_SECONDS:
                    shutil.rmtree(draft)

    def placed(self, database: Database, parcel: Parcel) -> Database:
        """The database, with the copies in place of its files."""
        paths = tuple(self.folder / parcel.digest / name for name in parcel.names)
        if database.sqlite:
            return replace(database, sqlite=paths[0], test_suite=paths[1:])
        return replace(database, dumps=paths)

    @property
    def _unfinished(self) -> Path:
        return self.folder / f"{_UNFINISHED}{self.receiver}"


def _paths(database: Database) -> tuple[Path, ...]:
    return (database.sqlite, *database.test_suite) if database.sqlite else database.dumps


def _folder(database: Database) -> Path:
    return Path(os.path.commonpath([path.parent for path in _paths(database)]))


def _names(database: Database) -> tuple[str, ...]:
    folder = _folder(database)
    return tuple(path.relative_to(folder).as_posix() for path in _paths(database))


def _matches(folder: Path, parcel: Parcel) -> bool:
    try:
        return _digest(folder, parcel.names) == parcel.digest
    except FileError:
        return False


def _digest(folder: Path, names: tuple[str, ...]) -> str:
    """Of the names too, which decide the order of loading."""
    try:
        stamps = tuple((e.st_size, e.st_ctime_ns) for e in ((folder / n).stat() for n in names))
    except OSError as error:
        raise FileError(error.filename, f"cannot be read ({error.strerror}).") from None
    return _digest_as_of(folder, names, stamps)


@lru_cache(maxsize=1024)
def _digest_as_of(folder: Path, names: tuple[str, ...], _stamps: object) -> str:
    contents = digest_files(folder / name for name in names)
    return hashlib.sha256("\0".join([contents, *names]).encode()).hexdigest()
