"""The other files of questions in a BIRD-SQL folder, such as Mini-Dev's beside dev.json.

They are kept with the dataset, so that predictions made for one of them can be recognised, and
that file imported on the same databases, whatever has become of the folder.
"""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from birdplay.errors import FileError
from birdplay.tasks import layout
from birdplay.tasks.bird_sql import read_questions
from birdplay.tasks.dataset import Dataset

FOLDER = ".other-tasks"
# The gold of Mini-Dev's other dialects would not run on these databases.
_NAME = re.compile(r"(?!.*(?:mysql|postgres|_tables)).*(?:dev|train|test).*\.jsonl?")


@dataclass(frozen=True)
class OtherTasks:
    beside: str
    """The dataset that it is kept with."""
    path: Path
    dataset: Dataset
    """Only its tasks, under the name that it would be imported as."""

    @property
    def folder(self) -> Path:
        """Where its databases are."""
        return self.path.parent.parent


def found_beside(tasks: Path, databases: list[str]) -> tuple[Path, ...]:
    """The files beside `tasks` that have questions on some of its databases."""
    own = {name.lower() for name in databases}
    return tuple(
        path
        for path, other in _read(tasks.parent, but=tasks)
        if any(task.selected_database.lower() in own for task in other.tasks)
    )


def kept_with(name: str, folder: Path, taken: list[str]) -> Iterator[OtherTasks]:
    used = {each.lower() for each in taken}
    for path, other in _read(folder / FOLDER):
        stem = re.sub(r"[^A-Za-z0-9]+", "_", path.stem)[:60].strip("_")
        names = (stem, *(f"{stem}-{number}" for number in range(2, len(used) + 3)))
        free = next(each for each in names if each.lower() not in used)
        yield OtherTasks(name, path, Dataset(free, other.tasks, (), trust_tests=False))


def _read(folder: Path, but: Path | None = None) -> Iterator[tuple[Path, Dataset]]:
    for name, path in layout.entries(folder).items():
        if _NAME.fullmatch(name) and path.is_file() and not (but and path.name == but.name):
            with contextlib.suppress(FileError):  # It is then no file of questions.
                tasks = read_questions(path, None, "", lambda _: None)[0].tasks
                yield path, Dataset("", tuple(tasks.values()), (), trust_tests=False)
