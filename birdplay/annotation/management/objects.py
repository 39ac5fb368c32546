"""Propose the checks of views, indexes and the rest of the schema."""

import re
from collections.abc import Iterable, Iterator

from birdplay.annotation.management.change import Change, is_volatile, select
from birdplay.annotation.management.rows import TableChange
from birdplay.annotation.management.survey import OWN, Column, Table, mentions
from birdplay.db.catalog import literal
from birdplay.settings import MAX_GRADED_ROWS
from birdplay.tasks.checks import Check

_NAMES = """SELECT name FROM (
    SELECT relname FROM pg_class UNION SELECT conname FROM pg_constraint
    UNION SELECT tgname FROM pg_trigger UNION SELECT rulename FROM pg_rules
    UNION SELECT proname FROM pg_proc UNION SELECT typname FROM pg_type
    UNION SELECT nspname FROM pg_namespace UNION SELECT polname FROM pg_policy
) AS objects (name)
WHERE name IN ({})"""
_SQLITE_NAMES = "SELECT lower(name) FROM sqlite_master WHERE name COLLATE NOCASE IN ({})"
_WIDTHS = f"""SELECT relname, count(*) AS columns
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
WHERE relkind IN ('r', 'p') AND attnum > 0 AND NOT attisdropped
  AND relnamespace{OWN}{{}}
GROUP BY relname"""
_BUT_ROW_NUMBERS = """
  AND (relname <> {} OR attname IN ({})
       OR pg_get_serial_sequence(c.oid::regclass::text, attname) IS NULL)"""
_DEFAULTS = """SELECT attname FROM pg_attribute
WHERE attrelid = {}::regclass AND attname IN ({}) AND (atthasdef OR attidentity <> '')"""
_ACTIONS = """
UNION ALL SELECT concat(conname, ': on delete ', confdeltype, ', on update ', confupdtype)
FROM pg_constraint WHERE conname IN ({})"""
_ASKS_FOR_DEFAULT = re.compile(r"(?i)\b(default|auto|serial|identity)")
_SQLITE_WIDTHS = """SELECT lower(name), (SELECT count(*) FROM pragma_table_xinfo(m.name)) AS columns
FROM sqlite_master m WHERE type = 'table' AND name NOT LIKE 'sqlite%'"""
_INDEXES = """SELECT
    substring(pg_get_indexdef(indexrelid) FROM ' USING (.*?)(?: WHERE .*)?$') AS keys{}
FROM pg_index WHERE indrelid = {}::regclass AND NOT indisunique"""
_COVERED = """CREATE FUNCTION pg_temp.covered(t regclass, condition text, OUT n bigint)
LANGUAGE plpgsql STRICT AS $$
BEGIN EXECUTE format('SELECT count(*) FROM %s WHERE %s', t, condition) INTO n; END $$"""
_COVERED_ROWS = ",\n    pg_temp.covered(indrelid, pg_get_expr(indpred, indrelid)) AS covered_rows"
_SQLITE_INDEXES = """SELECT (SELECT group_concat(coalesce(lower(name), '?') || ' ' || "desc")
        FROM pragma_index_xinfo(i.name) WHERE key) AS keys, partial
FROM pragma_index_list({}) i WHERE NOT "unique\""""
_TYPES = """SELECT attname, {} FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
WHERE attrelid = {}::regclass AND attname IN ({})"""
_COMMENTS = """SELECT attname, description FROM pg_description
LEFT JOIN pg_attribute ON attrelid = objoid AND attnum = objsubid WHERE objoid = {}::regclass"""
_IF_SENTENCE = re.compile(r"(?i)(?:^|(?<=[.!?] ))if [^.!?]*")
_BEFORE_A_NAME = r"""(["'`“‘]|\b(called|named|call it|trigger|index|constraint|type|sequence) )"""
_KINDS_OF_TYPE = "NSDB"


def of_views(change: Change) -> Iterator[Check]:
    after = change.after
    views = [each for each in change.made if each.kind.endswith("view")]
    refreshed = [
        each
        for each in after.objects
        if each.kind == "materialized view" and each not in views
        if mentions(change.golds, each.name)
    ]
    for view in [*change.asked_for(views), *refreshed]:
        if not (table := after.tables.get(view.table)):
            continue
        yield view_check(change, table, f"{view.name} gives the right rows")
        if not change.names_columns(table):
            # A plain word may be in the request by chance, but hardly one with an underscore.
            own = [c for c in table.columns if "_" in c.name and mentions(change.request, c.name)]
            if own:
                query = select(table, (each.shown for each in own)) + " LIMIT 0"
                yield Check(title=f"{view.name} has the columns that are asked for", query=query)
        name = literal(table.sql_name if after.on_postgres else table.name)
        query = f"SELECT relkind, relnatts AS columns FROM pg_class WHERE oid = {name}::regclass"
        if not after.on_postgres:
            query = f"SELECT type, (SELECT count(*) FROM pragma_table_info({name})) AS columns\n"
            query += f"FROM sqlite_master WHERE name = {name} COLLATE NOCASE"
        yield Check(title=f"{view.name} is a {view.kind}, with no other columns", query=query)


