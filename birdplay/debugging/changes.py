"""Find what SQL changes in a database: its objects, and the rows of its tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from birdplay.db import catalog
from birdplay.db.connection import Connection
from birdplay.db.result import Limits, Result
from birdplay.db.snapshot import Snapshot
from birdplay.debugging.alignment import Alignment, Mark, align
from birdplay.errors import ServerError
from birdplay.tasks.dataset import Dialect

_OWN = "::regnamespace::text !~ '^(pg_|information_schema$)'"
_OBJECTS = {
    Dialect.POSTGRES: f"""
SELECT CASE relkind WHEN 'i' THEN 'index' WHEN 'S' THEN 'sequence' WHEN 'v' THEN 'view'
                    ELSE 'materialized view' END, oid::regclass::text,
       CASE relkind WHEN 'i' THEN pg_get_indexdef(oid) WHEN 'S' THEN '' ELSE pg_get_viewdef(oid) END
FROM pg_class WHERE relkind IN ('i', 'S', 'v', 'm') AND relnamespace{_OWN}
UNION ALL SELECT 'constraint', conname || ' on ' ||
       CASE conrelid WHEN 0 THEN contypid::regtype::text ELSE conrelid::regclass::text END,
       pg_get_constraintdef(oid)
FROM pg_constraint WHERE connamespace{_OWN}
UNION ALL SELECT 'default', adrelid::regclass || '.' || attname, pg_get_expr(adbin, adrelid)
FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
UNION ALL SELECT 'routine', oid::regprocedure::text, pg_get_functiondef(oid)
FROM pg_proc WHERE prokind <> 'a' AND pronamespace{_OWN}
UNION ALL SELECT 'trigger', tgname || ' on ' || tgrelid::regclass, pg_get_triggerdef(oid)
FROM pg_trigger WHERE NOT tgisinternal
UNION ALL SELECT 'type', t.oid::regtype::text,
       coalesce((SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder)
                 FROM pg_enum WHERE enumtypid = t.oid), format_type(typbasetype, typtypmod))
FROM pg_type t WHERE typtype IN ('e', 'd') AND typnamespace{_OWN}
""",
    Dialect.SQLITE: "SELECT type, name, sql FROM sqlite_master WHERE type <> 'table' AND sql > ''",
}
_DIGEST = "SELECT count(*), sum(hashtextextended(ROW(t.*)::text, 0)) FROM {} AS t"


@dataclass(frozen=True)
class State:
    definitions: dict[str, str]
    """By each object's kind and name."""
    contents: dict[str, int]
    """A hash of each table's rows, by its name in SQL."""


@dataclass(frozen=True)
class Change:
    subject: str
    before: str | None = None
    after: str | None = None
    """Definitions, where one was made, dropped or altered."""
    rows: Alignment | None = None
    """The rows after, aligned with the rows before, which take the place of its gold."""
    result: Result | None = None
    """The table's rows after the change."""


@dataclass(frozen=True)
class Effect:
    error: str | None = None
    changes: tuple[Change, ...] = ()
    state: State | None = None


def effect_of(snapshot: Snapshot, texts: Sequence[str], limits: Limits) -> Effect:
    """The SQL runs on a clone, which is then dropped."""
    with snapshot.clone() as clone:
        before = _state(clone, limits)
        if error := clone.run(texts, limits).error:
            return Effect(error)
        try:
            after = _state(clone, limits)
        except ServerError as failure:
            return Effect(str(failure))
        changes = [
            Change(name, before.definitions.get(name), after.definitions.get(name))
            for name in before.definitions | after.definitions
            if before.definitions.get(name) != after.definitions.get(name)
        ]
        changes += _of_rows(snapshot, clone, before, after, limits)
        return Effect(None, tuple(changes), after)


def disagreements(own: Effect, gold: Effect) -> Iterator[Change]:
    """What both change, but differently. In each, `before` is what the gold leaves."""
    theirs = {change.subject: change for change in gold.changes}
    for ours in own.changes:
        other = theirs.get(ours.subject)
        if other and ours.result and other.result:
            rows = align(ours.result, other.result, None, ordered=False)
            if set(rows.counts) - {Mark.SAME} or rows.missing_columns or rows.extra_columns:
                yield Change(ours.subject, rows=rows)
        elif other and ours.after != other.after:
            yield Change(ours.subject, other.after, ours.after)


def state_after(snapshot: Snapshot, texts: Sequence[str], limits: Limits) -> State | None:
    with snapshot.clone() as clone:
        return None if clone.run(texts, limits).error else _state(clone, limits)


def _state(clone: Connection, limits: Limits) -> State:
    def ask(sql: str) -> Result:
        if (result := clone.run([sql], limits)).error:
            raise ServerError(f"The database’s state cannot be read: {result.error}")
        return result

    def digest(table: catalog.Table) -> int:
        if clone.dialect is Dialect.POSTGRES:
            return hash(ask(_DIGEST.format(table.quoted)).rows)
        result = ask(f"SELECT * FROM {table.quoted}")
        return hash((result.row_count, sum(map(hash, result.rows))))

    tables = [each for each in catalog.tables_by(ask, clone.dialect) if not each.is_view]
    definitions = {f"table {each.sql_name}": catalog.definition(each) for each in tables}
    for kind, name, definition in ask(_OBJECTS[clone.dialect]).rows:
        definitions[f"{kind} {name}"] = (definition or "").strip()
    return State(definitions, {each.sql_name: digest(each) for each in tables})


def _of_rows(
    snapshot: Snapshot, clone: Connection, before: State, after: State, limits: Limits
) -> Iterator[Change]:
    for table, digest in after.contents.items():
        if before.contents.get(table) != digest:
            query = [f"SELECT * FROM {table}"]
            now = clone.run(query, limits)
            was = snapshot.run(query, limits) if table in before.contents else replace(now, rows=())
            if (now.rows or was.rows) and not (now.error or was.error):
                yield Change(
                    f"rows of {table}", rows=align(now, was, None, ordered=False), result=now
                )
