"""Measure the disk space of SQLite's files.

SQLite deletes a temporary file as soon as it has opened it, so only its own process can see the
size. That writes it into a note beside the copies, where every process can read it.
"""

import contextlib
import os
import stat
from collections.abc import Iterable
from pathlib import Path

_NOTE = "-temporary"


def note_of(path: Path) -> Path:
    return Path(f"{path}{_NOTE}")


def files_of(path: Path) -> list[Path]:
    return [Path(f"{path}{suffix}") for suffix in ("", "-journal", "-wal", "-shm", _NOTE)]


def taken_by(paths: Iterable[Path]) -> int:
    total = 0
    for path in paths:
        with contextlib.suppress(OSError, ValueError):
            total += int(path.read_bytes()) if path.name.endswith(_NOTE) else path.stat().st_size
    return total


def note_temporary_files(note: Path) -> None:
    """Those of this process. Windows has no list of them."""
    total = 0
    with contextlib.suppress(OSError):
        for descriptor in Path("/dev/fd").iterdir():
            with contextlib.suppress(OSError):
                found = os.fstat(int(descriptor.name))
                total += found.st_size * (stat.S_ISREG(found.st_mode) and not found.st_nlink)
        if total:
            # Written over in place, so that no reader finds it empty.
            with os.fdopen(os.open(note, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
                file.write(f"{total:20}")
        else:
            note.unlink(missing_ok=True)
