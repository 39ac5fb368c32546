"""Write tables as a PostgreSQL dump, from which the database can be built again at any time."""

from collections.abc import Sequence
from pathlib import Path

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


def write_table(table: Table, folder: Path) -> list[Path]:
    batches = table.grid.stream(_row(table))
    paths: list[Path] = []
    batch, size = next(batches, None), 0
    while batch or not paths:
        with (path := folder / f"{table.name}.{len(paths) + 1:04}.sql").open("wb") as file:
            start = _OPENING + _definition(table) * (not paths)
            file.write(f"{start}COPY {quoted(table.name)} FROM stdin;\n".encode())
            written = 0
            while batch and written < PART_BYTES:
                if (size := size + len(batch)) > MAX_TABLE_BYTES:
                    raise too_large(table.grid.origin.path)
                written += file.write(batch)
                batch = next(batches, None)
            file.write(f"\\.\n{_CLOSING}".encode())
        paths.append(path)
    return paths if len(paths) > 1 else [path.rename(folder / f"{table.name}.sql")]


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


def _row(table: Table) -> str:
    """SQL for a row in COPY's text format."""
    cells = []
    for column in table.columns:
        cell = column.stored
        if table.grid.needs_escapes and column.type in ("text", "jsonb", "bytea"):
            for old, new in _ESCAPES.items():
                cell = f"replace({cell}, {literal(old)}, {literal(new)})"
        cells.append(f"coalesce({cell}, '\\N')")
    return f"concat_ws('\t', {', '.join(cells)} || '\n')"
