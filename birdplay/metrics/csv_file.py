"""Find the table in a CSV file: its separator, its header below any title, and its NULLs."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from birdplay.errors import FileError
from birdplay.settings import MAX_RESULT_BYTES

_DELIMITERS = "\t;,"
_SAMPLE_LINES = 50
_MOST_TITLE_LINES = 10
_NUMERIC = re.compile(r"\s*[-+]?[0-9][0-9.,:/ -]*(?:[eE][-+]?[0-9]+)?|NaN|-?[iI]nf(?:inity)?")
_NAME = re.compile(r"[a-z_]\w*")
_PROSE = re.compile(r"#.*|.*:|[^\s()]+(?: [^\s()]+){2}.*")
_DECIMAL_COMMA = re.compile(r"\A(-?(?:0|[1-9][0-9]*)),([0-9]+(?:[eE][-+]?[0-9]+)?)\Z")
# Python's reader cannot tell `""` from nothing before 3.12, and no text file holds a NUL.
_QUOTED_EMPTY = "\0"


@dataclass(frozen=True)
class _Record:
    cells: list[str]
    line: int
    text: str

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip(f" {_QUOTED_EMPTY}")]

    @property
    def is_blank(self) -> bool:
        return not self.text.strip(" \n")

    @property
    def has_number(self) -> bool:
        return any(map(_NUMERIC.fullmatch, self.cells))


def read_csv(text: str, path: Path) -> tuple[list[str], list[list[str | None]]]:
    """The names and the rows, with None for NULL."""
    text = re.sub(r"\r+\n?", "\n", text)
    hint = re.match(r"\s*sep=(.)\n", text)  # Excel's own way to name the delimiter.
    text = "\n" * hint[0].count("\n") + text[hint.end() :] if hint else text
    delimiter = hint[1] if hint else _delimiter(text)
    records = _records(text, delimiter, path)
    first = next((place for place, record in enumerate(records) if record.filled), None)
    if first is None:
        raise FileError(path, "the file is empty. Its first line must name the columns.")
    records = records[first:]
    start = _header(records, delimiter, path) if delimiter else None
    if start is None:
        records = _records(text, None, path)[first:]
        header, *body = records[_lone_header(records, path) :]
    else:
        header, *body = _rectangle(records[start], records[start + 1 :], path)
    # In one column an empty line is a row: it is how psql and our own downloads write NULL.
    body = [record for record in body if len(header.cells) == 1 or not record.is_blank]
    columns = [_values(header, body, place) for place in range(len(header.cells))]
    # Spreadsheets choose semicolons where the comma is the decimal mark, and then do not quote it.
    if delimiter == ";" or (start is None and delimiter == ","):
        columns = [[c and _DECIMAL_COMMA.sub(r"\1.\2", c) for c in each] for each in columns]
    names = [name.strip(_QUOTED_EMPTY) for name in header.cells]
    return names, [list(row) for row in zip(*columns, strict=True)]


def _delimiter(text: str) -> str | None:
    """The one that cuts the most lines into as many cells. None if there is one column."""
    bare = re.sub(r'"[^"]*"|\([^()\n]*\)', "x", text)
    lines = [line for line in bare.split("\n", 2 * _SAMPLE_LINES)[:_SAMPLE_LINES] if line.strip()]

    def agreeing(delimiter: str) -> int:
        counts = Counter(line.count(delimiter) for line in lines if delimiter in line)
        return max(counts.values(), default=0)

    best = max(_DELIMITERS, key=agreeing)
    return best if agreeing(best) else None


def _records(text: str, delimiter: str | None, path: Path) -> list[_Record]:
    mark = re.escape(delimiter or "\n")
    quoted = re.compile(rf'(?<![^\n{mark}]) *"[^"]*(?:""[^"]*)*"')
    marked = quoted.sub(lambda cell: _QUOTED_EMPTY if cell[0].strip() == '""' else cell[0], text)
    lines = io.StringIO(marked).readlines()
    csv.field_size_limit(MAX_RESULT_BYTES)
    shown = (re.sub(r'"[^"]*"|\([^()]*\)', "x", line) for line in lines[:_MOST_TITLE_LINES])
    gaps = [gap == " " for line in shown for gap in re.findall(rf"{mark}(?=([^\n{mark}]))", line)]
    spaced = 2 * sum(gaps) > len(gaps) and gaps[0]
    reader = csv.reader(
        lines,
        delimiter=delimiter or "\x1f",
        strict=True,
        skipinitialspace=spaced and delimiter in (",", ";"),
    )
    records, start = [], 0
    try:
        for cells in reader:
            records.append(_Record(cells or [""], reader.line_num, lines[start]))
            start = reader.line_num
    except csv.Error as error:
        raise FileError(path, f"not valid CSV ({error}).", reader.line_num) from None
    return records


def _header(records: Sequence[_Record], delimiter: str, path: Path) -> int | None:
    """The header's place. None if the delimiter is only text in the file's one column."""
    first = records[0]
    titled = next((n for n in range(1, _MOST_TITLE_LINES) if _is_below_title(records, n)), None)
    if titled is None:
        is_cut = len(first.cells) > 1 and delimiter in re.sub(r"\([^()]*\)", "", first.text)
        is_short = delimiter == "," and not all(map(_is_lone_value, records[1:]))
        return 0 if is_cut or (is_short and len(first.cells) == 1) else None
    # No writer quotes a lone column for the sake of a tab or a semicolon in it.
    is_odd = (delimiter == "," or len(first.cells) > 1) and not _NAME.fullmatch(first.filled[0])
    is_sure = is_odd or titled > 1 or _PROSE.fullmatch(first.cells[0])
    if is_sure or _names_numbers(records[titled], records[titled + 1 :]):
        return titled
    if len(first.cells) > 1:
        return 0
    _require_quoted(first, path)
    return None


def _is_lone_value(record: _Record) -> bool:
    return len(record.cells) == 1 or bool(_DECIMAL_COMMA.match(record.text.strip()))


def _is_below_title(records: Sequence[_Record], place: int) -> bool:
    """Whether this record could name the columns, and what is above it could not."""
    above, below = records[:place], [each for each in records[place + 1 :] if each.filled]
    if place >= len(records) or len((record := records[place]).filled) < 2:
        return False
    # Years may be names, but `n,` above `Ada,1` is a header that leaves a column unnamed.
    is_title = len(above[0].cells) == 1 or _PROSE.fullmatch(above[0].cells[0]) or place > 1
    if _NUMERIC.fullmatch(record.filled[0]) or (record.has_number and not is_title):
        return False
    if any(len(each.cells) < len(record.filled) for each in below):
        return False
    if all(len(each.filled) < 2 for each in above):
        # A header may leave its first column unnamed, as pandas does its index.
        return not above[-1].filled or bool(above[-1].cells[0]) or not record.cells[0]
    # A title with the delimiter in it needs an empty line beneath.
    is_narrower = all(len(each.filled) < len(record.filled) for each in above)
    if is_narrower:
        return not above[-1].filled
    return above[-1].is_blank and _names_numbers(record, below)


def _names_numbers(record: _Record, below: Sequence[_Record]) -> bool:
    """Whether a word of this record stands above a column that holds only numbers."""
    for place, name in enumerate(record.cells):
        values = [cell for each in below for cell in each.cells[place : place + 1]]
        values = [cell for cell in values if cell.strip(_QUOTED_EMPTY)]
        if (
            name
            and values
            and not _NUMERIC.fullmatch(name)
            and all(map(_NUMERIC.fullmatch, values))
        ):
            return True
    return False


def _lone_header(records: Sequence[_Record], path: Path) -> int:
    """The header's place in a file of one column, where a title is much like any other line."""
    first = records[0]
    is_prose = _PROSE.fullmatch(first.cells[0])
    for place, record in enumerate(records[1:_MOST_TITLE_LINES], 1):
        if record.has_number:
            break
        if record.filled and _names_numbers(record, records[place + 1 :]):
            if not first.text.startswith('"') and (is_prose or not records[place - 1].filled):
                return place
            _require_quoted(first, path)
    if is_prose and len(records) > 2 and not records[1].filled and not records[2].has_number:
        _require_quoted(first, path)
    return 0


