"""Predictions in a CSV file or a workbook, a row for each task.

SQL is full of commas, quotes and line breaks, which mislead a sniffer. The names and the
queries themselves tell where the header is, and what separates the cells.
"""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from birdplay.errors import FileError
from birdplay.importing.readers.prediction_entries import distinct, is_id, is_known, of_records
from birdplay.importing.readers.reader import GivenFile
from birdplay.importing.sheets.workbook import is_workbook, read_sheets
from birdplay.runs.prediction_file import PredictionFile, holds_sql
from birdplay.runs.sql_field import candidates, is_usual
from birdplay.settings import MAX_RESULT_BYTES

_ONE_COLUMN = "\x1f"
_DELIMITERS = f"{_ONE_COLUMN}\t;,|"
_FIRST_ROWS = 30
_NAME = re.compile(r"[\w./-]*")
_RULE = re.compile(r":?-{3,}:?")


class _Row(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))


class _Layout(NamedTuple):
    weight: tuple[int, int]
    """How sure it is: the usual names that it has, and then its columns."""
    names: list[str]
    start: int
    """The place of the first row of predictions."""


class PredictionTable:
    label = "CSV or Excel with a row for each task"

    def recognises(self, file: GivenFile) -> bool:
        return is_workbook(file.path) or (not file.values and bool(_delimited(file.text)))

    def read(self, file: GivenFile) -> PredictionFile:
        if is_workbook(file.path):
            return _of_workbook(file)
        found = _delimited(file.text)
        assert found
        layout, delimiter = found
        rows: list[_Row] = []
        try:
            rows.extend(_rows(file.text, delimiter))
        except csv.Error as error:
            line = sum(1 + "".join(row.cells).count("\n") for row in rows) + 1
            raise FileError(file.path, f"not valid CSV ({error}).", line) from None
        for row in rows[layout.start :]:
            if any(row.cells[len(layout.names) :]):
                problem = f"it has {len(row.cells)} cells, and the header has {len(layout.names)}."
                raise FileError(file.path, f"{problem} Put the SQL in double quotes.", row.number)
        return _of_rows(rows, layout, "line")


def of_unnamed_rows(cells: list[list[str]], unit: str) -> PredictionFile:
    names = [_guessed(list(column), n) for n, column in enumerate(zip(*cells, strict=True))]
    rows = [_Row(number, row) for number, row in enumerate(cells, 1)]
    return _of_rows(rows, _Layout((0, len(names)), names, 0), unit)


def _of_workbook(file: GivenFile) -> PredictionFile:
    found = {}
    for sheet, cells in read_sheets(file.path):
        rows = [_Row(n, [str(cell).strip() for cell in row]) for n, row in enumerate(cells, 1)]
        if layout := _layout(rows[:_FIRST_ROWS], alone=True):
            found[sheet] = _of_rows(rows, layout, "row")
    predicted = [sheet for sheet, each in found.items() if candidates(each.entries)] or list(found)
    if not predicted:
        raise FileError(file.path, "no sheet has a column of SQL.")
    if len(predicted) > 1:
        problem = f"the sheets {' and '.join(predicted)} each hold SQL. Save one by itself."
        raise FileError(file.path, problem)
    return found[predicted[0]]


def _of_rows(rows: list[_Row], layout: _Layout, unit: str) -> PredictionFile:
    names = distinct(layout.names)
    records = [
        (row.number, dict(zip(names, row.cells + [""] * len(names), strict=False)))
        for row in rows[layout.start :]
        if row.cells != layout.names  # Files that were joined repeat their header.
        and not (row.filled and all(map(_RULE.fullmatch, row.filled)))
    ]
    return of_records(records, unit)


def _delimited(text: str) -> tuple[_Layout, str] | None:
    found = []
    is_quoted = any(holds_sql(each) for each in re.findall(r'(?m)^"(.*)', text)[:_FIRST_ROWS])
    for delimiter in _DELIMITERS:
        rows: list[_Row] = []
        try:
            rows.extend(islice(_rows(text, delimiter), _FIRST_ROWS))
        except csv.Error:
            if not any(is_known(cell) for row in rows for cell in row.cells):
                continue
        if layout := _layout(rows, alone=is_quoted):
            found.append((layout, delimiter))
    return max(found, key=lambda each: each[0].weight, default=None)


def _rows(text: str, delimiter: str) -> Iterator[_Row]:
    csv.field_size_limit(MAX_RESULT_BYTES)
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    number = 1
    for cells in reader:
        yield _Row(number, [cell.strip().lstrip("\ufeff") for cell in cells])
        number = reader.line_num + 1


def _layout(rows: list[_Row], *, alone: bool) -> _Layout | None:
    """None if it is no table of predictions. With `alone`, SQL with nothing before it is one."""
    above = list(takewhile(lambda row: not any(map(holds_sql, row.filled)), rows))
    first = rows[len(above)] if len(above) < len(rows) else None
    headers = [
        _Layout((sum(map(is_known, row.cells)), len(row.filled)), row.cells, place)
        for place, row in enumerate(above, 1)
        if row.filled and not any(cell.isdecimal() or cell[:3] == "```" for cell in row.cells)
    ]
    header = max(reversed(headers), key=lambda each: each.weight, default=None)
    if header and any(is_id(name) or is_usual(name) for name in header.names):
        return header
    # Other names may be a model's apology, above queries with commas in them.
    widths = {len(row.cells) for row in rows[len(above) :] if row.filled}
    if header and header.weight[1] > 1 and widths == {len(header.names)}:
        return header
    if not first:
        return None
    place = next(n for n, cell in enumerate(first.cells) if holds_sql(cell))
    before = first.cells[:place]
    if not all(map(_NAME.fullmatch, before)) or not (any(before) or alone):
        return None
    # Rows above the first query are tasks with no prediction if they begin as its row does.
    start = len(above)
    while any(before) and start and all(map(_NAME.fullmatch, above[start - 1].cells)):
        start -= 1
    columns = [[*row.cells, *[""] * len(first.cells)] for row in rows[start:] if row.filled]
    names = [_guessed([row[n] for row in columns], n) for n in range(len(first.cells))]
    return _Layout((0, len(names)), names, start if any(before) or header else 0)


def _guessed(cells: list[str], place: int) -> str:
    """A name for a column that has none."""
    filled = list(filter(None, cells))
    if filled and all(map(_NAME.fullmatch, filled)):
        is_numbered = all(any(map(str.isdecimal, cell)) for cell in filled)
        if is_numbered and len(set(filled)) == len(filled):
            return "index" if filled[0].isdecimal() else "id"
        if not is_numbered:
            return "database"
    return f"column {place + 1}"
