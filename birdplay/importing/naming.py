"""The name of a dataset that was given none."""

import itertools
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

from birdplay.errors import InputError
from birdplay.importing.readers.reader import name_of
from birdplay.importing.uploads import holds_uploads
from birdplay.options import NAME

_ROOM = 60
"""A name has up to 64 characters, and a number may be added."""


def default_name(path: Path | None, server: str | None, taken: Collection[str]) -> str:
    """That of the file, the folder or the server's database, in the letters that a name may have.

    One that is taken is refused: with a number added, the old dataset would pass for the new.
    """
    own = _own_name(path) if path else _database_in(server or "")
    bare = "".join(c for c in unicodedata.normalize("NFKD", own) if not unicodedata.combining(c))
    name = re.sub(r"[^A-Za-z0-9.-]+", "_", bare.replace("ß", "ss"))[:_ROOM].strip("_.-")
    used = {each.lower() for each in taken}
    stem = name or "dataset"
    candidates = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
    free = next(each for each in candidates if each.lower() not in used)
    if name and free != name:
        raise InputError(
            f"There is already a dataset {name}. Choose another name, such as {free}, with {NAME}."
        )
    return free


def _own_name(path: Path) -> str:
    if holds_uploads(path):
        path = max(sorted(path.iterdir()), key=lambda file: file.stat().st_size, default=path)
    return name_of(path)


def _database_in(server: str) -> str:
    from psycopg import ProgrammingError, conninfo  # psycopg is slow to import.

    try:
        return str(conninfo.conninfo_to_dict(server).get("dbname", ""))
    except ProgrammingError:
        return ""  # Reading the server says what is wrong with its address.