def _require_quoted(first: _Record, path: Path) -> None:
    if not first.text.startswith('"'):
        problem = (
            f"{first.cells[0][:60]!r} may be a title, or the name of the only column. "
            "Delete it if it is a title, or else put it in double quotes."
        )
        raise FileError(path, problem, first.line)


def _rectangle(header: _Record, body: Sequence[_Record], path: Path) -> list[_Record]:
    """Without the columns that have no name and no value, as a trailing separator makes."""
    width = len(header.cells)
    named = max(place for place, name in enumerate(header.cells, 1) if name in header.filled)
    for record in body:
        is_short = len(record.cells) < named and not record.is_blank
        if is_short or any(cell.strip() for cell in record.cells[width:]):
            problem = f"it has {len(record.cells)} cells, and the header has {width}."
            raise FileError(path, problem, record.line)
    rows = [(each, each.cells + [""] * (width - len(each.cells))) for each in (header, *body)]
    used = [n for n in range(width) if any(row[n].strip(f" {_QUOTED_EMPTY}") for _, row in rows)]
    return [replace(record, cells=[row[n] for n in used]) for record, row in rows]


def _values(header: _Record, body: Sequence[_Record], place: int) -> list[str | None]:
    """`""` is an empty text, as in PostgreSQL, except where it is some writer's way to say NULL."""
    cells = [record.cells[place] for record in body]
    others = [cell for cell in cells if cell.strip(_QUOTED_EMPTY)]
    is_numeric = bool(others) and all(map(_NUMERIC.fullmatch, others))
    # Python and pandas never write an empty line.
    is_pythons = len(header.cells) == 1 and not header.text.startswith('"') and "" not in cells
    empty = None if is_numeric or is_pythons else ""
    return [empty if cell == _QUOTED_EMPTY else cell or None for cell in cells]
