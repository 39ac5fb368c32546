"""Work out what a path holds, and read and check it, before anything is written to the home."""

import json
import re
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from birdplay.errors import FileError, InputError
from birdplay.grading.rules.bird_ex import BirdEx
from birdplay.grading.rules.registry import why_unknown
from birdplay.importing.server import dump_server
from birdplay.importing.unpacking import Scratch, head, is_sqlite, is_zip, read_only
from birdplay.tasks import bird_sql, layout
from birdplay.tasks.dataset import Dialect, time_zone_named
from birdplay.tasks.layout import DatabaseFiles
from birdplay.tasks.task_file import TaskFile, merge_gold, read_tasks
from birdplay.tasks.textfiles import encoding_warnings, read_bytes

_QUESTION_FILES = ("dev", "mini_dev_sqlite", "mini_dev_postgresql", "train")
_SHARED_DUMP = "bird_dev.sql"


@dataclass(frozen=True)
class Request:
    path: Path | None
    tasks: Path | None = None
    gold: Path | None = None
    dumps: Path | None = None
    engine: Dialect | None = None
    server: str | None = field(default=None, repr=False)
    scoring: str = ""
    time_zone: str | None = None


@dataclass(frozen=True)
class Source:
    task_file: TaskFile
    databases: list[DatabaseFiles]
    """Those that have data, as plain SQL or a SQLite file."""
    shares_a_dump: bool = False


def read_source(request: Request, scratch: Scratch) -> Source:
    if problem := why_unknown(request.scoring):
        raise InputError(problem[0].upper() + problem[1:])
    zone = request.time_zone and time_zone_named(request.time_zone)
    for given in filter(None, (request.path, request.dumps)):
        if not given.exists():
            what = "folder of dumps" if given is request.dumps else "file or folder"
            raise FileError(given, f"there is no such {what}.")
    path, dumps = (
        scratch.unzipped(each) if each and is_zip(each) else each
        for each in (request.path, request.dumps)
    )
    if path and not request.tasks:
        path = layout.entries(path).get("minidev", path)  # Its download has one more folder around.
    request = replace(request, path=path, dumps=dumps)
    if path is None and not request.server:
        raise InputError("Name a file or folder to import, or a server with --from-server.")
    tasks = request.tasks or (path and _tasks_file(path, request))
    if tasks:
        folder = tasks.parent if path is None else path if path.is_dir() else path.parent
        read = _of_questions if bird_sql.holds_questions(tasks) else _of_tasks
        source = read(request, folder, tasks, scratch)
        described = (p for f in source.databases for p in (f.schema, f.knowledge, f.meanings))
        for text in filter(None, (tasks, request.gold, *described)):
            source.task_file.warnings += encoding_warnings(text, read_bytes(text))
    elif request.gold:
        raise FileError(request.gold, "there are no tasks for this gold. Name them with --tasks.")
    else:
        source = Source(TaskFile(), _bare(path) if path else [])
    databases = (
        _from_server(source, request.server, scratch) if request.server else source.databases
    )
    present = [files for files in databases if files.data]
    if path and not present and not tasks:
        raise FileError(
            path, f"no task file ({layout.TASKS_FILE} or dev.json), dump or SQLite file is here."
        )
    if dumps and not present:
        example = f"{databases[0].name}{layout.TEMPLATE_SUFFIX}"
        raise FileError(dumps, f"no database's dumps are here: no folder such as {example}.")
    if request.engine is Dialect.SQLITE and (lacking := [f.name for f in present if f.dumps]):
        raise InputError(f"{lacking[0]} has no SQLite file, so it cannot run on that engine.")
    if zone:
        (stated := scratch.place("time_zone.txt")).write_text(zone, encoding="utf-8")
        present = [replace(files, time_zone=stated) for files in present]
    return replace(source, databases=_unpacked(present, scratch))


def _tasks_file(path: Path, request: Request) -> Path | None:
    if path.is_file():
        start = head(path).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
        is_json = path.suffix.lower() in (".json", ".jsonl") or start.startswith((b"{", b"["))
        return path if is_json else None
    present = layout.entries(path)
    if layout.TASKS_FILE in present:
        return present[layout.TASKS_FILE]
    stems = list(_QUESTION_FILES)
    if request.engine is not Dialect.SQLITE and _shared_dump(path, request.dumps):
        wanted = request.engine or request.dumps or not any(path.glob("*/*/*.sqlite"))
        stems.insert(0 if wanted else len(stems), "mini_dev_postgresql")
    names = [stem + suffix for stem in stems for suffix in (".json", ".jsonl")]
    known = next((present[name] for name in names if name in present), None)
    return known or layout.find_tasks_file(path, request.gold)


def _of_tasks(request: Request, folder: Path, tasks: Path, scratch: Scratch) -> Source:
    task_file = read_tasks(tasks, why_unknown)
    if request.scoring:
        task_file.score_by(request.scoring)
    if request.gold:
        merge_gold(task_file, request.gold)
    dump_folders = [request.dumps.resolve()] if request.dumps else layout.find_dump_folders(folder)
    native = request.engine is Dialect.SQLITE
    found = [
        layout.find_database(folder, name, dump_folders, prefer_sqlite=native)
        for name in _names(task_file, layout.described_databases(folder))
    ]
    if request.dumps and not native:
        found = [replace(files, sqlite=None) for files in found]
    return Source(task_file, _with_own_file(found, request.path, tasks))


