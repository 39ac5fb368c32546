"""Read text, JSON and JSON Lines however they were saved, naming the line of any fault."""

import codecs
import contextlib
import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from birdplay.errors import FileError
from birdplay.settings import MAX_TEXT_FILE_BYTES

Record = dict[str, Any]
_Model = TypeVar("_Model", bound=BaseModel)

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# Joining files with `cat` leaves byte-order marks between records.
_GAP = re.compile(r"[\s\ufeff]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def read_bytes(path: Path, limit: int = MAX_TEXT_FILE_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise FileError(path, f"the file is larger than the limit of {limit >> 20:,} MiB.")
        return path.read_bytes()
    except OSError as error:
        raise FileError(path, f"cannot be read ({error.strerror}).") from None


def decode(data: bytes, path: Path, fallback: str = "cp1252") -> str:
    """Decode by byte-order mark, else as UTF-8, else as `fallback`, with `\\n` for line ends."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding) if encoding else _decode_unmarked(data, fallback)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileError(path, "the text is in no known encoding. Save it as UTF-8.", line) from None
    if "\0" in text:
        raise FileError(path, "this is not a text file.", text.count("\n", 0, text.index("\0")) + 1)
    # Only the file's own line ending is changed: in a dump, any other may be data.
    ending = re.search(r"\r*\n|\r", text)
    return text.replace(ending[0], "\n") if ending and ending[0] != "\n" else text


def _decode_unmarked(data: bytes, fallback: str) -> str:
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        # A bad byte amid real UTF-8 is damage, and the fallback would garble the rest.
        readable = data.decode("utf-8", "replace")
        damaged = readable.count("\ufffd")
        if len(readable) - len(readable.encode("ascii", "ignore")) - damaged > damaged:
            raise
        return data.decode(fallback)


def decode_leniently(data: bytes, path: Path) -> str:
    """BIRD's description files mix a byte-order mark, UTF-8 and Windows-1252 in one file."""
    with contextlib.suppress(FileError):
        return decode(data, path)
    text = data.removeprefix(codecs.BOM_UTF8).decode("utf-8", "surrogateescape")
    mended = re.sub(
        "[\udc80-\udcff]",
        lambda stray: bytes([ord(stray[0]) - 0xDC00]).decode("cp1252", "replace"),
        text,
    )
    return decode(mended.encode(), path)


def storable(text: str) -> str:
    """JSON and browsers can send half a surrogate pair, which nothing else can hold."""
    return text.encode(errors="replace").decode()


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    """All or nothing. The file has its `mode` before it has any content."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        draft.touch(mode=mode)
        draft.write_bytes(content)
        draft.replace(path)


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def read_records(path: Path) -> Iterator[tuple[int, Record]]:
    """Yield each JSON object with its line. They may span lines, or stand in one array."""
    text = read_text(path)
    decoder = json.JSONDecoder()
    position, line = 0, 1
    while (start := _after_gap(text, position)) < len(text):
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
            if _SURROGATE_ESCAPE.search(text, start, position):
                json.dumps(value, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            # A record cut short is noticed only on the next line, where the next one begins.
            spans_lines = text[start:].split("\n", 1)[0].strip() in ("{", "[", "[{")
            where = error.lineno if spans_lines else line
            raise FileError(path, f"not valid JSON ({error.msg}).", where) from None
        except (ValueError, RecursionError) as error:
            raise FileError(path, f"not usable JSON ({error}).", line) from None
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                raise FileError(path, "expected a JSON object, in { }.", line)
            yield line, record
        line += text.count("\n", start, position)


def _after_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def validate(model: type[_Model], record: Record, path: Path, line: int) -> _Model:
    try:
        return model.model_validate(record)
    except ValidationError as error:
        raise FileError(path, explain(error), line) from None


def explain(error: ValidationError) -> str:
    """The first problem that pydantic found, as a sentence."""
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        return f"the field {field} is missing."
    message = problem["msg"].removeprefix("Value error, ")
    return f"{field}: {message}." if field else f"{message}."
