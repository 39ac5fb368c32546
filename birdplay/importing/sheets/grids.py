"""Open each kind of spreadsheet as grids: one for a file, or one for each sheet of a workbook."""

import csv
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

from birdplay.errors import FileError
from birdplay.importing.sheets.delimited import Delimited
from birdplay.importing.sheets.dialect import Dialect
from birdplay.importing.sheets.engine import Engine
from birdplay.importing.sheets.files import is_parquet
from birdplay.importing.sheets.grid import Grid, Origin, too_large
from birdplay.importing.sheets.parquet import Parquet
from birdplay.importing.sheets.utf8 import copy_as_utf8
from birdplay.importing.sheets.workbook import Cell, is_workbook, read_sheets
from birdplay.importing.unpacking import head
from birdplay.settings import MAX_TABLE_BYTES

_MARKUP = re.compile(rb"(?i)\W*<(\?xml|!doctype|html|table)")
_EXACT_BELOW = 2**53


def grids_of(engine: Engine, path: Path) -> Iterator[Grid]:
    """None for a file or a sheet that is empty."""
    if is_workbook(path):
        for name, rows in read_sheets(path):
            sheet = _Sheet(engine, Origin(path, name), copy=engine.place())
            sheet.write(rows)
            if sheet.find_table(Dialect()):
                yield sheet
    elif is_parquet(path):
        (parquet := Parquet(engine, Origin(path, ""))).find_table(path)
        yield parquet
    elif _MARKUP.match(head(path)):
        problem = "this is a web page or XML. Open it in a spreadsheet, and save it as xlsx or CSV."
        raise FileError(path, problem)
    else:
        text = Delimited(engine, Origin(path), copy=engine.place())
        text.warnings += copy_as_utf8(path, text.copy, engine.check)
        if text.find_table():
            yield text


@dataclass
class _Sheet(Delimited):
    """A sheet is written as CSV, so that both are read by the same rules."""

    _continued: list[int] = field(default_factory=list)
    """The lines on which a row goes on, because a cell has several."""

    def write(self, rows: Iterable[list[Cell]]) -> None:
        with self.copy.open("w", encoding="utf-8", newline="") as file:
            writer, size = csv.writer(file, lineterminator="\n"), 0
            for number, row in enumerate(rows, 1):
                self.engine.check()
                cells = [self._text(n, cell) for n, cell in enumerate(row)]
                size += writer.writerow(cells)
                for _ in range("".join(cells).count("\n")):
                    self._continued.append(number + len(self._continued) + 1)
                if size > MAX_TABLE_BYTES:
                    raise too_large(self.origin.path)

    def _text(self, place: int, cell: Cell) -> str:
        if isinstance(cell, str):
            return re.sub(r"\r\n?", "\n", cell).replace("\0", "")
        if isinstance(cell, float):
            if cell.is_integer() and abs(cell) < _EXACT_BELOW:
                return str(int(cell))
            self.with_points.add(place)
            # Excel keeps 15 digits. What a float has beyond them is noise.
            return f"{Decimal(f'{cell:.15g}'):f}"
        if isinstance(cell, timedelta):
            minutes, seconds = divmod(round(abs(cell).total_seconds()), 60)
            return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        return str(cell)

    def numbered(self, line: int) -> int:
        return line - bisect_right(self._continued, line)