def view_check(change: Change, view: Table, title: str) -> Check:
    """By its columns' names if the request gives them, and otherwise in any order."""
    after = change.after
    definition = "".join(each.definition for each in after.objects if each.table == view.sql_name)
    if (sums := after.checksums([view])) is None:  # It may not have been filled yet.
        return Check(title=title, query=select(view, "*"), fails=True)
    columns = list(view.columns)
    if is_volatile(definition):
        again = change.again.checksums([view]) or {}
        columns = [c for c in columns if sums[at := (view.sql_name, c.name)] == again.get(at)]
    by_name = change.names_columns(view) or len(columns) < len(view.columns)
    query = select(view, (each.shown for each in columns) if by_name else "*")
    if int(after.ask(select(view, ())).rows[0][0] or 0) > MAX_GRADED_ROWS:
        return Check(
            title=title, write=change.in_utc(columns), query=change.checksum(view, columns)
        )
    ordered = change.conditions.order and mentions(definition, "order by")
    return change.computing(title, query, any_column_order=not by_name, ordered=ordered)


def of_indexes(change: Change) -> Iterator[Check]:
    """By what they cover and not by name. A unique one is checked by what it refuses."""
    plain = [e for e in change.made if e.kind == "index" and not mentions(e.definition, "unique")]
    for name in dict.fromkeys(each.table for each in plain):
        title = f"{name} has the right indexes"
        if not change.after.on_postgres:
            query = _SQLITE_INDEXES.format(literal(change.after.tables[name].name))
            yield Check(title=title, query=query)
        else:
            partial = any(e.table == name and " WHERE " in e.definition for e in plain)
            query = _INDEXES.format(_COVERED_ROWS * partial, literal(name))
            yield Check(title=title, write=(_COVERED,) * partial, query=query)


def of_columns(change: Change, tables: Iterable[TableChange]) -> Iterator[Check]:
    """The types of new columns, and comments."""
    for each in tables if change.after.on_postgres else ():
        table, name = each.table, literal(each.table.sql_name)
        new = [c for c in table.columns if change.is_new(table, c) and not each.is_anonymous]
        new = [c for c in new if not change.is_optional(table, c)]
        exact = [c for c in new if _type_is_asked_for(change, each.before, c)]
        loose = [c for c in new if c not in exact and c.category in _KINDS_OF_TYPE]
        ways = (
            (exact, "format_type(atttypid, atttypmod) AS type", "types"),
            (loose, "typcategory", "kinds of type"),
        )
        for columns, shown, what in ways:
            if columns:
                query = _TYPES.format(shown, name, _listed(c.name for c in columns))
                yield Check(title=f"The columns of {table.name} have the right {what}", query=query)
        clauses = list(filter(_ASKS_FOR_DEFAULT.search, re.split(r"[,;.]", change.request)))
        filled = [c.name for c in new if c.default and any(mentions(e, c.name) for e in clauses)]
        if filled and not each.before and change.after.sizes[table.sql_name]:
            query = _DEFAULTS.format(name, _listed(filled))
            yield Check(title=f"The columns of {table.name} have their defaults", query=query)
        if mentions(change.golds, "comment on") and mentions(change.golds, table.name):
            query = _COMMENTS.format(name)
            if change.after.run(query).rows != change.original.run(query).rows:
                yield Check(title=f"{table.name} has the right comments", query=query)


def of_schema(change: Change) -> Iterator[Check]:
    after = change.after
    names = _NAMES if after.on_postgres else _SQLITE_NAMES
    for each in change.asked_for(e for e in change.made if e.kind == "type" and e.definition):
        query = f"SELECT enum_range(NULL::{each.name})::text"
        yield Check(title=f"{each.name} has the right values", query=query)
    firm = _IF_SENTENCE.sub("", change.request)  # "If you need a second trigger, call it…"
    had = {each[:2] for each in change.original.objects}
    checked = ("view", "materialized view", "table")
    named = [e.name for e in change.made if e.kind not in checked and _is_named(firm, e.name)]
    if named:
        title = "What the request names is there"
        yield Check(title=title, query=names.format(_listed(named)))
    # What takes the place of a dropped object may keep its name.
    replaced = {(e.kind, e.table) for e in change.made if e.table} | {("routine", "")}
    gone = [
        each.name
        for each in change.dropped
        if (each.kind, each.table) not in replaced or _is_named(change.request, each.name)
    ]
    if gone:
        yield Check(title="What is dropped is gone", query=names.format(_listed(gone)))
    query = _WIDTHS.format("".join(_row_numbers(change))) if after.on_postgres else _SQLITE_WIDTHS
    yield Check(title="There are no other tables or columns", query=query)
    if kept := [e for e in after.objects if e[:2] in had and e not in change.made]:
        query = names.format(_listed(each.name for each in kept))
        if foreign := [each.name for each in kept if each.definition.startswith("FOREIGN KEY")]:
            query += _ACTIONS.format(_listed(foreign))
        yield Check(title="The keys, indexes, views and triggers stay", query=query)


def _row_numbers(change: Change) -> Iterator[str]:
    """An answer may number the rows of a new table or not, as it likes."""
    for name, table in change.after.tables.items():
        asked = [each.name for each in table.columns if not change.is_optional(table, each)]
        if asked and not (table.is_view or name in change.original.tables):
            yield _BUT_ROW_NUMBERS.format(literal(table.name), _listed(asked))


def _type_is_asked_for(change: Change, before: Table | None, column: Column) -> bool:
    was = before and before.column(column.name)
    only_resized = bool(was and was.category == column.category)
    spelled = column.type.replace("character varying", "varchar")
    said = spelled != "text" and mentions(change.request.replace(", ", ","), spelled)
    return only_resized or said


def _is_named(request: str, name: str) -> bool:
    """A plain word may be in the request by chance."""
    if name.isalpha():
        return bool(re.search(rf"(?i){_BEFORE_A_NAME}{name}\b|\b{name}\(", request))
    return mentions(request, name)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(literal, dict.fromkeys(names)))
