"""A database's tables and other objects, as far as check queries are proposed from them."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from birdplay.db import catalog
from birdplay.db.connection import Connection
from birdplay.db.result import Limits, Result
from birdplay.errors import InputError
from birdplay.tasks.dataset import Dialect

OWN = "::regnamespace::text !~ '^(pg_|information_schema$)'"
_POSTGRES_OBJECTS = f"""
SELECT kind, name, coalesce(owner::regclass::text, ''), coalesce(definition, '') FROM (
SELECT oid, CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' ELSE 'sequence' END,
       relname, oid, pg_get_viewdef(oid)
FROM pg_class WHERE relkind IN ('v', 'm', 'S') AND relnamespace{OWN}
UNION ALL SELECT c.oid, 'index', relname, indrelid, pg_get_indexdef(c.oid)
FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE relnamespace{OWN}
 AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = c.oid AND contype <> 'f')
UNION ALL SELECT oid, 'constraint', conname, nullif(conrelid, 0), pg_get_constraintdef(oid)
FROM pg_constraint WHERE contype NOT IN ('t', 'n') AND connamespace{OWN}
UNION ALL SELECT oid, 'trigger', tgname, tgrelid,
       pg_get_triggerdef(oid) || ' DISABLED' || (tgenabled = 'D')
FROM pg_trigger WHERE NOT tgisinternal
UNION ALL SELECT oid, 'trigger', rulename, ev_class, pg_get_ruledef(oid)
FROM pg_rewrite JOIN (SELECT oid AS ev_class FROM pg_class WHERE relnamespace{OWN}) c
 USING (ev_class) WHERE rulename <> '_RETURN'
UNION ALL SELECT oid, 'routine', proname, NULL, pg_get_functiondef(oid)
FROM pg_proc WHERE prokind <> 'a' AND pronamespace{OWN}
UNION ALL SELECT oid, 'type', typname, NULL, (
       SELECT json_agg(enumlabel ORDER BY enumsortorder)::text FROM pg_enum WHERE enumtypid = t.oid)
FROM pg_type t WHERE typtype IN ('e', 'd') AND typnamespace{OWN}
UNION ALL SELECT oid, 'schema', nspname, NULL, '' FROM pg_namespace WHERE oid{OWN}
UNION ALL SELECT oid, 'policy', polname, polrelid, pg_get_expr(polqual, polrelid) FROM pg_policy
) AS objects (id, kind, name, owner, definition)
WHERE id NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e') ORDER BY 1, 2, 3, 4
"""
_SQLITE_OBJECTS = r"""
SELECT type, name, (SELECT o.name FROM sqlite_master o WHERE o.name = m.tbl_name COLLATE NOCASE),
       sql
FROM sqlite_master m WHERE sql > '' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY 1, 2
"""
_POSTGRES_COLUMNS = f"""
SELECT attrelid::regclass::text, attname,
       CASE attidentity WHEN '' THEN pg_get_expr(adbin, adrelid) ELSE 'nextval' END,
       (attgenerated <> '' OR attidentity = 'a')::int, typcategory
FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_type t ON t.oid = atttypid
LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
WHERE attnum > 0 AND relnamespace{OWN}
"""
_SQLITE_COLUMNS = """
SELECT m.name, c.name, coalesce(c.dflt_value, ''), c.hidden > 1,
       CASE WHEN c.type LIKE '%date%' OR c.type LIKE '%time%' THEN 'D'
            WHEN c.type LIKE '%char%' OR c.type LIKE '%text%' OR c.type = '' THEN 'S' ELSE 'N' END
FROM sqlite_master m, pragma_table_xinfo(m.name) c WHERE m.type = 'table'
"""
NUMBER, TEXT, MOMENT, BOOLEAN, RANGE = "N", "S", "D", "B", "R"
"""PostgreSQL's categories of types."""


@dataclass(frozen=True)
class Column(catalog.TableColumn):
    default: str = ""
    """Or the expression that generates it."""
    generated: bool = False
    """Whether no value may be written to it."""
    category: str = TEXT

    @property
    def is_serial(self) -> bool:
        return self.default.startswith("nextval")

    @property
    def shown(self) -> str:
        """What a check selects, since the harness and birdplay read a range differently."""
        return self.sql_name + "::text" * (self.category == RANGE)


