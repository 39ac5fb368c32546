"""Read a database's tables from the live catalogue, and describe them as schema text."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby

from birdplay.db.connection import Connection
from birdplay.db.result import Limits, Result
from birdplay.db.snapshot import Snapshot
from birdplay.errors import ServerError
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.spider_schema import SpiderSchema

Source = Snapshot | Connection
_LIMITS = Limits(seconds=600, rows=1_000_000)
# Partitions are not listed, so a key on one, or to one, counts as its partitioned table's.
_COLUMNS = """
WITH links AS (
    SELECT DISTINCT ON (1, 2)
           coalesce(pg_partition_root(k.conrelid), k.conrelid) AS owner, a.attname,
           coalesce(pg_partition_root(k.confrelid), k.confrelid::regclass)
           || '(' || quote_ident(f.attname) || ')' AS target
    FROM pg_constraint k
    CROSS JOIN unnest(k.conkey, k.confkey) AS pair (own, other)
    JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = pair.own
    JOIN pg_attribute f ON f.attrelid = k.confrelid AND f.attnum = pair.other
    WHERE k.contype = 'f'
    ORDER BY 1, 2, k.conrelid <> pg_partition_root(k.conrelid), k.conname
)
SELECT json_build_array(
           n.nspname, c.relname, c.oid::regclass::text, c.relkind IN ('v', 'm'), c.oid::bigint),
       json_build_array(
           a.attname,
           format_type(a.atttypid, a.atttypmod),
           NOT a.attnotnull,
           EXISTS (SELECT FROM pg_constraint k
                   WHERE k.conrelid = c.oid AND k.contype = 'p' AND a.attnum = ANY (k.conkey)),
           links.target,
           quote_ident(a.attname),
           coalesce(col_description(c.oid, a.attnum), ''))
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN links ON links.owner = c.oid AND links.attname = a.attname
WHERE c.relkind IN ('r', 'p', 'v', 'm') AND NOT c.relispartition
  AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
ORDER BY n.nspname, c.relname, a.attnum
"""
_SQLITE_TABLES = r"""
SELECT name, type = 'view', rowid FROM sqlite_master
WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name
"""
# A foreign key may spell its table in another case, and may leave its column to be understood.
_SQLITE_COLUMNS = """
SELECT c.name, c.type, NOT c."notnull" AND NOT c.pk, c.pk > 0, m.name,
       coalesce(k."to", (SELECT p.name FROM pragma_table_info(m.name) p WHERE p.pk = k.seq + 1))
FROM pragma_table_xinfo({0}) c
LEFT JOIN pragma_foreign_key_list({0}) k ON k."from" = c.name COLLATE NOCASE
LEFT JOIN sqlite_master m ON m.type = 'table' AND m.name = k."table" COLLATE NOCASE
WHERE c.hidden <> 1 GROUP BY c.cid ORDER BY c.cid
"""
_TARGET = re.compile(r'((?:"[^"]*"|[^"(])+)\((.*)\)', re.DOTALL)


@dataclass(frozen=True)
class TableColumn:
    name: str
    type: str
    nullable: bool
    primary_key: bool
    references: str | None
    sql_name: str
    """The name as it is typed in SQL, in quotes if it needs them."""
    comment: str = ""

    @property
    def target(self) -> tuple[str, str] | None:
        """The `sql_name`s of the table and the column that it references."""
        found = _TARGET.fullmatch(self.references or "")
        return (found[1], found[2]) if found else None


@dataclass(frozen=True)
class Table:
    schema: str
    name: str
    sql_name: str
    is_view: bool
    columns: tuple[TableColumn, ...]
    position: int = field(default=0, compare=False, repr=False)
    """Sorts tables into the order in which they were created."""

    @property
    def title(self) -> str:
        """Its name for people, with the schema where SQL needs that."""
        return self.sql_name if "." in self.sql_name else self.name

    @property
    def quoted(self) -> str:
        return f"{quoted(self.schema)}.{quoted(self.name)}"


def read_tables(source: Source, only: frozenset[str] = frozenset()) -> list[Table]:
    """`only` holds names in lower case. Empty, it means all."""
    tables = tables_by(lambda query: source.run([query], _LIMITS), source.dialect)
    return [table for table in tables if not only or table.name.lower() in only]


def with_listed_keys(tables: list[Table], schema: SpiderSchema | None) -> list[Table]:
    """Adds the keys that Spider's `tables.json` lists and the file does not declare."""
    if not schema:
        return tables
    names = {
        (table.name.lower(), column.name.lower()): f"{table.sql_name}({column.sql_name})"
        for table in tables
        for column in table.columns
    }
    targets = {own: names.get(other) for own, other in schema.foreign_keys}

    def keyed(table: Table, column: TableColumn) -> TableColumn:
        name, has_key = (
            (table.name.lower(), column.name.lower()),
            any(each.primary_key for each in table.columns),
        )
        primary = column.primary_key if has_key else name in schema.primary_keys
        references = column.references or targets.get(name)
        return replace(column, primary_key=primary, references=references)

    return [replace(t, columns=tuple(keyed(t, column) for column in t.columns)) for t in tables]


