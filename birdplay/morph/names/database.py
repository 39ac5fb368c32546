"""Make a database with the new names. Its data is not touched."""

import json
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from birdplay.db import catalog
from birdplay.db.catalog import Table, quoted
from birdplay.db.loader import LAST_PREFIX
from birdplay.db.overlay import meaning_keys
from birdplay.db.result import Limits
from birdplay.errors import InputError
from birdplay.morph import writing
from birdplay.morph.names import prose
from birdplay.morph.names.mapping import Mapping
from birdplay.morph.names.rewriting import by_words
from birdplay.morph.records import Rename
from birdplay.morph.source import Source
from birdplay.tasks import fields, layout
from birdplay.tasks.dataset import DEFAULT_TIME_ZONE, Database
from birdplay.tasks.knowledge import Meaning
from birdplay.tasks.meanings import column_keys
from birdplay.tasks.textfiles import jsonl, read_records, write_whole

_Key = tuple[str, str]
# PostgreSQL follows a rename everywhere but in a function's body, which it keeps as text.
_FUNCTIONS = """
SELECT pg_get_functiondef(p.oid), p.prosrc, to_json(coalesce(p.proargnames, '{}'))
FROM pg_proc p
JOIN pg_namespace n ON n.oid = p.pronamespace
JOIN pg_language l ON l.oid = p.prolang
WHERE l.lanname IN ('sql', 'plpgsql') AND p.prosrc <> '' AND p.prokind IN ('f', 'p')
  AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
  AND NOT EXISTS (SELECT FROM pg_depend d WHERE d.objid = p.oid AND d.deptype = 'e')
ORDER BY p.oid
"""


def alterations(renames: Sequence[Rename], tables: Sequence[Table]) -> list[tuple[str, str]]:
    """Each statement with the one that undoes it: the columns first, and then the tables."""
    by_name = {table.sql_name: table for table in tables}
    found = []
    for each in sorted((r for r in renames if r.changes), key=lambda r: not r.column):
        table, old = by_name[each.table], quoted(each.old)
        if each.column:
            alter = f"ALTER TABLE {table.quoted} RENAME COLUMN"
            found.append((f"{alter} {old} TO {each.new}", f"{alter} {each.new} TO {old}"))
        else:
            back = f"ALTER TABLE {quoted(table.schema)}.{each.new} RENAME TO {old}"
            found.append((f"ALTER TABLE {table.quoted} RENAME TO {each.new}", back))
    return found


def write_renamed(
    source: Source, database: Database, renames: Sequence[Rename], folder: Path
) -> tuple[Database, Mapping]:
    """Into a `folder` that already has the source's files for it."""
    before = source.tables(database)
    # Those that share a dump are renamed together, and so still share one.
    sharing = {database.name} | {
        each.name
        for each in source.databases
        if each.own_tables and database.own_tables and each.dumps_digest == database.dumps_digest
    }
    shared = [each for each in renames if each.database in sharing]
    statements = [forth for forth, _ in alterations(shared, before)]
    if database.time_zone != DEFAULT_TIME_ZONE and not database.stated_time_zone:
        # The official databases have theirs by their names, which are about to change.
        zone_file = folder / database.name / f"{database.name}{layout.TIME_ZONE_SUFFIX}"
        write_whole(zone_file, f"{database.time_zone}\n".encode())
    files = _files(folder, database)
    if files.sqlite:
        for path in files.data:
            _alter_a_copy(path, statements, database.name)
    elif statements:
        statements[:0] = _functions(source, database, Mapping(database.dialect, shared, before))
        number = 1 + sum(path.name.startswith(LAST_PREFIX) for path in files.dumps)
        script = files.dumps[0].with_name(f"{LAST_PREFIX}{number:02}_renames.sql")
        write_whole(script, "".join(f"{each};\n" for each in statements).encode())
    renamed = Database.read(_files(folder, database))
    if renamed.dumps:
        source.runtime.sandboxes.templates.ensure(renamed, source.cancel)
    own = [each for each in renames if each.database == database.name]
    mapping = Mapping(database.dialect, own, before, source.tables(renamed))
    _describe(source, renamed, mapping, _new_keys(before, own), files)
    return Database.read(_files(folder, database), renamed.dumps_digest), mapping


