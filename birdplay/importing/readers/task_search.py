"""Find the task file of a download, whose first record then says which benchmark it is."""

from dataclasses import replace
from pathlib import Path

from birdplay.errors import FileError
from birdplay.importing.readers.reader import Request, is_json
from birdplay.importing.sheets.files import is_spreadsheet
from birdplay.tasks import layout
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.task_file import TaskFile
from birdplay.tasks.textfiles import first_fields

_QUESTION_FILES = (
    *("dev", "mini_dev_sqlite", "mini_dev_postgresql", "train"),
    *("test", "train_spider", "train_others"),
)
_SHARED_DUMP = "bird_dev.sql"


def tasks_file(request: Request) -> Path | None:
    if request.tasks or not request.path:
        return request.tasks
    if request.file:
        is_tasks = is_json(request.file) and not is_spreadsheet(request.file)
        return request.file if is_tasks else None
    folder = folder_of(request)
    present = layout.entries(folder)
    stems = list(_QUESTION_FILES)
    if request.engine is not Dialect.SQLITE and shared_dump(folder, request.dumps):
        wanted = request.engine or request.dumps or not any(folder.glob("*/*/*.sqlite"))
        stems.insert(0 if wanted else len(stems), "mini_dev_postgresql")
    names = [layout.TASKS_FILE, *(stem + end for stem in stems for end in (".json", ".jsonl"))]
    known = next((present[name] for name in names if name in present), None)
    return known or layout.find_tasks_file(folder, request.gold) or _only_questions(folder)


def unwrapped(request: Request) -> Path | None:
    """Unpacking a download often puts one more folder around that of its tasks."""
    inside = [path for name, path in layout.entries(request.path).items() if name != "__macosx"]
    if len(inside) != 1 or not inside[0].is_dir() or (request.tasks and request.tasks.exists()):
        return request.path
    return inside[0] if tasks_file(replace(request, path=inside[0])) else request.path


def _only_questions(folder: Path) -> Path | None:
    """A set that was made from Spider has a name of its own, such as `Spider-DK.json`."""
    files = [path for name, path in layout.entries(folder).items() if name.endswith(".json")]
    found = [path for path in files if _holds_questions(path)]
    if len(found) > 1:
        names = ", ".join(path.name for path in found)
        raise FileError(folder, f"several files hold tasks ({names}). Name one as the task file.")
    return found[0] if found else None


def _holds_questions(path: Path) -> bool:
    try:
        fields = first_fields(path)
    except FileError:  # It may be any other JSON, which is no reason to refuse the folder.
        return False
    return "db_id" in fields and bool(fields & {"question", "query"})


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