class Table(NamedTuple):
    name: str
    sql_name: str
    is_view: bool
    columns: tuple[Column, ...]

    @property
    def key(self) -> list[Column]:
        return [each for each in self.columns if each.primary_key]

    def column(self, name: str) -> Column | None:
        return next((each for each in self.columns if name in (each.name, each.sql_name)), None)


class Object(NamedTuple):
    kind: str
    name: str
    table: str
    """The `sql_name` of the table that it belongs to, if any."""
    definition: str


@dataclass(frozen=True)
class Survey:
    """It reads from a clone that stays as it is, since whatever it runs is undone."""

    connection: Connection
    limits: Limits

    @property
    def on_postgres(self) -> bool:
        return self.connection.dialect is Dialect.POSTGRES

    def run(self, query: str, *write: str) -> Result:
        """The result of the last statement, or the first error."""
        result = self.connection.execute(";\n".join(["BEGIN", *write, query]), self.limits)
        if result.timed_out or self.connection.closed:
            raise InputError(f"Nothing can be proposed. {result.error}")
        self.connection.execute("ROLLBACK", self.limits)
        return result

    def ask(self, query: str) -> Result:
        if (result := self.run(query)).error:
            raise InputError(f"The database cannot be read: {result.error}")
        return result

    @cached_property
    def tables(self) -> dict[str, Table]:
        """With the views, by `sql_name`."""
        rows = self.ask(_POSTGRES_COLUMNS if self.on_postgres else _SQLITE_COLUMNS).rows
        more = {(self._typed(row[0]), row[1]): row[2:] for row in rows}

        def column(table: catalog.Table, own: catalog.TableColumn) -> Column:
            default, generated, category = more.get((table.sql_name, own.name), ("", "0", TEXT))
            found = Column(**vars(own), default=default or "", category=category or TEXT)
            return replace(found, generated=generated == "1")

        return {
            t.sql_name: Table(t.name, t.sql_name, t.is_view, tuple(column(t, c) for c in t.columns))
            for t in catalog.tables_by(self.run, self.connection.dialect)
        }

    @cached_property
    def objects(self) -> list[Object]:
        rows = self.ask(_POSTGRES_OBJECTS if self.on_postgres else _SQLITE_OBJECTS).rows
        return [Object(k or "", n or "", self._typed(t), d or "") for k, n, t, d in rows]

    @cached_property
    def sizes(self) -> dict[str, int]:
        """How many rows each table has."""
        names = [name for name, each in self.tables.items() if not each.is_view]
        return {n: int(self.ask(f"SELECT count(*) FROM {n}").rows[0][0] or 0) for n in names}

    def with_routines(self, definition: str) -> str:
        """With the text of each routine that it calls, directly or not."""
        left = [each for each in self.objects if each.kind == "routine"]
        while called := [each for each in left if mentions(definition, each.name)]:
            definition += "".join(f"\n{each.definition}" for each in called)
            left = [each for each in left if each not in called]
        return definition

    def checksums(
        self, tables: list[Table], *write: str, where: Mapping[str, str] | None = None
    ) -> dict[tuple[str, str], int] | None:
        """Of each column of each table, after the write. None if that fails.

        `where` has a condition, by `sql_name`, for the tables of which only a part counts.
        """
        if self.on_postgres:
            spread, each = "json_build_array", "sum(hashtextextended(ROW({})::text, 0))"
        else:
            spread, each = "json_array", "group_concat(quote({}))"
        columns = [(table, column) for table in tables for column in table.columns]
        # A function takes at most 100 arguments.
        parts = [
            f"(SELECT {spread}({', '.join(each.format(c.sql_name) for c in t.columns[n : n + 90])})"
            f" FROM {t.sql_name} WHERE {(where or {}).get(t.sql_name, 'true')})"
            for t in tables
            for n in range(0, len(t.columns), 90)
        ]
        if (result := self.run(f"SELECT {', '.join(parts) or 1}", *write)).error:
            return None
        cells = result.rows[0] if result.rows and parts else ()
        sums = (value for cell in cells for value in json.loads(cell or "[]"))
        return {(t.sql_name, c.name): hash(s) for (t, c), s in zip(columns, sums, strict=False)}

    def _typed(self, name: str | None) -> str:
        return name or "" if self.on_postgres else catalog.typed(name or "")


def mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", text))
