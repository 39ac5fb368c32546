"""Write the files of an export into a folder or a zip, all or nothing."""

import io
import os
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from birdplay.errors import FileError, require_new, trouble
from birdplay.importing import other_tasks
from birdplay.importing.library import MANIFEST_FILE
from birdplay.settings import MAX_ZIPPED_BYTES
from birdplay.tasks.textfiles import write_whole

Files = Mapping[str, Path | bytes]
"""By their paths within an export: a file to copy, or its content."""
_LEFT_OUT = (MANIFEST_FILE, other_tasks.FOLDER, "__pycache__")


def require_empty(out: Path) -> None:
    try:
        taken = out.exists() and (out.is_file() or any(out.iterdir()))
    except OSError as error:
        raise FileError(out, f"cannot be written: {trouble(error)}.") from None
    if taken:
        raise FileError(out, "something is there already. Name a new or an empty folder.")


def export_folder(files: Files, out: Path) -> None:
    """All or nothing, and never over anything."""
    require_empty(out)
    out, copier = out.resolve(), Copier()
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=".birdplay-") as scratch:
            draft = Path(scratch) / "dataset"
            for name, content in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                if isinstance(content, Path):
                    copier(content, draft / name)
                else:
                    (draft / name).write_bytes(content)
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
        require_new(path)
    try:
        for path, content in files.items():
            if content is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(path, content)
    except BaseException as error:
        for each in filter(os.path.lexists, files):
            each.unlink()
        if isinstance(error, OSError):
            raise FileError(path, f"cannot be written: {trouble(error)}.") from None
        raise


def why_unzippable(folder: Path) -> str | None:
    if sum(path.stat().st_size for path in own_files(folder).values()) <= MAX_ZIPPED_BYTES:
        return None
    return (
        f"The dataset is over the limit of {MAX_ZIPPED_BYTES >> 20:,} MiB for a zip file. "
        "Export only its tasks, or export it to a folder."
    )


def zipped(files: Files) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, True, 1) as archive:
        for name, content in files.items():
            archive.writestr(name, content.read_bytes() if isinstance(content, Path) else content)
    return buffer.getvalue()


def own_files(folder: Path) -> dict[str, Path]:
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
