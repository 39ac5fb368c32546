"""Read BIRD-SQL's description files, one CSV a table, as column meanings."""

import codecs
import csv
import io
import re
from collections.abc import Mapping, Sequence, Set
from pathlib import Path

from birdplay.errors import FileError
from birdplay.tasks.textfiles import decode, read_bytes

_KEY = "original_column_name"
_DELIMITERS = ",;\t|"
_MARKERS = re.compile(r"(?i)commonsense (?:evidence|reasoning) ?:?|\bnot useful\b\.?")


def read_descriptions(
    paths: Sequence[Path], tables: Mapping[str, Set[str]]
) -> dict[str, dict[str, str]]:
    """Meanings by table and column, all in lower case like `tables`, which holds the real columns.

    A file is for the table of its name, or else for the one that has most of its columns.
    """
    files = {path.stem.strip().lower(): _read(path) for path in paths}
    meanings = {}
    for name, columns in files.items():
        free = [table for table in tables if table not in files and table not in meanings]
        best = max(free, key=lambda table: len(tables[table] & columns.keys()), default=name)
        misnamed = name not in tables and 2 * len(tables.get(best, set()) & columns.keys()) > len(
            columns
        )
        meanings[best if misnamed else name] = columns
    return meanings


def _read(path: Path) -> dict[str, str]:
    # Some of BIRD's own files have UTF-8's mark in front of Windows-1252.
    lines = decode(read_bytes(path).removeprefix(codecs.BOM_UTF8), path).split("\n")
    if not any(line.strip() for line in lines):
        return {}
    start = next((n for n, line in enumerate(lines) if _KEY in _field(line)), None)
    if start is None:
        raise FileError(path, f"no line is a header with {_KEY}.")
    delimiter = max(_DELIMITERS, key=lines[start].count)
    text = io.StringIO("\n".join(lines[start:]))
    rows = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    meanings = {}
    try:
        header = [_field(cell) for cell in next(rows)]
        for row in rows:
            cells = {name: " ".join(cell.split()) for name, cell in zip(header, row, strict=False)}
            if (column := cells.get(_KEY, "").lower()) and _field(column) != _KEY:
                meanings[column] = _meaning(cells)
    except csv.Error as error:
        raise FileError(path, f"not valid CSV ({error}).", start + rows.line_num) from None
    return meanings


def split_full_name(meaning: str) -> tuple[str, str]:
    """What a description file has as `column_name`, and the rest of the meaning."""
    found = re.match(r"Full name: '(.+?)'\.(?: |$)", meaning)
    return (found[1], meaning[found.end() :]) if found else ("", meaning)


def _field(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", text.strip("\ufeff \t\xa0")).lower()


def _meaning(cells: Mapping[str, str]) -> str:
    name = cells.get("column_name", "")
    parts = [f"Full name: '{name}'"] if name and name.lower() != cells[_KEY].lower() else []
    for field in ("column_description", "value_description"):
        parts.append(" ".join(_MARKERS.sub("", cells.get(field, "")).split()))
    return " ".join(p if p[-1] in ".!?" else f"{p}." for p in dict.fromkeys(parts) if p)
