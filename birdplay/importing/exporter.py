"""Write a dataset in the official layout."""

import io
import os
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from birdplay.errors import FileError, InputError, trouble
from birdplay.importing import other_tasks
from birdplay.importing.library import MANIFEST_FILE
from birdplay.settings import MAX_ZIPPED_BYTES
from birdplay.tasks.textfiles import write_whole

Files = Mapping[str, bytes]
"""Contents by their paths within a dataset's folder. They take the place of its own."""
_LEFT_OUT = (MANIFEST_FILE, other_tasks.FOLDER, "__pycache__")


def export_folder(folder: Path, out: Path, files: Files | None = None) -> None:
    """All or nothing, and never over anything."""
    try:
        if out.exists() and (out.is_file() or any(out.iterdir())):
            raise FileError(out, "something is there already. Name a new or an empty folder.")
        out = out.resolve()
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=".birdplay-") as scratch:
            draft = Path(scratch) / "dataset"
            ignored = shutil.ignore_patterns(*_LEFT_OUT)
            shutil.copytree(folder, draft, ignore=ignored, copy_function=Copier())
            for name, content in (files or {}).items():
                write_whole(draft / name, content)
            if out.exists():
                for entry in draft.iterdir():  # It may be somebody's working folder, so it stays.
                    entry.rename(out / entry.name)
            else:
                draft.rename(out)
    except OSError as error:
        raise FileError(out, f"cannot be written: {trouble(error)}.") from None


def export_files(files: Mapping[Path, bytes | None]) -> None:
    """All or nothing, and never over anything. None only demands that the name is free."""
    for path in files:
        if path.exists():
            raise FileError(path, "it exists already. Name a new file.")
    try:
        for path, content in files.items():
            if content is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(path, content)
    except OSError as error:
        for each in filter(Path.exists, files):
            each.unlink()
        raise FileError(path, f"cannot be written: {trouble(error)}.") from None


def why_unzippable(folder: Path) -> str | None:
    if sum(path.stat().st_size for path in _own_files(folder).values()) <= MAX_ZIPPED_BYTES:
        return None
    return (
        f"The dataset is over the limit of {MAX_ZIPPED_BYTES >> 20:,} MiB for a zip file. "
        "Export only its tasks, or export it to a folder."
    )


def zipped(folder: Path, files: Files) -> bytes:
    """What `export_folder` would write."""
    if reason := why_unzippable(folder):
        raise InputError(reason)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, True, 1) as archive:
        for name, path in _own_files(folder).items():
            if name not in files:
                archive.writestr(name, path.read_bytes())
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _own_files(folder: Path) -> dict[str, Path]:
    found = {path.relative_to(folder): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {name.as_posix(): p for name, p in found.items() if not {*name.parts} & {*_LEFT_OUT}}


class Copier:
    """A file that it has copied once is linked after that, as Mini-Dev's one dump is many times."""

    def __init__(self) -> None:
        self._copies: dict[tuple[int, int], str | Path] = {}

    def __call__(self, source: str | Path, target: str | Path) -> None:
        status = Path(source).stat()
        first = self._copies.setdefault((status.st_dev, status.st_ino), target)
        try:
            if first != target and status.st_ino:
                return os.link(first, target)
        except OSError:
            pass  # Not every file system has links.
        shutil.copyfile(source, target)
        return None
