"""Read a result from CSV, or from JSON with `columns` and `rows`."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Any

from birdplay.errors import FileError
from birdplay.metrics.csv_file import read_csv
from birdplay.metrics.table import Table, hashable
from birdplay.settings import MAX_GRADED_ROWS
from birdplay.tasks.textfiles import read_records, read_text

# A leading zero marks a code, and so does a length that no number has.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,999})(\.[0-9]{1,999})?([eE][-+]?[0-9]{1,3})?")
_GUARDED = re.compile(r"'(?=\s*[=+@-]|[\t\r])")


def read_table(path: Path) -> Table | None:
    """None for JSON that stands for a failed query: its rows are null, or it has an `error`."""
    text = read_text(path)
    is_json = path.suffix.lower() == ".json" or re.match(r'\s*\{\s*"', text)
    table = _of_json(path) if is_json else _of_csv(text, path)
    if table and len(table.rows) > MAX_GRADED_ROWS:
        raise FileError(path, f"it has more than the limit of {MAX_GRADED_ROWS:,} rows.")
    return table


def _of_json(path: Path) -> Table | None:
    records = [{k.strip().lower(): v for k, v in each.items()} for _, each in read_records(path)]
    if len(records) != 1 or not {"columns", "rows"} <= records[0].keys():
        raise FileError(path, "expected one JSON object with columns and rows.")
    columns, rows = records[0]["columns"], records[0]["rows"]
    if rows is None or records[0].get("error"):
        return None
    if not isinstance(columns, list) or not all(isinstance(name, str) for name in columns):
        raise FileError(path, "columns must be a list of names.")
    if not isinstance(rows, list):
        raise FileError(path, "rows must be a list.")
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(columns):
            raise FileError(path, f"row {number} is not a list of {len(columns)} cells.")
    return Table(tuple(columns), tuple(tuple(map(hashable, row)) for row in rows))


def _of_csv(text: str, path: Path) -> Table:
    names, rows = read_csv(text, path)
    columns = tuple(_unguarded(name).strip() for name in names)
    return Table(columns, tuple(tuple(cell and _cell(cell) for cell in row) for row in rows))


def _cell(text: str) -> Any:
    if not (number := _NUMBER.fullmatch(text)):
        return {"true": True, "false": False}.get(text.lower(), _unguarded(text))
    if not number[2] and not number[3]:
        return int(text)
    return float(text) if Decimal(repr(float(text))) == Decimal(text) else Decimal(text)


def _unguarded(text: str) -> str:
    """Our own downloads put an apostrophe before what looks like a formula."""
    return text[1:] if _GUARDED.match(text) else text
