"""Tell one birdplay from another. A version number does not, in a checkout."""

import hashlib
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]


@cache
def fingerprint() -> str:
    """Of the code, prompts and migrations. A wheel has the same as its checkout."""
    whole = hashlib.sha256()
    for path in sorted(_PACKAGE.rglob("*"), key=Path.as_posix):
        is_page = path.is_relative_to(_PACKAGE / "_app")
        if path.suffix in (".py", ".txt", ".sql") and not is_page:
            whole.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return whole.hexdigest()
