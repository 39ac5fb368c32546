"""Read the keys, links and views that a change of rows has to respect."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from birdplay.db import catalog
from birdplay.db.catalog import Table, TableColumn
from birdplay.db.result import Limits
from birdplay.db.snapshot import Snapshot
from birdplay.errors import ServerError
from birdplay.morph.parsing import folded
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.spider_schema import SpiderSchema

_NAMES = """(SELECT json_agg(attname ORDER BY array_position({1}, attnum))
             FROM pg_attribute WHERE attrelid = {0} AND attnum = ANY ({1}))"""
_OF_TABLES = "FROM sqlite_master m, {} WHERE m.type = 'table' AND m.sql NOT LIKE 'CREATE VIRTUAL%'"
# Each row is a kind of fact, its table, and the fact as JSON.
_FACTS = {
    Dialect.POSTGRES: f"""
SELECT 'unique', indrelid::regclass::text, json_agg(attname)
FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum > 0
 AND (attnum = ANY (indkey) OR strpos(pg_get_expr(indexprs, indrelid), attname) > 0)
WHERE indisunique AND indrelid >= 16384 GROUP BY indrelid, indexrelid
UNION ALL SELECT 'link', conrelid::regclass::text, json_build_array(
    {_NAMES.format("conrelid", "conkey")}, confrelid::regclass::text,
    {_NAMES.format("confrelid", "confkey")})
FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
UNION ALL SELECT CASE attidentity WHEN 'a' THEN 'identity' ELSE 'generated' END,
    attrelid::regclass::text, to_json(attname)
FROM pg_attribute WHERE attgenerated <> '' OR attidentity = 'a'
UNION ALL SELECT 'view', oid::regclass::text, to_json(pg_get_viewdef(oid))
FROM pg_class WHERE relkind = 'v' AND oid >= 16384
""",
    Dialect.SQLITE: f"""
SELECT 'unique', m.name, json_group_array(c.name)
{_OF_TABLES.format("pragma_index_list(m.name) i, pragma_index_info(i.name) c")}
AND i."unique" GROUP BY m.name, i.name
UNION ALL SELECT 'link', m.name,
    json_array(json_group_array(k."from"), k."table", json_group_array(coalesce(k."to",
        (SELECT p.name FROM pragma_table_info(k."table") p WHERE p.pk = k.seq + 1))))
{_OF_TABLES.format("pragma_foreign_key_list(m.name) k")} GROUP BY m.name, k.id
UNION ALL SELECT 'generated', m.name, json_quote(c.name)
{_OF_TABLES.format("pragma_table_xinfo(m.name) c")} AND c.hidden
UNION ALL SELECT iif(type = 'view', 'view', 'no rowid'), name, json_quote(sql)
FROM sqlite_master WHERE type = 'view' OR sql LIKE '%)%WITHOUT%ROWID%'
""",
}
VIEW_HEAD = re.compile(r"(?is)\A\s*create\s+(\w+\s+){0,3}view\b.*?\bas\b")
_schemas: WeakKeyDictionary[Snapshot, "Schema"] = WeakKeyDictionary()

Key = tuple[int, ...]
"""The positions of some columns."""


@dataclass(eq=False)
class Relation:
    table: Table
    dialect: Dialect
    unique: list[Key] = field(default_factory=list)
    parents: list["Link"] = field(default_factory=list)
    children: list["Link"] = field(default_factory=list)
    generated: set[int] = field(default_factory=set)
    has_identity: bool = False
    has_rowid: bool = True
    definition: str = ""
    """Of a view."""

    @property
    def columns(self) -> tuple[TableColumn, ...]:
        return self.table.columns

    @cached_property
    def primary_key(self) -> Key:
        return tuple(n for n, column in enumerate(self.columns) if column.primary_key)

    @property
    def identifying(self) -> list[Key]:
        """Keys that must stay unique, even where only Spider's list or a foreign key says so."""
        keys = (self.primary_key, *(link.key for link in self.children))
        return [key for key in dict.fromkeys(keys) if key]

    @property
    def keys(self) -> list[Key]:
        return list(dict.fromkeys(tuple(sorted(key)) for key in (*self.identifying, *self.unique)))

    @cached_property
    def positions(self) -> dict[str, int]:
        return {folded(each.name, self.dialect): n for n, each in enumerate(self.columns)}

    def key_of(self, names: list[str | None]) -> Key:
        found = (self.positions.get(folded(name or "", self.dialect)) for name in names)
        return tuple(position for position in found if position is not None)

    def link_from(self, position: int) -> "Link | None":
        return next((link for link in self.parents if position in link.columns), None)

    def row_id(self, alias: str) -> str:
        """SQL for what finds a row again, for as long as it stays unchanged."""
        if self.dialect is Dialect.POSTGRES:
            return f"{alias}.ctid"
        if self.has_rowid:
            return f"{alias}._rowid_"
        parts = (f"hex({alias}.{self.columns[n].sql_name})" for n in self.primary_key)
        return " || '-' || ".join(parts)


