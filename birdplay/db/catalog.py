"""Read a database's tables from the live catalogue, and describe them as schema text."""

import json
from dataclasses import dataclass
from itertools import groupby

from psycopg.sql import Identifier

from birdplay.db.result import Limits, Result
from birdplay.db.snapshot import Snapshot
from birdplay.errors import ServerError

_LIMITS = Limits(seconds=600, rows=1_000_000)
_COLUMNS = """
SELECT json_build_array(n.nspname, c.relname, c.oid::regclass::text, c.relkind IN ('v', 'm')),
       json_build_array(
           a.attname,
           format_type(a.atttypid, a.atttypmod),
           NOT a.attnotnull,
           EXISTS (SELECT FROM pg_constraint k
                   WHERE k.conrelid = c.oid AND k.contype = 'p' AND a.attnum = ANY (k.conkey)),
           (SELECT k.confrelid::regclass || '(' || quote_ident(f.attname) || ')'
            FROM pg_constraint k
            JOIN pg_attribute f ON f.attrelid = k.confrelid
                               AND f.attnum = k.confkey[array_position(k.conkey, a.attnum)]
            WHERE k.conrelid = c.oid AND k.contype = 'f' ORDER BY k.conname LIMIT 1),
           quote_ident(a.attname))
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
WHERE c.relkind IN ('r', 'p', 'v', 'm') AND NOT c.relispartition
  AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
ORDER BY n.nspname, c.relname, a.attnum
"""


@dataclass(frozen=True)
class TableColumn:
    name: str
    type: str
    nullable: bool
    primary_key: bool
    references: str | None
    sql_name: str
    """The name as it is typed in SQL, in quotes if it needs them."""


@dataclass(frozen=True)
class Table:
    schema: str
    name: str
    sql_name: str
    is_view: bool
    columns: tuple[TableColumn, ...]


def read_tables(snapshot: Snapshot) -> list[Table]:
    tables = []
    for table, rows in groupby(_ask(snapshot, _COLUMNS).rows, key=lambda row: str(row[0])):
        schema, name, sql_name, is_view = json.loads(table)
        columns = tuple(TableColumn(*json.loads(str(row[1]))) for row in rows)
        tables.append(Table(schema, name, sql_name, is_view, columns))
    return tables


def count_rows(snapshot: Snapshot, table: Table) -> int:
    return int(_ask(snapshot, f"SELECT count(*) FROM {_quoted(table)}").rows[0][0] or 0)


def schema_text(snapshot: Snapshot) -> str:
    """CREATE TABLE text with three sample rows, for a database that comes with none."""
    parts = []
    for table in read_tables(snapshot):
        if table.is_view:
            continue
        lines = [
            f"{column.sql_name} {column.type} {'NULL' if column.nullable else 'NOT NULL'}"
            for column in table.columns
        ]
        if key := [column.sql_name for column in table.columns if column.primary_key]:
            lines.append(f"PRIMARY KEY ({', '.join(key)})")
        lines += [
            f"FOREIGN KEY ({column.sql_name}) REFERENCES {column.references}"
            for column in table.columns
            if column.references
        ]
        sample = _ask(snapshot, f"SELECT * FROM {_quoted(table)} LIMIT 3")
        rows = [sample.names, *(["NULL" if c is None else c[:100] for c in r] for r in sample.rows)]
        body = ",\n    ".join(lines)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        shown = "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        parts.append(f"CREATE TABLE {table.sql_name} (\n    {body}\n);\n\nFirst 3 rows:\n{shown}\n")
    return "\n\n".join(parts)


def _quoted(table: Table) -> str:
    return Identifier(table.schema, table.name).as_string()


def _ask(snapshot: Snapshot, text: str) -> Result:
    result = snapshot.run([text], _LIMITS)
    if result.error:
        raise ServerError(f"The database's catalogue cannot be read: {result.error}")
    return result
