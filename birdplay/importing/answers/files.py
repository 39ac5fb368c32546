"""Walk a folder or a zip of answer files, past its litter, and get the text of each."""

import contextlib
import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from birdplay.errors import FileError
from birdplay.importing.unpacking import Scratch
from birdplay.settings import MAX_ANSWER_BYTES
from birdplay.tasks.textfiles import decode, encoding_warnings, read_bytes, storable

_NOT_TEXT = re.compile(r"(?i)\.(docx?|odt|pdf|rtf|pages|png|jpe?g|xlsx?|csv|ipynb|py|json|rar|7z)$")
_LITTER = re.compile(r"(?i)\..*|~\$.*|.*~|__macosx|thumbs\.db|desktop\.ini")
_ONLINE_TEXT = re.compile(r"(?i)(onlinetext|_text)\.html?$")
_DEEPEST_ZIP = 2
"""A course system's zip holds those that students made."""


class LeftOut(NamedTuple):
    file: str
    reason: str


def files_in(
    path: Path, parts: tuple[str, ...], scratch: Scratch, zips: int, left_out: list[LeftOut]
) -> Iterator[tuple[tuple[str, ...], Path]]:
    """Each with the names that lead to it. A zip counts as a folder."""
    try:
        if path.is_dir():
            for each in sorted(path.iterdir()):
                own = _parts(each.name)
                if not any(map(_LITTER.fullmatch, own)) and not (
                    each.is_symlink() and each.is_dir()
                ):
                    yield from files_in(each, parts + own, scratch, zips, left_out)
        elif path.suffix.lower() == ".zip" and zips < _DEEPEST_ZIP:
            inside, named = scratch.unzipped(path), (*parts[:-1], parts[-1][: -len(".zip")])
            own = _parts(inside.name) if inside.name != path.stem else ()
            yield from files_in(inside, named + own, scratch, zips + 1, left_out)
        elif path.is_file():
            yield parts, path
    except (FileError, OSError) as error:
        if not parts[1:] and isinstance(error, FileError):
            raise
        left_out.append(left_out_for("/".join(parts[1:] or parts), error, path))


def _parts(name: str) -> tuple[str, ...]:
    """macOS zips names in UTF-8 without saying so, and some Windows tools keep backslashes."""
    with contextlib.suppress(UnicodeError):
        name = name.encode("cp437").decode()
    return tuple(filter(None, storable(name).split("\\")))


def left_out_for(shown: str, error: Exception, path: Path) -> LeftOut:
    reason = str(error).removeprefix(str(path)).lstrip(",: ")
    return LeftOut(shown, reason[:1].upper() + reason[1:])


def text_of(file: Path, shown: str, warnings: list[str]) -> str:
    is_page = file.suffix.lower().startswith(".htm")
    if _NOT_TEXT.search(file.name) or (is_page and not _ONLINE_TEXT.search(file.name)):
        raise FileError(file, "an answer must be plain text, such as a .sql, .txt or .md file.")
    text = decode(data := read_bytes(file, MAX_ANSWER_BYTES), file)
    warnings += (each.replace(file.name, shown, 1) for each in encoding_warnings(file, data))
    if is_page:
        lines = re.sub(
            r"(?i)<br[^<>]*>|</(p|div|pre|h\d|li)>", "\n", text.partition("</head>")[2] or text
        )
        return html.unescape(re.sub(r"<[^<>]*>", "", lines)).replace("\xa0", " ")
    return text
