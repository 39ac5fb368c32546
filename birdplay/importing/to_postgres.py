"""Write a SQLite database as a PostgreSQL dump. Its names go into lower case."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TextIO

from birdplay.db import undecodable
from birdplay.db.catalog import Table, quoted
from birdplay.importing.unpacking import read_only

_ESCAPES = str.maketrans(
    {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r", "\0": undecodable.marks("\0")}
)
_NOT_CARRIED = re.compile(r"\b(DEFAULT|UNIQUE|CHECK|NOCASE|TRIGGER|AUTOINCREMENT)\b")
_AFFINITIES = {"int": "bigint", "real": "double precision", "floa": "double precision"}


def write_dump(source: Path, tables: Sequence[Table], dump: Path) -> Iterator[str]:
    """Yields a warning for each thing that does not carry over."""
    types: dict[tuple[str, str], str] = {}
    keys: dict[str, list[str]] = {}
    real = [table for table in tables if not table.is_view]
    with closing(read_only(source)) as sqlite, dump.open("w", encoding="utf-8", newline="") as out:
        for table in real:
            for column in table.columns:
                query = f"SELECT DISTINCT typeof({quoted(column.name)}) FROM {table.quoted}"
                held = {kind for (kind,) in sqlite.execute(query)} - {"null"}
                types[table.sql_name, column.sql_name] = type_ = _type(held, column.type)
                if type_ == "double precision" and _has_long_integers(sqlite, table, column.name):
                    types[table.sql_name, column.sql_name] = "numeric"
                if type_ == "text" and held - {"text"}:
                    yield f"{table.name}.{column.name} mixes kinds of value, and became text."
            keys[table.sql_name] = _valid_key(sqlite, table)
            for name in _write_table(sqlite, table, types, keys[table.sql_name], out):
                yield (
                    f"{table.name}.{name} holds text that is not UTF-8, or a NUL. Each such byte "
                    "is written out, as in Jos⟨E9⟩, so that different values stay different."
                )
        definitions = " ".join(
            sql for (sql,) in sqlite.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL")
        )
        if lost := sorted(set(_NOT_CARRIED.findall(definitions.upper()))):
            yield f"These were left out wherever they occur: {', '.join(lost)}."
        out.writelines(_foreign_keys(real, types, keys))
    yield from (f"The view {table.name} was left out." for table in tables if table.is_view)


def _type(held: set[str], declared: str) -> str:
    """By the column's values, since SQLite does not enforce its type. Dates stay text."""
    if not held:
        return next((type_ for sign, type_ in _AFFINITIES.items() if sign in declared), "text")
    if held <= {"integer", "real"}:
        return "double precision" if "real" in held else "bigint"
    return "bytea" if held == {"blob"} else "text"


def _has_long_integers(sqlite: sqlite3.Connection, table: Table, column: str) -> bool:
    """Whether it has integers so large that a float cannot tell them apart."""
    long = f"typeof({quoted(column)}) = 'integer' AND {quoted(column)} NOT BETWEEN ? AND ?"
    query = f"SELECT 1 FROM {table.quoted} WHERE {long} LIMIT 1"
    return bool(sqlite.execute(query, (-(2**53), 2**53)).fetchone())


def _valid_key(sqlite: sqlite3.Connection, table: Table) -> list[str]:
    """Its primary key, unless that has a NULL, or 1 beside '1', as SQLite allows."""
    key = [column for column in table.columns if column.primary_key]
    if not key:
        return []
    cells = ", ".join(f"CAST({quoted(column.name)} AS TEXT)" for column in key)
    nulls = " OR ".join(f"{quoted(column.name)} IS NULL" for column in key)
    query = f"SELECT 1 FROM {table.quoted} GROUP BY {cells} HAVING count(*) > 1 OR {nulls} LIMIT 1"
    return [] if sqlite.execute(query).fetchone() else [column.sql_name for column in key]


def _write_table(
    sqlite: sqlite3.Connection,
    table: Table,
    types: dict[tuple[str, str], str],
    key: list[str],
    out: TextIO,
) -> list[str]:
    """Gives the names of the columns in which a byte had to be written out."""
    lines = [f"{_name(c.name)} {types[table.sql_name, c.sql_name]}" for c in table.columns]
    if key:
        names = (_name(column.name) for column in table.columns if column.sql_name in key)
        lines.append(f"PRIMARY KEY ({', '.join(names)})")
    body = ",\n    ".join(lines)
    out.write(f"CREATE TABLE {_name(table.name)} (\n    {body}\n);\n")
    out.write(f"COPY {_name(table.name)} FROM stdin;\n")
    listed = ", ".join(quoted(column.name) for column in table.columns)
    marked: set[int] = set()
    for row in sqlite.execute(f"SELECT {listed} FROM {table.quoted}"):
        cells = [_cell(value) for value in row]
        line = "\t".join(cells)
        if undecodable.MARK.search(line):
            marked |= {index for index, cell in enumerate(cells) if undecodable.MARK.search(cell)}
        out.write(f"{line}\n")
    out.write("\\.\n\n")
    return [table.columns[index].name for index in sorted(marked)]


def _foreign_keys(
    tables: Sequence[Table], types: dict[tuple[str, str], str], keys: dict[str, list[str]]
) -> Iterator[str]:
    by_name = {table.sql_name: table for table in tables}
    for table in tables:
        for column in table.columns:
            other, field = column.target or ("", "")
            own = types[table.sql_name, column.sql_name]
            if [k.lower() for k in keys.get(other, ())] == [field.lower()] and types[
                other, keys[other][0]
            ] == own:
                # SQLite seldom enforces them, so the rows that are there need not obey.
                yield (
                    f"ALTER TABLE {_name(table.name)} ADD FOREIGN KEY ({_name(column.name)}) "
                    f"REFERENCES {_name(by_name[other].name)} NOT VALID;\n"
                )


def _name(name: str) -> str:
    return quoted(name.lower())


def _cell(value: Any) -> str:
    if value is None:
        return "\\N"
    return f"\\\\x{value.hex()}" if isinstance(value, bytes) else str(value).translate(_ESCAPES)
