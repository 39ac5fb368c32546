"""Find the task file of a download, whose first record then says which benchmark it is."""

from pathlib import Path

from birdplay.importing.readers.reader import Request, is_json
from birdplay.tasks import layout
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.task_file import TaskFile

_QUESTION_FILES = ("dev", "mini_dev_sqlite", "mini_dev_postgresql", "train")
_SHARED_DUMP = "bird_dev.sql"


def tasks_file(request: Request) -> Path | None:
    if request.tasks or not request.path:
        return request.tasks
    if request.file:
        return request.file if is_json(request.file) else None
    folder = folder_of(request)
    present = layout.entries(folder)
    stems = list(_QUESTION_FILES)
    if request.engine is not Dialect.SQLITE and shared_dump(folder, request.dumps):
        wanted = request.engine or request.dumps or not any(folder.glob("*/*/*.sqlite"))
        stems.insert(0 if wanted else len(stems), "mini_dev_postgresql")
    names = [layout.TASKS_FILE, *(stem + end for stem in stems for end in (".json", ".jsonl"))]
    known = next((present[name] for name in names if name in present), None)
    return known or layout.find_tasks_file(folder, request.gold)


def folder_of(request: Request) -> Path:
    """Where the tasks' databases are looked for."""
    path = request.path or request.tasks
    assert path
    if not request.tasks:
        path = layout.entries(path).get("minidev", path)  # Its download has one more folder around.
    return path if path.is_dir() else path.parent


def database_names(task_file: TaskFile, described: list[str]) -> list[str]:
    used = [task.selected_database for task in task_file.tasks.values()]
    names = {name.lower(): name for name in [*used, *described]}
    return [names[name] for name in sorted(names)]


def shared_dump(folder: Path, dumps: Path | None) -> Path | None:
    """Mini-Dev's one dump of all its databases, which comes in a folder beside the questions'."""
    if dumps and dumps.is_file():
        return dumps
    beside = folder.resolve().parent / "MINIDEV_postgresql"
    places = (
        [dumps] if dumps else [folder, layout.entries(folder).get("minidev_postgresql"), beside]
    )
    return next(filter(None, (layout.entries(each).get(_SHARED_DUMP) for each in places)), None)
