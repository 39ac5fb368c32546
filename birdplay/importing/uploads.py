"""Keep a browser's files on disk while they are read, and tell them from any other path."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from birdplay.errors import InputError, trouble

_folders: set[Path] = set()


class Upload(Protocol):
    name: str

    def getbuffer(self) -> memoryview: ...


@contextlib.contextmanager
def transfer_folder() -> Iterator[Path]:
    """An empty folder for files on their way from a browser, or to one."""
    with tempfile.TemporaryDirectory(prefix="birdplay-upload-") as private:
        # A reader looks beside a dataset's folder for dumps, and must find nobody else's there.
        (folder := Path(private).resolve() / "upload").mkdir()
        _folders.add(folder)
        try:
            yield folder
        finally:
            _folders.remove(folder)


@contextlib.contextmanager
def saved(files: Sequence[Upload], *, nested: bool = False) -> Iterator[Path]:
    """The one file, or the folder of several. An error names a file, and not where it lay.

    With `nested` it is always the folder, in which each file keeps the folders of its name.
    """
    with transfer_folder() as folder:
        try:
            yield _write(files, folder, nested)
        except InputError as error:
            told = str(error).replace(f"{folder}{os.sep}", "").replace(str(folder), "The upload")
            error.args = (told,)
            raise


def is_upload(path: str | os.PathLike[str]) -> bool:
    """Whether it lies in a `transfer_folder`."""
    place = Path(path).resolve()
    return not _folders.isdisjoint([place, *place.parents])


def holds_uploads(path: Path) -> bool:
    """Whether it is the folder of several uploaded files, whose own name says nothing."""
    return path.resolve() in _folders


def _write(files: Sequence[Upload], folder: Path, nested: bool) -> Path:
    names = ([e for e in Path(file.name).parts if e == Path(e).name != ".."] for file in files)
    paths = [folder.joinpath(*(parts if nested else parts[-1:])) for parts in names]
    if len(set(paths)) < len(paths):
        raise InputError("Two of the files have the same name.")
    try:
        for path, file in zip(paths, files, strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.getbuffer())
    except OSError as error:
        raise InputError(f"The upload cannot be saved: {trouble(error)}.") from None
    return paths[0] if len(paths) == 1 and not nested else folder
