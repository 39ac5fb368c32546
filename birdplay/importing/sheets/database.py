"""The tables of some spreadsheets: named, typed, previewed and written as one database."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from birdplay.errors import FileError, InputError, did_you_mean
from birdplay.importing.sheets import dump
from birdplay.importing.sheets.columns import Table
from birdplay.importing.sheets.engine import started
from birdplay.importing.sheets.files import spreadsheets_in
from birdplay.importing.sheets.grid import Grid, too_large
from birdplay.importing.sheets.grids import grids_of
from birdplay.importing.sheets.keys import accepted_keys, suggested_keys
from birdplay.importing.sheets.names import distinct, sql_name
from birdplay.importing.sheets.plan import Choices, ColumnPreview, Preview, TablePreview
from birdplay.importing.unpacking import Scratch
from birdplay.settings import MAX_TABLE_BYTES, MAX_TABLES

_SHOWN_ROWS = 5
_UNNAMED_SHEET = re.compile(r"(?i)(sheet|tabelle|feuil(le)?|hoja|foglio|blad|planilha|лист) ?1?")
_PREDICTED = re.compile(r"pred|generated|(question|instance|task|db)_?id")
_QUERY = re.compile(r"(?is)\W*(sql\s+)?(select\s.*\bfrom\s|with\s.*\bselect\s)")


@dataclass
class Database:
    choices: Choices
    tables: dict[str, Table] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def questions(self) -> dict[str, str]:
        return {
            k: q for table in reversed(self.tables.values()) for k, q in table.questions.items()
        }

    def preview(self) -> Preview:
        tables = [
            TablePreview(
                name,
                table.grid.select(["count(*)"])[0][0],
                [ColumnPreview(c.name, c.header, c.type, c.stated) for c in table.columns],
                [
                    list(row)
                    for row in table.grid.select(
                        [column.stored for column in table.columns], f"LIMIT {_SHOWN_ROWS}"
                    )
                ],
            )
            for name, table in self.tables.items()
        ]
        keys = list(map(str, suggested_keys(self.tables)))
        return Preview(tables, keys, self.questions, self.warnings)

    def write(self, folder: Path) -> tuple[Path, ...]:
        if self.questions:
            raise InputError("\n".join(self.questions.values()))
        folder.mkdir()
        dumps = [path for table in self.tables.values() for path in dump.write_table(table, folder)]
        wanted = self.choices.keys
        keys = (
            suggested_keys(self.tables)
            if wanted is True
            else accepted_keys(self.tables, wanted or ())
        )
        dumps += [dump.write_keys(keys, folder)] if keys else []
        return tuple(sorted(dumps, key=lambda path: path.name))


@contextmanager
def opened(path: Path, choices: Choices, scratch: Scratch) -> Iterator[Database]:
    too_many = FileError(path, f"it holds more than the limit of {MAX_TABLES} tables.")
    files = list(islice(spreadsheets_in(path), MAX_TABLES + 1))
    if len(files) > MAX_TABLES:
        raise too_many
    for file in files:
        is_packed = file.suffix.lower() == ".gz"
        if file.stat().st_size > MAX_TABLE_BYTES or (
            is_packed and not scratch.fits_unpacked(file, MAX_TABLE_BYTES)
        ):
            raise too_large(file)
    database, grids = Database(choices), []
    with started(scratch.place("tables"), scratch.cancel) as engine:
        for file in files:
            found = list(grids_of(engine, file))
            database.warnings += [f"{file.name} is empty, and was left out."] * (not found)
            for grid in found:
                if not (what := _not_data(grid)):
                    grids.append(grid)
                elif len(files) == len(found) == 1:
                    raise grid.origin.error(what)
                else:
                    database.warnings.append(f"{grid.origin.at(short=True)} was left out: {what}")
            if len(grids) > MAX_TABLES:
                raise too_many
        if not grids:
            reason = "the file is empty." if path.is_file() else "it holds no table."
            raise FileError(path, " ".join([reason, *database.warnings * path.is_dir()]))
        types = {name.strip().lower(): type_ for name, type_ in choices.types.items()}
        for name, grid in zip(_names(grids), grids, strict=True):
            database.tables[name] = Table.named(name, grid, types)
        known = [f"{t.name}.{c.name}" for t in database.tables.values() for c in t.columns]
        for name in types.keys() - set(known):
            raise InputError(
                f"There is no column {name} to give a type.{did_you_mean(name, known)}"
            )
        for table in database.tables.values():
            table.find_types(choices)
            database.warnings += table.grid.warnings
        yield database


def _names(grids: list[Grid]) -> list[str]:
    """After the sheet or the file. Two of one name are told apart by their file or their folder."""
    sheets = Counter(grid.origin.path for grid in grids)
    pairs = []
    for grid in grids:
        path, sheet = grid.origin.path, grid.origin.sheet
        stem = Path(re.sub(r"(?i)\.gz$", "", path.name)).stem
        is_named = sheet and not (sheets[path] == 1 and _UNNAMED_SHEET.fullmatch(sheet))
        pairs.append((stem, sheet or "") if is_named else (path.parent.name, stem))
    places = {name: {p for p, n in pairs if sql_name(n) == sql_name(name)} for _, name in pairs}
    return distinct(
        sql_name(f"{place} {name}" if len(places[name]) > 1 else name) or "data"
        for place, name in pairs
    )


def _not_data(grid: Grid) -> str | None:
    """What it is instead, if it is one of the other tables that come with a benchmark."""
    headers = {sql_name(header) for header in grid.headers}
    if {"original_column_name", "column_description"} <= headers:
        return "it describes the columns of a BIRD-SQL database. Import the folder with dev.json."
    if any(map(_PREDICTED.match, headers)) or headers & {"sql", "model_sql"}:
        cells = (cell for row in grid.select(["*"], "LIMIT 5") for cell in row if cell)
        if any(map(_QUERY.match, cells)):
            return (
                "it holds predictions or gold, not data. Predictions are graded on the Dashboard."
            )
    return None
