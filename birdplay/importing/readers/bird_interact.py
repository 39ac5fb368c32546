"""BIRD-Interact's layout, which Mini-Interact, LiveSQLBench and our own exports share."""

from dataclasses import replace

from birdplay.grading.rules.registry import why_unknown
from birdplay.importing.readers.reader import Request, Source
from birdplay.importing.readers.task_search import database_names, folder_of, tasks_file
from birdplay.tasks import layout
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.task_file import merge_gold, read_tasks
from birdplay.tasks.textfiles import encoding_warnings


class BirdInteract:
    label = "the folder or task file of BIRD-Interact, Mini-Interact or LiveSQLBench"

    def recognises(self, request: Request) -> bool:
        return bool(tasks_file(request))

    def read(self, request: Request) -> Source:
        folder, tasks, dumps = folder_of(request), tasks_file(request), request.dumps
        assert tasks
        task_file = read_tasks(tasks, why_unknown)
        if request.gold:
            merge_gold(task_file, request.gold)
        task_file.warnings += encoding_warnings(tasks)
        dump_folders = [dumps.resolve()] if dumps else layout.find_dump_folders(folder)
        native = request.engine is Dialect.SQLITE
        found = [
            layout.find_database(folder, name, dump_folders, prefer_sqlite=native)
            for name in database_names(task_file, layout.described_databases(folder))
        ]
        if dumps and not native:
            found = [replace(files, sqlite=None) for files in found]
        # Which knowledge a task needs is withheld together with its gold.
        needs_knowledge = any(
            task.external_knowledge or task.knowledge_ambiguity or not task.sol_sql
            for task in task_file.tasks.values()
        )
        return Source(found, task_file, needs_knowledge=needs_knowledge)
