"""Spider 1.0's download, and those made from it: questions, `tables.json` and SQLite files."""

import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from birdplay.importing.readers.reader import Request, Source
from birdplay.importing.readers.spider_questions import as_tasks, read_questions
from birdplay.importing.readers.spider_tables import described, read_listings
from birdplay.importing.readers.task_search import folder_of, tasks_file
from birdplay.importing.unpacking import Scratch, is_zip
from birdplay.tasks import layout
from birdplay.tasks.layout import DatabaseFiles
from birdplay.tasks.spider_schema import ColumnName, SpiderSchema
from birdplay.tasks.textfiles import encoding_warnings, first_fields

_DATABASES = re.compile(r"\w*databases?\w*(\.zip)?|sqlite")


class SpiderFolder:
    label = "the folder or questions of Spider"

    def recognises(self, request: Request) -> bool:
        tasks = tasks_file(request)
        fields = first_fields(tasks) if tasks else set()
        if not tasks or "db_id" not in fields or fields & {"instance_id", "evidence"}:
            return False
        if fields & {"query", "question_toks"}:
            return True
        return "sql" not in fields and "tables.json" in layout.entries(tasks.parent)

    def read(self, request: Request) -> Source:
        folder, tasks, scratch = folder_of(request), tasks_file(request), request.scratch
        assert tasks
        questions = list(read_questions(tasks))
        split = re.split(r"[\W_]", tasks.stem.lower())[0]
        listings = read_listings([tasks.parent, folder], split)
        schemas = {
            name: SpiderSchema(columns=tuple(each.columns)) for name, each in listings.items()
        }
        roots = [*filter(None, [request.dumps]), *_database_folders(folder, split), folder]
        opened = cache(lambda root: scratch.unzipped(root) if is_zip(root) else root)
        databases = []
        for key, name in sorted({q.db_id.lower(): q.db_id for q in questions}.items()):
            found = (_files(opened(root), name) for root in roots)
            files = next((each for each in found if each.sqlite), DatabaseFiles(name))
            if files.sqlite:
                sqlite = scratch.settled_sqlite(files.sqlite)
                schemas[key], names = described(sqlite, listings.get(key))
                files = _with_schema(replace(files, sqlite=sqlite), schemas[key], names, scratch)
            databases.append(files)
        task_file = as_tasks(questions, schemas, request.gold, request.scoring)
        task_file.warnings += encoding_warnings(tasks)
        return Source(databases, task_file)


def _database_folders(folder: Path, split: str) -> list[Path]:
    """`test.json` has `test_database`, and the rest have `database`. Zip files come last."""
    found = {name: p for name, p in layout.entries(folder).items() if _DATABASES.fullmatch(name)}

    def rank(name: str) -> tuple[bool, ...]:
        own = name.startswith(f"{split}_database")
        return not own, not name.startswith("database"), name.endswith(".zip")

    return [found[name] for name in sorted(found, key=rank)]


def _files(root: Path, name: str) -> DatabaseFiles:
    """The SQL files beside a database's are SQLite's own, and so are not taken as its dumps."""
    if not (own := layout.entries(root).get(name.lower())) or not own.is_dir():
        return DatabaseFiles(name, sqlite=layout.entries(root).get(f"{name.lower()}.sqlite"))
    files = layout.find_database(root, name, [], prefer_sqlite=True)
    others = (path for path in layout.sqlite_files(own) if path != files.sqlite)
    return replace(files, dumps=(), test_suite=tuple(others) if files.sqlite else ())


def _with_schema(
    files: DatabaseFiles, schema: SpiderSchema, names: dict[ColumnName, str], scratch: Scratch
) -> DatabaseFiles:
    (stored := scratch.place("schema.json")).write_text(schema.model_dump_json(), encoding="utf-8")
    meanings = {
        "|".join((files.name.lower(), *column)): name
        for column, name in names.items()
        if "|" not in "".join(column)
    }
    (readable := scratch.place("meanings.json")).write_text(json.dumps(meanings, indent=2))
    return replace(files, spider_schema=stored, meanings=files.meanings or readable)