def _of_questions(request: Request, folder: Path, tasks: Path, scratch: Scratch) -> Source:
    if "mysql" in tasks.name.lower():
        raise FileError(tasks, "its gold is for MySQL. Choose the SQLite or the PostgreSQL file.")
    in_postgres = "postgres" in tasks.name.lower()
    gold = request.gold
    if in_postgres:
        gold = gold or layout.entries(tasks.parent).get(f"{tasks.stem.lower()}_gold.sql")
    scoring = request.scoring or BirdEx.name
    task_file, knowledge = bird_sql.read_questions(tasks, gold, scoring, why_unknown)
    shared = _shared_dump(folder, request.dumps) if in_postgres or request.dumps else None
    if in_postgres and not shared and not request.server:
        raise FileError(tasks, "its gold is for PostgreSQL. Name BIRD_dev.sql with --dumps.")
    roots = [request.dumps] if request.dumps and not shared else []
    for name, entry in layout.entries(folder).items():
        if re.fullmatch(r"\w*databases?(\.zip)?", name):
            roots.append(scratch.unzipped(entry) if is_zip(entry) and not roots else entry)
    found = []
    for name in _names(task_file, []):
        if shared and _tidy(name) != name:  # It will name a folder, though none has vouched for it.
            raise FileError(tasks, f"{name!r} cannot name a database.")
        root = next((each for each in roots if name.lower() in layout.entries(each)), folder)
        files = layout.find_database(root, name, [], prefer_sqlite=True)
        entries = scratch.place("evidence.jsonl")
        entries.write_text("".join(json.dumps(e) + "\n" for e in knowledge[name.lower()]))
        files = replace(files, knowledge=entries)
        found.append(_on_shared_dump(files, shared, scratch) if shared else files)
    return Source(task_file, _with_own_file(found, request.path, tasks), bool(shared))


def _shared_dump(folder: Path, dumps: Path | None) -> Path | None:
    """Mini-Dev's one dump of all its databases, which comes in a folder beside the questions'."""
    if dumps and dumps.is_file():
        return dumps
    beside = folder.resolve().parent / "MINIDEV_postgresql"
    places = (
        [dumps] if dumps else [folder, layout.entries(folder).get("minidev_postgresql"), beside]
    )
    return next(filter(None, (layout.entries(each).get(_SHARED_DUMP) for each in places)), None)


def _on_shared_dump(files: DatabaseFiles, dump: Path, scratch: Scratch) -> DatabaseFiles:
    tables = None
    if files.sqlite:
        with closing(read_only(scratch.settled_sqlite(files.sqlite))) as connection:
            rows = connection.execute("SELECT name FROM sqlite_master").fetchall()
        tables = scratch.place("tables.txt")
        tables.write_text("".join(f"{name}\n" for (name,) in rows), encoding="utf-8")
    return replace(files, dumps=(dump,), sqlite=None, tables=tables)


def _with_own_file(
    found: list[DatabaseFiles], path: Path | None, tasks: Path
) -> list[DatabaseFiles]:
    """A database's own file, given with `--tasks`, is the database of its name."""
    if path is None or path == tasks or not path.is_file() or _tasks_file(path, Request(path)):
        return found
    (own,) = _bare(path)
    return [
        replace(files, dumps=own.dumps, sqlite=own.sqlite)
        if files.name.lower() == own.name.lower()
        else files
        for files in found
    ]


def _bare(path: Path) -> list[DatabaseFiles]:
    """Databases that come with no tasks."""
    if path.is_file():
        native = is_sqlite(path) or path.suffix.lower() in layout.SQLITE_SUFFIXES
        return [
            DatabaseFiles(
                _name_of(path), () if native else (path,), sqlite=path if native else None
            )
        ]
    dump_folders = [each for each in layout.find_dump_folders(path) if each.parent == path]
    if described := layout.described_databases(path):
        return [layout.find_database(path, name, dump_folders) for name in described]
    if dumps := layout.dumps_in(path, mixed=True):
        return [DatabaseFiles(_name_of(path), dumps)]
    found = {}
    for entry in layout.entries(dump_folders[0] if dump_folders else path).values():
        if is_sqlite(entry):
            found[_name_of(entry).lower()] = DatabaseFiles(_name_of(entry), (), sqlite=entry)
        elif entry.is_dir():
            name = entry.name.removesuffix(layout.TEMPLATE_SUFFIX)
            files = layout.find_database(entry.parent, name, [])
            found[_name_of(entry).lower()] = replace(files, name=_name_of(entry))
    return list(found.values())


def _from_server(source: Source, dsn: str, scratch: Scratch) -> list[DatabaseFiles]:
    known = {files.name.lower(): files for files in source.databases}
    found = []
    for name, dump in dump_server(dsn, known, scratch).items():
        files = known.get(name.lower()) or DatabaseFiles(_tidy(name), ())
        found.append(replace(files, dumps=(dump,), sqlite=None))
    return found


def _unpacked(databases: list[DatabaseFiles], scratch: Scratch) -> list[DatabaseFiles]:
    plain = {dump: scratch.plain_dump(dump) for dump in {d for f in databases for d in f.dumps}}
    return [
        replace(
            files,
            dumps=tuple(plain[dump] for dump in files.dumps),
            sqlite=files.sqlite and scratch.settled_sqlite(files.sqlite),
        )
        for files in databases
    ]


def _names(task_file: TaskFile, described: list[str]) -> list[str]:
    used = [task.selected_database for task in task_file.tasks.values()]
    names = {name.lower(): name for name in [*used, *described]}
    return [names[name] for name in sorted(names)]


def _name_of(path: Path) -> str:
    name = path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
    return _tidy(name.removesuffix(layout.TEMPLATE_SUFFIX))


def _tidy(name: str) -> str:
    """It will name a folder, and be a part of a task's key."""
    return re.sub(r"[^\w. -]+", "_", name).strip(". ") or "database"
