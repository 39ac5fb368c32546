"""BIRD-SQL's and Mini-Dev's downloads: a file of questions, and their databases."""

import json
import re
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from birdplay.errors import FileError
from birdplay.grading.rules.bird_ex import BirdEx
from birdplay.grading.rules.registry import why_unknown
from birdplay.importing.other_tasks import found_beside
from birdplay.importing.readers.reader import Request, Source, tidy_name
from birdplay.importing.readers.task_search import (
    database_names,
    folder_of,
    shared_dump,
    tasks_file,
)
from birdplay.importing.unpacking import Scratch, is_zip, read_only
from birdplay.tasks import layout
from birdplay.tasks.bird_sql import read_questions
from birdplay.tasks.layout import DatabaseFiles
from birdplay.tasks.textfiles import encoding_warnings, first_fields


class BirdSql:
    label = "the folder or questions of BIRD-SQL or Mini-Dev"

    def recognises(self, request: Request) -> bool:
        tasks = tasks_file(request)
        fields = first_fields(tasks) if tasks else set()
        return "db_id" in fields and "instance_id" not in fields

    def read(self, request: Request) -> Source:
        folder, tasks, scratch = folder_of(request), tasks_file(request), request.scratch
        assert tasks
        if "mysql" in tasks.name.lower():
            problem = "its gold is for MySQL. Choose the SQLite or the PostgreSQL file."
            raise FileError(tasks, problem)
        in_postgres = "postgres" in tasks.name.lower()
        gold = request.gold
        if in_postgres:
            gold = gold or layout.entries(tasks.parent).get(f"{tasks.stem.lower()}_gold.sql")
        scoring = request.scoring or BirdEx.name
        task_file, knowledge = read_questions(tasks, gold, scoring, why_unknown)
        task_file.warnings += encoding_warnings(tasks)
        shared = shared_dump(folder, request.dumps) if in_postgres or request.dumps else None
        if in_postgres and not shared and not request.server:
            advice = "Put BIRD_dev.sql beside it, or name that file as the dumps."
            raise FileError(tasks, f"its gold is for PostgreSQL. {advice}")
        roots = [request.dumps] if request.dumps and not shared else []
        for name, entry in layout.entries(folder).items():
            if re.fullmatch(r"\w*databases?(\.zip)?", name):
                roots.append(scratch.unzipped(entry) if is_zip(entry) and not roots else entry)
        found = []
        for name in database_names(task_file, []):
            # The name will be a folder's, and here it was not found among existing folders.
            if shared and tidy_name(name) != name:
                raise FileError(tasks, f"{name!r} cannot name a database.")
            root = next((each for each in roots if name.lower() in layout.entries(each)), folder)
            files = layout.find_database(root, name, [], prefer_sqlite=True)
            entries = scratch.place("evidence.jsonl")
            entries.write_text("".join(json.dumps(e) + "\n" for e in knowledge[name.lower()]))
            files = replace(files, knowledge=entries)
            found.append(_on_shared_dump(files, shared, scratch) if shared else files)
        on_sqlite = [files.name for files in found if files.sqlite]
        return Source(found, task_file, bool(shared), other_tasks=found_beside(tasks, on_sqlite))


def _on_shared_dump(files: DatabaseFiles, dump: Path, scratch: Scratch) -> DatabaseFiles:
    tables = None
    if files.sqlite:
        with closing(read_only(scratch.settled_sqlite(files.sqlite))) as connection:
            rows = connection.execute("SELECT name FROM sqlite_master").fetchall()
        tables = scratch.place("tables.txt")
        tables.write_text("".join(f"{name}\n" for (name,) in rows), encoding="utf-8")
    return replace(files, dumps=(dump,), sqlite=None, tables=tables)
