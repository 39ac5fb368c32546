"""Write tables as a PostgreSQL dump, from which the database can be built again at any time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb

from birdplay.db.catalog import literal, quoted
from birdplay.db.loader import LAST_PREFIX
from birdplay.importing.sheets.columns import Column, Table
from birdplay.importing.sheets.grid import too_large
from birdplay.importing.sheets.plan import Key
from birdplay.settings import MAX_TABLE_BYTES

PART_BYTES = 8 << 20
"""A dump is read into memory a file at a time, so a large table has several."""
# As pg_dump's, so that an import knows the dialect at once, and notices a file that is cut short.
_OPENING = (
    "--\n-- PostgreSQL database dump\n--\n"
    "SET client_encoding = 'UTF8';\nSET standard_conforming_strings = on;\n"
)
_CLOSING = "-- PostgreSQL database dump complete\n"
_ESCAPES = {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}


def write_table(table: Table, folder: Path) -> Iterator[Path]:
    rows = _write_rows(table)
    is_split = rows.stat().st_size > PART_BYTES
    opening, number = _OPENING + _definition(table), 1
    with rows.open("rb") as file:
        while (data := file.read(PART_BYTES) + file.readline()) or number == 1:
            table.grid.engine.check()
            path = folder / f"{table.name}{f'.{number:04}' * is_split}.sql"
            with path.open("wb") as out:
                start = f"{opening}COPY {quoted(table.name)} FROM stdin;\n"
                out.writelines([start.encode(), data, f"\\.\n{_CLOSING}".encode()])
            yield path
            opening, number = _OPENING, number + 1
    rows.unlink()


def write_keys(keys: Sequence[Key], folder: Path) -> Path:
    lines, keyed = [], set()
    for key in sorted(keys, key=lambda key: bool(key.target)):
        if key.target:
            rule = f"FOREIGN KEY {_listed(key)} REFERENCES {quoted(key.target.table)} "
            rule += _listed(key.target)
        else:
            rule = f"{'UNIQUE' if key.table in keyed else 'PRIMARY KEY'} {_listed(key)}"
            keyed.add(key.table)
        lines.append(f"ALTER TABLE {quoted(key.table)} ADD {rule};\n")
    path = folder / f"{LAST_PREFIX}00_keys.sql"
    path.write_text(_OPENING + "".join(lines) + _CLOSING, encoding="utf-8")
    return path


def _listed(key: Key) -> str:
    return f"({', '.join(map(quoted, key.columns))})"


def _definition(table: Table) -> str:
    name = quoted(table.name)
    columns = ",\n".join(f"    {quoted(column.name)} {column.type}" for column in table.columns)
    comments = (
        f"COMMENT ON COLUMN {name}.{quoted(column.name)} IS {literal(meaning)};\n"
        for column in table.columns
        if (meaning := _meaning(column, table.grid.units.get(column.place)))
    )
    return f"CREATE TABLE {name} (\n{columns}\n);\n{''.join(comments)}"


def _meaning(column: Column, unit: str | None) -> str:
    header = " ".join(column.header.replace("\0", "").split())
    notes = [f"In {unit}." if unit else "", *(each.note for each in column.spellings)]
    told = " ".join(filter(None, notes))
    if header.lower() == column.name or not header:
        return told
    return f"{header.rstrip('.')}. {told}" if told else header


def _write_rows(table: Table) -> Path:
    """In COPY's text format."""
    grid, cells = table.grid, []
    for column in table.columns:
        cell = column.stored
        if grid.needs_escapes and column.type in ("text", "jsonb", "bytea"):
            for old, new in _ESCAPES.items():
                cell = f"replace({cell}, {literal(old)}, {literal(new)})"
        cells.append(f"coalesce({cell}, '\\N')")
    path = grid.engine.place()
    grid.engine.is_past_limit = lambda: path.stat().st_size > MAX_TABLE_BYTES
    try:
        grid.run(
            f"""COPY (SELECT concat_ws('\t', {", ".join(cells)}) FROM {grid.relation})
            TO {literal(str(path))} (FORMAT csv, HEADER false, QUOTE '', NEW_LINE '\\n')"""
        )
    except duckdb.InterruptException:
        raise too_large(grid.origin.path) from None
    if grid.engine.is_past_limit():
        raise too_large(grid.origin.path)
    return path
