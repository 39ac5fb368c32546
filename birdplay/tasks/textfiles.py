"""Read text, JSON and JSON Lines however they were saved, naming the line of any fault."""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from birdplay.errors import FileError
from birdplay.settings import MAX_TEXT_FILE_BYTES

Record = dict[str, Any]
_Model = TypeVar("_Model", bound=BaseModel)

# Each rarer encoding that chardet is offered makes it misread more of the common ones.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1257))),
    *("iso8859-2", "koi8-r", "euc-jp", "gb18030", "big5"),
)
# chardet weighs only a file's first 16 KB, which in a dump is all schema.
_LONG_ASCII = re.compile(rb"(?<![\t\n\r -~])([\t\n\r -~]{40})[\t\n\r -~]+([\t\n\r -~]{40})")
# Joining files with `cat` leaves byte-order marks between records.
_RECORD_START = re.compile(r"[^\s\ufeff]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def read_bytes(path: Path, limit: int = MAX_TEXT_FILE_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise FileError(path, f"the file is larger than the limit of {limit >> 20:,} MiB.")
        return path.read_bytes()
    except OSError as error:
        raise FileError(path, f"cannot be read ({error.strerror}).") from None


def encoding_of(data: bytes) -> str:
    """The encoding that its byte-order mark names, or else the most probable one."""
    import chardet  # It is slow to import.

    telling = _LONG_ASCII.sub(rb"\1 \2", data)
    found = chardet.detect(
        telling, max_bytes=len(telling) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    guess = found["encoding"] or "utf-8"
    # A stray byte in UTF-8 is then refused, where another encoding would garble all the rest.
    return "utf-8" if not guess.startswith("utf") and _is_mostly_utf8(data) else guess


def encoding_warnings(path: Path, data: bytes | None = None) -> Iterator[str]:
    """A few accented letters fit several encodings, so a guess is always named."""
    data = read_bytes(path) if data is None else data
    if not data.isascii() and not (guess := encoding_of(data)).startswith("utf"):
        yield (
            f"{path.name} does not name its encoding, and was read as {guess}. "
            "If its letters look wrong, save it as UTF-8 and try again."
        )


def decode(data: bytes, path: Path, declared: str | None = None) -> str:
    """The text, with `\\n` for line ends. `declared` is an encoding that the file itself names."""
    encoding = declared or encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        problem = f"the text is not in {encoding}, the file's encoding. Save it as UTF-8."
        raise FileError(path, problem, line) from None
    if "\0" in text:
        raise FileError(path, "this is not a text file.", text.count("\n", 0, text.index("\0")) + 1)
    # Only the file's own line ending is changed: in a dump, any other may be data.
    ending = re.search(r"\r*\n|\r", text)
    return text.replace(ending[0], "\n") if ending and ending[0] != "\n" else text


def _is_mostly_utf8(data: bytes) -> bool:
    readable = data.decode("utf-8", "replace")
    return len(readable) - len(readable.encode("ascii", "ignore")) > 2 * readable.count("\ufffd")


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


def jsonl(records: Iterable[Record]) -> bytes:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def read_records(path: Path, declared: str | None = None) -> Iterator[tuple[int, Record]]:
    """Yield each JSON object with its line. They may span lines, or stand in one array."""
    return records_in(json_values(decode(read_bytes(path), path, declared), path), path)


def records_in(values: Iterable[tuple[int, Any]], path: Path) -> Iterator[tuple[int, Record]]:
    for line, value in values:
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                raise FileError(path, "expected a JSON object, in { }.", line)
            yield line, record


def json_values(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Yield each of the text's JSON values with the line on which it starts."""
    decoder = json.JSONDecoder()
    position, line = 0, 1
    while found := _RECORD_START.search(text, position):
        start = found.start()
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
        yield line, value
        line += text.count("\n", start, position)


def first_fields(path: Path) -> set[str]:
    """The names of the first record's fields, in lower case."""
    first = next((record for _, record in read_records(path)), {})
    return {name.strip().lower() for name in first}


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