def tables_by(run: Callable[[str], Result], dialect: Dialect) -> list[Table]:
    return list(_sqlite_tables(run) if dialect is Dialect.SQLITE else _postgres_tables(run))


def _postgres_tables(run: Callable[[str], Result]) -> Iterator[Table]:
    for table, rows in groupby(_checked(run(_COLUMNS)).rows, key=lambda row: str(row[0])):
        schema, name, sql_name, is_view, position = json.loads(table)
        columns = tuple(TableColumn(*json.loads(str(row[1]))) for row in rows)
        yield Table(schema, name, sql_name, is_view, columns, position)


def _sqlite_tables(run: Callable[[str], Result]) -> Iterator[Table]:
    for table, is_view, rowid in _checked(run(_SQLITE_TABLES)).rows:
        # A view of a table that has gone, or a virtual table with no module, has no columns.
        rows = run(_SQLITE_COLUMNS.format(literal(table or ""))).rows
        columns = tuple(
            TableColumn(
                name=name or "",
                type=(type_ or "any").lower(),
                nullable=nullable == "1",
                primary_key=key == "1",
                references=f"{typed(other)}({typed(target)})" if other and target else None,
                sql_name=typed(name or ""),
            )
            for name, type_, nullable, key, other, target in rows
        )
        if columns:
            title = table or ""
            yield Table("main", title, typed(title), is_view == "1", columns, int(rowid or 0))


def count_rows(source: Source, table: Table) -> int:
    return int(_ask(source, f"SELECT count(*) FROM {table.quoted}").rows[0][0] or 0)


def definition(table: Table) -> str:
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
    body = ",\n    ".join(lines)
    return f"CREATE TABLE {table.sql_name} (\n    {body}\n);"


def schema_text(
    source: Source, only: frozenset[str] = frozenset(), keys: SpiderSchema | None = None
) -> str:
    """CREATE TABLE text with three sample rows, for a database that comes with none."""
    parts = []
    for table in with_listed_keys(read_tables(source, only), keys):
        if table.is_view:
            continue
        sample = _ask(source, f"SELECT * FROM {table.quoted} LIMIT 3")
        rows = [sample.names, *(["NULL" if c is None else c[:100] for c in r] for r in sample.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        shown = "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        parts.append(f"{definition(table)}\n\nFirst 3 rows:\n{shown}\n")
    return "\n\n".join(parts)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@cache
def typed(name: str) -> str:
    """A name as it is typed for SQLite, which alone knows all its keywords."""
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        return quoted(name)
    with closing(sqlite3.connect(":memory:")) as probe, suppress(sqlite3.Error):
        if probe.execute(f"SELECT {name} FROM (SELECT 7 AS {quoted(name)})").fetchone() == (7,):
            return name
    return quoted(name)


def _ask(source: Source, text: str) -> Result:
    return _checked(source.run([text], _LIMITS))


def _checked(result: Result) -> Result:
    if result.error:
        raise ServerError(f"The database's catalogue cannot be read: {result.error}")
    return result
