"""Read Spider's `tables.json`, which gives each database's keys and its readable names."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import model_validator

from birdplay.errors import FileError
from birdplay.importing.unpacking import read_only
from birdplay.tasks import layout
from birdplay.tasks.spider_schema import ColumnName, SpiderSchema
from birdplay.tasks.task import FileRecord, Name
from birdplay.tasks.textfiles import read_records, validate

_COLUMNS = """
SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c
WHERE m.type = 'table' AND m.rootpage AND m.name NOT LIKE 'sqlite~_%' ESCAPE '~'
"""
_FOREIGN_KEYS = """
SELECT m.name, k."from", k."table",
       coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1), '')
FROM sqlite_master m, pragma_foreign_key_list(m.name) k WHERE m.type = 'table' AND m.rootpage
"""


class Listing(FileRecord):
    """One database's entry. A column is a table's number and a name, and a key is its number."""

    db_id: Name
    table_names_original: list[str]
    column_names_original: list[tuple[int, str]]
    table_names: Sequence[str] = ()
    column_names: Sequence[tuple[int, str]] = ()
    primary_keys: Sequence[int | list[int]] = ()
    foreign_keys: Sequence[tuple[int, int]] = ()

    @model_validator(mode="after")
    def _numbers_are_in_range(self) -> Self:
        tables, columns = self.table_names_original, self.column_names_original
        if any(not -1 <= table < len(tables) for table, _ in columns):
            raise ValueError(f"a column of {self.db_id} is in a table that is not listed")
        keys = [*self.primary, *(number for key in self.foreign_keys for number in key)]
        if any(not 0 <= number < len(columns) for number in keys):
            raise ValueError(f"a key of {self.db_id} is a column that is not listed")
        return self

    @property
    def primary(self) -> list[int]:
        return [n for key in self.primary_keys for n in (key if isinstance(key, list) else [key])]

    @cached_property
    def columns(self) -> list[ColumnName]:
        tables = [*self.table_names_original, ""]  # The table of `*` is -1.
        return [(tables[table].lower(), name.lower()) for table, name in self.column_names_original]

    @property
    def readable_names(self) -> dict[ColumnName, str]:
        """None at all if the lists do not run side by side, since they would then be wrong."""
        owners = [[t for t, _ in each] for each in (self.column_names, self.column_names_original)]
        if owners[0] != owners[1] or len(self.table_names) != len(self.table_names_original):
            return {}
        return {
            column: f"The “{name}” of “{self.table_names[table]}”."
            for column, (table, name) in zip(self.columns, self.column_names, strict=True)
            if table >= 0
        }


def read_listings(folders: Iterable[Path], split: str) -> dict[str, Listing]:
    """By database, in lower case. The split's own file, such as `test_tables.json`, comes first."""
    present = [layout.entries(folder) for folder in folders]
    names = (f"{split}_tables.json", "tables.json")
    found: dict[str, Listing] = {}
    for path in dict.fromkeys(each[name] for name in names for each in present if name in each):
        for line, record in read_records(path):
            listing = validate(Listing, record, path, line)
            found.setdefault(listing.db_id.lower(), listing)
    return found


def described(sqlite: Path, listing: Listing | None) -> tuple[SpiderSchema, dict[ColumnName, str]]:
    """Its schema and readable names. As in the evaluator, the file says which columns there are.

    With no listing, the keys are those that the file declares.
    """
    try:
        with closing(read_only(sqlite)) as connection:
            real = [(t.lower(), c.lower()) for t, c in connection.execute(_COLUMNS)]
            declared = [[n.lower() for n in row] for row in connection.execute(_FOREIGN_KEYS)]
    except sqlite3.Error as error:
        raise FileError(sqlite, f"its tables cannot be read ({error}).") from None
    if not listing:
        keys = tuple(((a, b), (c, d)) for a, b, c, d in declared)
        return SpiderSchema(columns=tuple(real), foreign_keys=keys), {}
    listed, known = listing.columns, set(real)
    schema = SpiderSchema(
        columns=tuple(dict.fromkeys(each for each in (*listed, *real) if each in known)),
        primary_keys=tuple(listed[number] for number in listing.primary),
        foreign_keys=tuple((listed[own], listed[other]) for own, other in listing.foreign_keys),
    )
    return schema, {c: name for c, name in listing.readable_names.items() if c in known}
