"""What a reader is, what it is given, and what a dataset's reader gives back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

from birdplay.importing.sheets.plan import Choices, Preview
from birdplay.importing.unpacking import Scratch, head
from birdplay.importing.uploads import holds_uploads
from birdplay.tasks import layout
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.layout import DatabaseFiles
from birdplay.tasks.task_file import TaskFile
from birdplay.tasks.textfiles import Record, encoding_warnings, json_values, read_text, records_in

_Given = TypeVar("_Given", contravariant=True)
_Found = TypeVar("_Found", covariant=True)
_NOT_JSON = re.compile(r"\s*(?:select\b|with\b|\[think\])", re.IGNORECASE)


class Reader(Protocol[_Given, _Found]):
    label: str
    """What it reads, to stand in a list in the middle of a sentence: “a SQLite file”."""

    def recognises(self, given: _Given, /) -> bool:
        """Whether this is its shape, even if damaged.

        It raises a `FileError` only where no reader could do better, as for broken JSON.
        """

    def read(self, given: _Given, /) -> _Found:
        """All of it, or a `FileError` that names the fault. It writes nothing into the home."""


@dataclass(frozen=True)
class Request:
    """A dataset to import, with the options of `Workspace.import_dataset`."""

    scratch: Scratch
    """For the files that a reader makes, such as a dump."""
    path: Path | None
    """None only with a `server`."""
    tasks: Path | None = None
    gold: Path | None = None
    dumps: Path | None = None
    engine: Dialect | None = None
    server: str | None = field(default=None, repr=False)
    scoring: str = ""
    time_zone: str | None = None
    name: str = "database"
    """The dataset's."""
    choices: Choices = field(default_factory=Choices)

    @property
    def database_name(self) -> str:
        """For the one database that the path holds: the path's, or for uploads the dataset's."""
        return name_of(self.path) if self.path and not holds_uploads(self.path) else self.name

    @property
    def file(self) -> Path | None:
        """The path, unless it is a folder."""
        return self.path if self.path and self.path.is_file() else None


@runtime_checkable
class Previews(Protocol):
    """A dataset's reader that can show its tables first, for people to correct."""

    def preview(self, request: Request, /) -> Preview: ...


@dataclass(frozen=True)
class Source:
    databases: list[DatabaseFiles]
    """Of those that have neither dumps nor a SQLite file, only the descriptions are imported."""
    task_file: TaskFile = field(default_factory=TaskFile)
    shares_a_dump: bool = False
    without_data: Sequence[DatabaseFiles] = ()
    """They are moved here from `databases` once the reader is done."""
    needs_knowledge: bool = False
    """Whether a database that has no knowledge base is warned of."""
    other_tasks: tuple[Path, ...] = ()
    """Other files of BIRD-SQL's questions on its databases, which are kept with it."""


@dataclass
class GivenFile:
    """Predictions or results. They are parsed once, however many readers look at them."""

    path: Path
    """Results may be a folder."""
    warnings: list[str] = field(default_factory=list)
    """What reading it had to guess. They are kept with the run."""

    @cached_property
    def text(self) -> str:
        self.warnings += encoding_warnings(self.path)
        return read_text(self.path)

    @cached_property
    def values(self) -> list[tuple[int, Any]]:
        """Its JSON values, each with its line. Empty if it is a folder, or not JSON at all."""
        if self.path.is_dir() or not is_json(self.path) or _NOT_JSON.match(self.text):
            return []
        return list(json_values(self.text, self.path))

    @cached_property
    def records(self) -> list[tuple[int, Record]]:
        """Its values, which must be objects or lists of them."""
        return list(records_in(self.values, self.path))

    @cached_property
    def fields(self) -> set[str]:
        """The names of the fields of all its records, in lower case."""
        return {name.strip().lower() for _, record in self.records for name in record}


def is_json(file: Path) -> bool:
    start = head(file).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return file.suffix.lower() in (".json", ".jsonl") or start.startswith((b"{", b"["))


def name_of(path: Path) -> str:
    """The name of the database that a file or a folder holds."""
    name = path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
    return tidy_name(name.removesuffix(layout.TEMPLATE_SUFFIX))


def tidy_name(name: str) -> str:
    """A database's name will name a folder, and be a part of a task's key."""
    return re.sub(r"[^\w. -]+", "_", name).strip(". ") or "database"
