"""Write a dataset in the official layout."""

import os
import shutil
import tempfile
from pathlib import Path

from birdplay.errors import FileError
from birdplay.importing.library import MANIFEST_FILE


def export_folder(folder: Path, out: Path) -> None:
    """All or nothing, and never over anything."""
    try:
        if out.exists() and (out.is_file() or any(out.iterdir())):
            raise FileError(out, "something is there already. Name a new or an empty folder.")
        out = out.resolve()
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=".birdplay-") as scratch:
            draft = Path(scratch) / "dataset"
            ignored = shutil.ignore_patterns(MANIFEST_FILE, "__pycache__")
            shutil.copytree(folder, draft, ignore=ignored, copy_function=Copier())
            if out.exists():
                for entry in draft.iterdir():  # It may be somebody's working folder, so it stays.
                    entry.rename(out / entry.name)
            else:
                draft.rename(out)
    except OSError as error:
        raise FileError(out, f"cannot be written ({error.strerror or error}).") from None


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