def _files(folder: Path, database: Database) -> layout.DatabaseFiles:
    return layout.find_database(folder, database.name, [folder / layout.DUMPS_FOLDER])


def _alter_a_copy(path: Path, statements: Sequence[str], name: str) -> None:
    # The file is a link to the source's own, which must not change.
    copy = Path(shutil.copyfile(path, path.with_name(".renaming")))
    try:
        with closing(sqlite3.connect(copy, isolation_level=None)) as connection:
            # With a writable schema, a view that was broken already does not stop a rename.
            pragmas = "PRAGMA foreign_keys = OFF", "PRAGMA writable_schema = ON"
            for each in (*pragmas, "BEGIN", *statements, "COMMIT"):
                connection.execute(each)
    except sqlite3.Error as error:
        raise InputError(f"SQLite cannot rename within {name}: {error}.") from None
    copy.replace(path)


def _functions(source: Source, database: Database, mapping: Mapping) -> Iterator[str]:
    with source.runtime.sandboxes.open(database) as snapshot:
        rows = snapshot.run([_FUNCTIONS], Limits(seconds=60)).rows
    yield "SET check_function_bodies = false"
    for definition, body, arguments in (map(str, row) for row in rows):
        changed = by_words(body, mapping, spared={name.lower() for name in json.loads(arguments)})
        if changed.edits:
            yield changed.new.join(definition.rsplit(body, 1)).rstrip()


def _new_keys(tables: Sequence[Table], renames: Sequence[Rename]) -> dict[_Key, _Key]:
    """Each column's new key in the file of meanings, by every old key that is its alone."""
    given = {(each.table, each.column): each.new for each in renames}

    def renamed(table: Table) -> Table:
        name = table.sql_name
        columns = tuple(replace(c, name=given.get((name, c.name), c.name)) for c in table.columns)
        return replace(table, name=given.get((name, ""), table.name), columns=columns)

    new_keys = meaning_keys(list(map(renamed, tables)))
    return {
        old: new
        for (table, column), new in zip(meaning_keys(tables).values(), new_keys, strict=True)
        for old in column_keys(table.schema, table.name, column.name)[:-1]
    }


def _describe(
    source: Source,
    renamed: Database,
    mapping: Mapping,
    keys: dict[_Key, _Key],
    files: layout.DatabaseFiles,
) -> None:
    """Its schema text, column meanings and knowledge, by the new names."""

    def reworded(meaning: Meaning, table: str) -> Meaning:
        if isinstance(meaning, dict):
            return {name: reworded(each, table) for name, each in meaning.items()}
        if isinstance(meaning, str):
            return prose.code_renamed(meaning, mapping, table).new
        return meaning

    def new_key(old: _Key) -> _Key:
        table, column = old
        return keys.get(old) or (
            mapping.table_by_word(table) or table,
            mapping.column_by_word(column, table) or column,
        )

    own = frozenset(mapping.table_by_word(name) or name for name in renamed.own_tables)
    if files.tables:
        write_whole(files.tables, "".join(f"{name}\n" for name in sorted(own)).encode())
    schema = renamed.spider_schema and renamed.spider_schema.renamed(new_key)
    if schema and files.spider_schema:
        write_whole(files.spider_schema, schema.model_dump_json().encode())
    assert files.schema
    with source.runtime.sandboxes.open(replace(renamed, own_tables=own)) as snapshot:
        write_whole(files.schema, catalog.schema_text(snapshot, own, schema).encode())
    if files.meanings:
        meanings = {}
        for key, meaning in renamed.meanings.items():
            name, table, column = key.split("|")
            meanings["|".join((name, *new_key((table, column))))] = reworded(meaning, table)
        writing.write_json(files.meanings, meanings)
    if files.knowledge:
        entries = [record for _, record in read_records(files.knowledge)]
        for entry in entries:
            for part in ("description", "definition"):
                fields.change(entry, [part], lambda text: prose.code_renamed(text, mapping).new)
        write_whole(files.knowledge, jsonl(entries))
