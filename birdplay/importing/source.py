"""Read and check a dataset folder in the official layout, before anything is written."""

from dataclasses import dataclass
from pathlib import Path

from birdplay.errors import FileError
from birdplay.tasks import layout
from birdplay.tasks.dataset import Database
from birdplay.tasks.task_file import TaskFile, merge_gold, read_tasks


@dataclass(frozen=True)
class Source:
    task_file: TaskFile
    databases: list[tuple[layout.DatabaseFiles, Database]]
    """Those that have dumps."""


def read_source(path: Path, tasks: Path | None, gold: Path | None, dumps: Path | None) -> Source:
    """`path` is the dataset's folder, or the task file in it."""
    if not path.exists():
        raise FileError(path, "there is no such file or folder.")
    if dumps and not dumps.is_dir():
        raise FileError(dumps, "there is no such folder of dumps.")
    folder = path if path.is_dir() else path.parent
    task_file = read_tasks(
        tasks or (layout.find_tasks_file(folder, gold) if path.is_dir() else path)
    )
    if gold:
        merge_gold(task_file, gold)

    used = [task.selected_database for task in task_file.tasks.values()]
    names = {name.lower(): name for name in [*used, *layout.described_databases(folder)]}
    dump_folders = [dumps.resolve()] if dumps else layout.find_dump_folders(folder)
    found = [layout.find_database(folder, names[name], dump_folders) for name in sorted(names)]
    databases = [(files, Database.read(files)) for files in found if files.dumps]
    if dumps and not databases:
        example = f"{found[0].name}{layout.TEMPLATE_SUFFIX}"
        raise FileError(dumps, f"no database's dumps are here: no folder such as {example}.")
    return Source(task_file, databases)
