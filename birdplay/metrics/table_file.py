"""Read a result from CSV, or from JSON with `columns` and `rows`."""

import csv
import io
import re
from decimal import Decimal
from pathlib import Path
from typing import Any

from birdplay.errors import FileError
from birdplay.metrics.table import Table, hashable
from birdplay.settings import MAX_GRADED_ROWS, MAX_RESULT_BYTES
from birdplay.tasks.textfiles import read_records, read_text

# A leading zero marks a code, and so does a length that no number has.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,999})(\.[0-9]{1,999})?([eE][-+]?[0-9]{1,3})?")
_GUARDED = re.compile(r"'(?=\s*[=+@-]|[\t\r])")
_DECIMAL_COMMA = re.compile(r"\A(-?(?:0|[1-9][0-9]*)),([0-9]+(?:[eE][-+]?[0-9]+)?)\Z")
_DELIMITERS = "\t;,"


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
    text = re.sub(r"\r+\n?", "\n", text)
    hint = re.match(r"\s*sep=(.)\n", text)  # Excel's own way to name the delimiter.
    text = "\n" * hint[0].count("\n") + text[hint.end() :] if hint else text
    header = re.sub(r'"[^"]*"|\([^()\n]*\)', "", text.lstrip()).partition("\n")[0]
    delimiter = hint[1] if hint else max(_DELIMITERS, key=header.count)
    csv.field_size_limit(MAX_RESULT_BYTES)
    lines = io.StringIO(text).readlines()
    spaced = f"{delimiter} " in header
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=spaced)
    rows: list[list[str]] = []
    try:
        for row in reader:
            if not lines[reader.line_num - 1].strip(" \n"):
                continue
            if rows and len(row) != len(rows[0]):
                problem = f"it has {len(row)} cells, and the header has {len(rows[0])}."
                raise FileError(path, problem, reader.line_num)
            rows.append(row)
    except csv.Error as error:
        raise FileError(path, f"not valid CSV ({error}).", reader.line_num) from None
    if not rows:
        raise FileError(path, "the file is empty. Its first line must name the columns.")
    if delimiter == ";":  # Spreadsheets choose it where the comma is the decimal mark.
        rows[1:] = [[_DECIMAL_COMMA.sub(r"\1.\2", cell) for cell in row] for row in rows[1:]]
    names = tuple(_unguarded(name).strip() for name in rows[0])
    return Table(names, tuple(tuple(map(_cell, row)) for row in rows[1:]))


def _cell(text: str) -> Any:
    if not (number := _NUMBER.fullmatch(text)):
        return {"": None, "true": True, "false": False}.get(text.lower(), _unguarded(text))
    if not number[2] and not number[3]:
        return int(text)
    return float(text) if Decimal(repr(float(text))) == Decimal(text) else Decimal(text)


def _unguarded(text: str) -> str:
    """Our own downloads put an apostrophe before what looks like a formula."""
    return text[1:] if _GUARDED.match(text) else text