@dataclass(frozen=True)
class Link:
    """A foreign key, or a join on a key that is used like one."""

    child: Relation
    columns: Key
    parent: Relation
    key: Key


@dataclass(frozen=True)
class Schema:
    dialect: Dialect
    relations: tuple[Relation, ...]

    def find(self, name: str, schema: str = "") -> Relation | None:
        """By folded names. With no schema, one on the search path comes first."""
        found = [
            each
            for each in self.relations
            if folded(each.table.name, self.dialect) == name and schema in ("", each.table.schema)
        ]
        return min(found, key=lambda each: len(each.table.sql_name), default=None)


def schema_of(snapshot: Snapshot, listed: SpiderSchema | None, limits: Limits) -> Schema:
    if snapshot not in _schemas:
        _schemas[snapshot] = _read(snapshot, listed, limits)
    return _schemas[snapshot]


def _read(snapshot: Snapshot, listed: SpiderSchema | None, limits: Limits) -> Schema:
    dialect = snapshot.dialect
    declared = catalog.read_tables(snapshot)
    relations = [Relation(table, dialect) for table in catalog.with_listed_keys(declared, listed)]
    named = {each.table.sql_name: each for each in relations}
    if dialect is Dialect.SQLITE:
        named = {each.table.name.lower(): each for each in relations}
    for kind, table, fact in (*_facts(snapshot, limits), *_listed_links(listed)):
        if not (relation := named.get(folded(table, dialect))):
            continue
        if kind == "link" and (parent := named.get(folded(fact[1], dialect))):
            link = Link(relation, relation.key_of(fact[0]), parent, parent.key_of(fact[2]))
            known = any(set(link.columns) <= set(each.columns) for each in relation.parents)
            if len(link.columns) == len(link.key) > 0 and not (known and len(fact) > 3):
                relation.parents.append(link)
                parent.children.append(link)
        elif kind == "unique" and (key := relation.key_of(fact)):
            relation.unique.append(key)
        elif kind == "generated":
            relation.generated.update(relation.key_of([fact]))
        elif kind == "view":
            relation.definition = VIEW_HEAD.sub("", fact)
        relation.has_identity |= kind == "identity"
        relation.has_rowid &= kind != "no rowid"
    return Schema(dialect, tuple(relations))


def _facts(snapshot: Snapshot, limits: Limits) -> Iterator[tuple[str, str, Any]]:
    if (result := snapshot.run([_FACTS[snapshot.dialect]], limits)).error:
        raise ServerError(f"The database's catalogue cannot be read: {result.error}")
    for kind, table, fact in sorted(result.rows):
        yield str(kind), str(table), json.loads(str(fact))


def _listed_links(listed: SpiderSchema | None) -> Iterator[tuple[str, str, Any]]:
    for (table, column), (parent, key) in listed.foreign_keys if listed else ():
        yield "link", table, [[column], parent, [key], "unless it is declared"]
