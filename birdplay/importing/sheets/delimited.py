"""The table in a CSV file. Its copy is ours to change, so what is not a row is blanked out."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from birdplay.db.catalog import literal
from birdplay.importing.sheets import header
from birdplay.importing.sheets.dialect import SEPARATOR_LINE, Dialect, sniff
from birdplay.importing.sheets.grid import Grid
from birdplay.importing.sheets.header import Row
from birdplay.importing.sheets.spelling import SPACES, trimmed
from birdplay.settings import MAX_ROW_BYTES

_CHUNK = 1 << 20
_FIRST_ROWS = 100
_TAIL_BYTES = 1 << 14
_BUT_QUOTES_AND_LINE_ENDS = bytes(set(range(256)) - set(b'"\n'))
_NO_SEPARATOR = "\x1f"


@dataclass
class Delimited(Grid):
    copy: Path = field(kw_only=True)
    """In UTF-8."""
    dialect: Dialect = field(default_factory=Dialect)
    _spans_lines: bool = False
    _is_spaced: bool = False

    def find_table(self, dialect: Dialect | None = None) -> bool:
        """False if the file is empty."""
        with self._open() as text:
            start = text.read(_CHUNK >> 4) + text.readline(MAX_ROW_BYTES)
        self.dialect = dialect or sniff(self.engine, start)
        if not dialect and SEPARATOR_LINE.match(start):
            self._blank(1)
        self._scan()
        rows = self._first_rows()
        if not dialect and self._is_one_column(rows):
            self.dialect = replace(self.dialect, separator=_NO_SEPARATOR)
            rows = self._first_rows()
        if not rows:
            return False
        self.is_comma_separated = not dialect and self.dialect.separator == ","
        last_line = self._take_header(rows)
        self.origin.require_narrow(len(self.headers))
        with self._open() as text:
            top = "".join(islice(text, last_line)).rstrip("\n").rpartition("\n")[2]
        cuts = top.count(self.dialect.separator)
        self._is_spaced = not dialect and 0 < cuts == top.count(f"{self.dialect.separator} ")
        self._blank(last_line)
        self.relation = self._relation()
        self._drop_footer()
        if self._spans_lines and self.dialect.quote:
            # DuckDB drops a cell whose quote is never closed. This blank row makes it fail.
            with self.copy.open("ab") as file:
                file.write('\n"\xa0"\n'.encode())
        return True

    def _open(self) -> io.TextIOWrapper:
        return self.copy.open(encoding="utf-8", newline="\n")

    def _scan(self) -> None:
        self.needs_escapes = False
        with self.copy.open("rb") as file:
            while chunk := file.read(_CHUNK):
                rest = file.readline(MAX_ROW_BYTES)
                if len(rest) == MAX_ROW_BYTES:
                    raise self.origin.error(_too_long())
                chunk += rest
                has_quotes = b'"' in chunk
                if has_quotes and not self._spans_lines:
                    quotes = chunk.translate(None, _BUT_QUOTES_AND_LINE_ENDS)
                    self._spans_lines = b'"' in quotes.replace(b'""', b"")
                has_tabs = b"\t" in chunk and (has_quotes or self.dialect.separator != "\t")
                self.needs_escapes |= has_tabs or b"\\" in chunk or b"\r" in chunk
        self._spans_lines |= self.dialect.escape == "\\"
        self.needs_escapes |= self._spans_lines

    def _rows(self, lines: Iterable[str], *, strict: bool = False) -> Iterator[Row]:
        """Those that are not empty."""
        read = 0

        def counted() -> Iterator[str]:
            nonlocal read
            for line in lines:
                read += 1
                yield line

        first = 1
        try:
            for cells in self.dialect.records(counted(), strict=strict):
                self.engine.check()
                if "".join(cells).strip():
                    yield Row(cells, first, read)
                first = read + 1
        except csv.Error:
            problem = 'a cell begins with " and does not end with one. Inside a cell, write "".'
            raise self.origin.error(problem, first) from None

    def _first_rows(self) -> list[Row]:
        with self._open() as file:
            rows = list(islice(self._rows(file), _FIRST_ROWS))
        self.origin.require_narrow(max((len(row.filled) for row in rows), default=0))
        return rows

    def _is_one_column(self, rows: list[Row]) -> bool:
        """Whether the separator is only a part of its values, as in 12,50 or in Smith, Ada."""
        if len(rows) < 2 or len(rows[0].cells) > 1 or rows[0].is_remark:
            return False
        place = header.first_row(rows)
        if not place:
            widths = {len(row.cells) for row in rows[1:]}
            return (self.dialect.separator == "," and widths == {2}) or 1 in widths
        if rows[place].first_line > rows[place - 1].last_line + 1 or " " in rows[0].text:
            return False
        with self._open() as file:
            line = next(islice(file, rows[place].first_line - 1, None))
        is_value = place == 1 and not header.is_header(rows[1], rows[2:])
        return is_value or f"{self.dialect.separator} " in line

    def _take_header(self, rows: list[Row]) -> int:
        """Gives the last line that is not one of the table's rows."""
        place = header.first_row(rows)
        titles, top, below = rows[:place], rows[place], rows[place + 1 :]
        if titles:
            what = "a title" if len(titles) == 1 else f"the first of {len(titles)} rows of titles"
            self._left_out(titles[0], what)
        if not header.is_header(top, below):
            self.headers = [""] * max(len(row.cells) for row in rows[place:])
            self.warnings.append(
                f"{self.origin.at(short=True)} has no header, so its columns are numbered."
            )
            return top.first_line - 1
        upper = titles[-1] if titles and titles[-1].last_line + 1 == top.first_line else Row([])
        self.headers = header.names(upper, top)
        if below and header.is_units(below[0], below[1:]):
            self.units = {n: c.strip("()[]") for n, c in below[0].filled.items() if c != "-"}
            self._left_out(below[0], "the columns’ units")
            return below[0].last_line
        return top.last_line

    def _left_out(self, row: Row, what: str) -> None:
        where = self.origin.at(self.numbered(row.first_line), short=True)
        self.warnings.append(f"{where}: “{row.text[:60]}” was taken for {what}, and is not a row.")

    def _blank(self, lines: int) -> None:
        with self.copy.open("r+b") as file:
            start = b"".join(islice(file, lines))
            file.seek(0)
            file.write(re.sub(rb"[^\n]", b" ", start))

    def _relation(self) -> str:
        names = [f"c{n}" for n in range(len(self.headers))]
        cells = [f"ltrim({name}, ' ') AS {name}" if self._is_spaced else name for name in names]
        separator, quote, escape = map(literal, vars(self.dialect).values())
        # For most rows the first character settles it.
        is_filled = (
            f"if(c0 >= '!' AND c0 < '~', true, {trimmed(f'concat({_commas(names)})')} <> '')"
        )
        return f"""(SELECT {_commas(cells)} FROM read_csv({literal(str(self.copy))},
            auto_detect = false, header = false, delim = {separator}, quote = {quote},
            escape = {escape}, new_line = '\\n', null_padding = true,
            parallel = {not self._spans_lines}, max_line_size = {MAX_ROW_BYTES},
            buffer_size = {2 * MAX_ROW_BYTES}, hive_partitioning = false,
            columns = {{{_commas(f"{name}: 'VARCHAR'" for name in names)}}}) WHERE {is_filled})"""

    def _drop_footer(self) -> None:
        with self.copy.open("rb") as file:
            end = file.seek(0, io.SEEK_END)
            file.seek(max(0, end - _TAIL_BYTES))
            lines = file.readlines()[1:]
        rows = []
        for line in reversed(lines):
            if line.count(b'"') % 2:  # The end of a cell of several lines.
                break
            end -= len(line)
            rows.append((end, Row(next(self.dialect.records([line.decode()]), []))))
        for place, (start, row) in enumerate(rows):
            if not row.filled:
                continue
            above = next((r for _, r in rows[place:] if len(r.filled) != 1), row)
            is_note = header.is_footnote(row, len(self.headers), not above.filled)
            if not is_note and not self._sums(header.totals(row)):
                return
            with self.copy.open("r+b") as file:
                file.truncate(start)
                number = 1 + sum(c.count(b"\n") for c in iter(lambda: file.read(_CHUNK), b""))
            self._left_out(replace(row, first_line=number), "a note" if is_note else "the totals")

    def _sums(self, totals: dict[int, str]) -> bool:
        """Whether one of these is the sum of the other cells in its column."""

        def number(cell: str, mark: str) -> str:
            bare = f"regexp_replace({cell}, '[^0-9{mark}-]', '', 'g')"
            return f"try_cast(replace({bare}, ',', '.') AS double)"

        tests = [
            f"abs(sum({number(f'c{n}', mark)}) - 2 * {number(literal(cell), mark)}) < 0.05"
            for n, cell in totals.items()
            if n < len(self.headers)
            for mark in ".,"
        ]
        return bool(tests) and any(self.select(tests)[0])

    def explain(self) -> None:
        width = len(self.headers)
        with self._open() as file:
            for row in self._rows(file, strict=True):
                if any(row.cells[width:]):
                    problem = (
                        f"it has {len(row.cells)} cells, and the header has {width}. Name every "
                        "column, and put a cell that holds the separator in double quotes."
                    )
                    raise self.origin.error(problem, row.first_line)
                if len("".join(row.cells).encode()) + width > MAX_ROW_BYTES:
                    raise self.origin.error(_too_long(), row.first_line)

    def line_of(self, column: int, cell: str | None, skip: int = 0) -> int | None:
        wanted = (cell or "").strip(SPACES)
        clue = wanted.partition('"')[0]
        with self._open() as file:
            rows = self._rows(file)
            if not self._spans_lines:  # It is far quicker to parse only the lines that may hold it.
                likely = ((n, line) for n, line in enumerate(file, 1) if clue in line)
                rows = (replace(r, first_line=n) for n, line in likely for r in self._rows([line]))
            found = (row.first_line for row in rows if row.filled.get(column, "") == wanted)
            return next(map(self.numbered, islice(found, skip, None)), None)

    def numbered(self, line: int) -> int:
        """A line of the copy, as a message is to number it."""
        return line


def _commas(parts: Iterable[str]) -> str:
    return ", ".join(parts)


def _too_long() -> str:
    return f"a row is over the limit of {MAX_ROW_BYTES >> 20} MiB."
