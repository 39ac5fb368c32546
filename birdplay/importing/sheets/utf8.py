"""Copy a text file of any size and encoding as UTF-8, with one kind of line end."""

import gzip
import io
from collections.abc import Callable
from pathlib import Path
from typing import IO, cast

from birdplay.errors import FileError
from birdplay.tasks.textfiles import encoding_of, encoding_warnings

_CHUNK = 1 << 20
_EVIDENCE = 1 << 15


def copy_as_utf8(path: Path, copy: Path, check: Callable[[], None]) -> list[str]:
    """Gives a warning if the encoding was a guess. `check` may raise to stop it."""
    try:
        evidence = _evidence(path)
        encoding = encoding_of(evidence) if evidence else "utf-8"
        _copy(path, encoding, copy, check)
    except PermissionError as error:
        raise FileError(path, f"cannot be read ({error.strerror}).") from None
    return list(encoding_warnings(path, evidence))


def _open(path: Path) -> IO[bytes]:
    return cast("IO[bytes]", gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")


def _evidence(path: Path) -> bytes:
    """The first lines that are not ASCII, however far down they are."""
    found = b""
    with _open(path) as file:
        if b"\0" in (start := file.read(_EVIDENCE)):  # UTF-16, which cannot be cut into lines.
            return start
        file.seek(0)
        while len(found) < _EVIDENCE and (chunk := file.read(_EVIDENCE) + file.readline(_CHUNK)):
            if not chunk.isascii():
                found += b"".join(line for line in chunk.splitlines(True) if not line.isascii())
    return found


def _copy(path: Path, encoding: str, copy: Path, check: Callable[[], None]) -> None:
    with io.TextIOWrapper(_open(path), encoding, "replace") as text, copy.open("wb") as out:
        if not encoding.startswith(("utf-16", "utf-32")):
            text.reconfigure(errors="surrogateescape")
        while chunk := text.read(_CHUNK):
            check()
            chunk = chunk.replace("\ufeff", "").replace("\x1a", "")  # The second ends a DOS file.
            try:
                data, fault = chunk.encode(), chunk.find("\0")
                problem = "this is not a text file."
            except UnicodeEncodeError as error:
                fault = error.start
                problem = f"the text is not in {encoding}, the file's encoding. Save it as UTF-8."
            if fault >= 0:
                out.write(chunk[:fault].encode(errors="replace") + b".")
                out.flush()
                with copy.open("rb") as lines:
                    raise FileError(path, problem, sum(1 for _ in lines))
            out.write(data)
