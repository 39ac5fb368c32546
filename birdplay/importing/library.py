"""The datasets of a home: a folder each, in the official layout, beside a manifest."""

import contextlib
import os
import re
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from filelock import FileLock
from pydantic import BaseModel

from birdplay.errors import BirdplayError, FileError, InputError, trouble
from birdplay.grading.rules.registry import why_unknown
from birdplay.importing.in_use import Uses
from birdplay.importing.report import obstacle_warnings
from birdplay.tasks import layout
from birdplay.tasks.dataset import DEMO, DEMO_FOLDER, Dataset
from birdplay.tasks.lineage import Lineage
from birdplay.tasks.task_file import read_tasks
from birdplay.tasks.textfiles import Record, jsonl, read_bytes, read_records, validate, write_whole

if TYPE_CHECKING:
    from birdplay.db.templates import Templates

MANIFEST_FILE = "birdplay.json"
_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,62}[A-Za-z0-9_])?")


class Summary(BaseModel):
    """What a list shows of a dataset, so that it need not read the tasks."""

    tasks: int
    databases: list[str]
    trust_tests: bool
    warnings: list[str] = []
    rules: list[str] = []
    """The scoring rules that its tasks name. If one is unknown, the summary is made anew."""

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        return cls(
            tasks=len(dataset.tasks),
            databases=[database.name for database in dataset.databases],
            trust_tests=dataset.trust_tests,
            warnings=obstacle_warnings(dataset),
            rules=sorted({task.scoring for task in dataset.tasks}),
        )


class Manifest(BaseModel):
    version: Literal[1] = 1
    trust_tests: bool
    dumps_digests: dict[str, str]
    repeats: tuple[str, ...] = ()
    from_sqlite: tuple[str, ...] = ()
    """The databases that were copied from SQLite into PostgreSQL."""
    lineage: Lineage | None = None
    summary: Summary | None = None

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST_FILE
        for line, record in read_records(path, "utf-8"):
            if record.get("version") != 1:
                raise FileError(path, "a newer birdplay imported this dataset. Upgrade to open it.")
            return validate(cls, record, path, line)
        raise FileError(path, "the file is empty. Remove the dataset and import it again.")

    def write(self, folder: Path) -> Summary:
        """The last file of a dataset. Reading the others back proves that it will open."""
        dataset = Dataset.read("", folder, trust_tests=self.trust_tests, digests=self.dumps_digests)
        return self.write_for(dataset, folder)

    def write_for(self, dataset: Dataset, folder: Path) -> Summary:
        summary = Summary.of(dataset)
        lasting = None if any(map(why_unknown, summary.rules)) else summary
        text = self.model_copy(update={"summary": lasting}).model_dump_json(indent=2)
        write_whole(folder / MANIFEST_FILE, text.encode())
        return summary


@dataclass(frozen=True)
class Revision:
    """A dataset whose tasks are about to be written anew."""

    dataset: Dataset
    manifest: Manifest
    folder: Path
    earlier: Path
    """Keeps the tasks as they were, by the dataset's digest, so that a run can still be resumed."""
    scratch: Path

    def write(self, after: Dataset, records: Iterable[Record]) -> Summary:
        """All is written first, so a full disk changes nothing. Then the tasks go in one rename."""
        tasks, trust = layout.TASKS_FILE, {"trust_tests": after.trust_tests}
        write_whole(self.scratch / tasks, jsonl(records))
        summary = self.manifest.model_copy(update=trust).write_for(after, self.scratch)
        if after.digest != self.dataset.digest:
            self.earlier.mkdir(parents=True, exist_ok=True)
            write_whole(self.earlier / self.dataset.digest, (self.folder / tasks).read_bytes())
        for name in (tasks, MANIFEST_FILE):
            (self.scratch / name).replace(self.folder / name)
        return summary


class Library:
    """A dataset appears and disappears by one rename, so no reader ever sees half of one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._scratch = folder / ".unfinished"
        self._read: dict[str, tuple[object, Dataset]] = {}
        self._reading = threading.Lock()
        self._manifests: dict[str, tuple[object, Manifest]] = {}

    def names(self) -> list[str]:
        return [DEMO, *sorted(filter(self._holds, self._entries()), key=str.lower)]

    def open(self, name: str) -> Dataset:
        name = self._known(name)
        with self._reading:
            stamp = None if name == DEMO else self._stamp(name, MANIFEST_FILE, layout.TASKS_FILE)
            if name not in self._read or self._read[name][0] != stamp:
                self._read[name] = (stamp, self._load(name))
            return self._read[name][1]

    def as_it_was(self, name: str, digest: str) -> Dataset | None:
        """As it is now, or was before gold was added. None if it never had that digest."""
        dataset = self.open(name)
        if dataset.digest != digest and digest in (kept := layout.entries(self._earlier(name))):
            dataset = replace(dataset, tasks=tuple(read_tasks(kept[digest]).tasks.values()))
        return dataset if dataset.digest == digest else None

    def summary(self, name: str) -> Summary:
        if self._known(name) == DEMO:  # It has no manifest, and every task of it can be graded.
            tasks = read_bytes(DEMO_FOLDER / layout.TASKS_FILE).splitlines()
            databases = layout.described_databases(DEMO_FOLDER)
            return Summary(tasks=len(tasks), databases=databases, trust_tests=True)
        kept = self._manifest(self._known(name)).summary
        if kept and not any(map(why_unknown, kept.rules)):
            return kept
        return Summary.of(self.open(name))

    @contextlib.contextmanager
    def using(self, name: str) -> Iterator[Dataset]:
        """For long work. The dataset cannot be removed until the block ends."""
        with self._uses(name).one():
            yield self.open(name)

    def folder(self, name: str) -> Path:
        name = self._known(name)
        return DEMO_FOLDER if name == DEMO else self._folder / name

    def check_new(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise InputError(
                f"{name!r} cannot name a dataset. Use up to 64 letters and digits, "
                "with _ . or - between them."
            )
        if name.lower() == DEMO:
            raise InputError(f"{DEMO} is the built-in dataset. Choose another name.")
        if self._find(name):
            raise InputError(
                f"There is already a dataset {name}. Choose another name, or first remove "
                "that dataset; its sessions are kept."
            )

    @contextlib.contextmanager
    def adding(self, name: str, templates: "Templates") -> Iterator[tuple[Path, Path]]:
        """Two empty folders. The first becomes the dataset if the block ends without an error."""
        with self._changing(templates):
            self.check_new(name)
            draft, spare = self._scratch / "dataset", self._scratch / "spare"
            draft.mkdir(parents=True)
            spare.mkdir()
            yield draft, spare
            draft.rename(self._folder / name)

    @contextlib.contextmanager
    def adding_several(
        self, names: Sequence[str], templates: "Templates"
    ) -> Iterator[Callable[[str], Path]]:
        """Gives a name its empty folder. Those that were asked for all become datasets, or none."""
        with self._changing(templates), contextlib.ExitStack() as undo:
            for name in names:
                self.check_new(name)

            def folder_for(name: str) -> Path:
                (self._scratch / name).mkdir(parents=True)
                return self._scratch / name

            yield folder_for
            for draft in list(self._scratch.iterdir()):
                undo.callback(draft.rename(self._folder / draft.name).rename, draft)
            undo.pop_all()

    @contextlib.contextmanager
    def revising(self, name: str) -> Iterator[Revision]:
        """Nothing else changes a dataset until the block ends."""
        with self._changing(None):
            folder = self.folder(name)
            self._scratch.mkdir()
            manifest = self._manifest(folder.name)
            yield Revision(self.open(name), manifest, folder, self._earlier(name), self._scratch)

    def lineages(self) -> dict[str, Lineage]:
        """Of the datasets that mutations made, without reading their tasks."""
        found = {}
        for name in self.names()[1:]:
            with contextlib.suppress(FileError):
                found[name] = self._manifest(name).lineage
        return {name: lineage for name, lineage in found.items() if lineage}

    def remove(self, name: str, templates: "Templates") -> None:
        with self._changing(templates):
            if self._known(name) == DEMO:
                raise InputError(f"{DEMO} is built in and cannot be removed.")
            if (uses := self._uses(name)).under_way:
                raise InputError(
                    f"{self._known(name)} is in use by a run, a search or a check, perhaps in "
                    "another process. Wait for that or cancel it, and then remove the dataset."
                )
            earlier = self._earlier(name)
            (self._folder / self._known(name)).rename(self._scratch)
            shutil.rmtree(earlier, ignore_errors=True)
            shutil.rmtree(uses.folder, ignore_errors=True)

    def _earlier(self, name: str) -> Path:
        return self._folder / ".earlier" / self._known(name)

    def _uses(self, name: str) -> Uses:
        return Uses(self._folder / ".in-use" / self._known(name))

    @contextlib.contextmanager
    def _changing(self, templates: "Templates | None") -> Iterator[None]:
        with FileLock(self._folder / ".lock"):
            shutil.rmtree(self._scratch, ignore_errors=True)
            try:
                yield
            except OSError as error:
                raise InputError(
                    f"The datasets in {self._folder} cannot be changed: {trouble(error)}."
                ) from None
            finally:
                shutil.rmtree(self._scratch, ignore_errors=True)
                # A template that stays is only wasted space, and goes at the next change.
                with contextlib.suppress(BirdplayError):
                    if templates:
                        templates.keep_only(self.digests_in_use())

    def digests_in_use(self) -> list[str]:
        digests = [database.dumps_digest for database in self.open(DEMO).databases]
        for name in self.names()[1:]:
            digests += self._manifest(name).dumps_digests.values()
        return digests

    def _known(self, name: str) -> str:
        if known := self._find(name):
            return known
        raise InputError(f"There is no dataset {name}. There is: {', '.join(self.names())}.")

    def _find(self, name: str) -> str | None:
        """In any letter case. Every move asks, so it looks into no other dataset's folder."""
        if (wanted := name.lower()) == DEMO:
            return DEMO
        return next(filter(self._holds, (e for e in self._entries() if e.lower() == wanted)), None)

    def _entries(self) -> list[str]:
        return os.listdir(self._folder) if self._folder.is_dir() else []  # noqa: PTH208

    def _holds(self, name: str) -> bool:
        manifest = f"{self._folder}/{name}/{MANIFEST_FILE}"
        return bool(_NAME.fullmatch(name)) and os.access(manifest, os.F_OK)

    def _manifest(self, name: str) -> Manifest:
        """Every change and every list asks for all of them, so each is read once per version."""
        stamp, known = self._stamp(name, MANIFEST_FILE), self._manifests.get(name)
        if known is None or known[0] != stamp:
            known = self._manifests[name] = stamp, Manifest.read(self._folder / name)
        return known[1]

    def _stamp(self, name: str, *files: str) -> list[tuple[int, int, int]]:
        found = []
        for file in files:
            with contextlib.suppress(OSError):  # Reading it will say what is wrong.
                status = os.stat(f"{self._folder}/{name}/{file}")  # noqa: PTH116
                found.append((status.st_ino, status.st_mtime_ns, status.st_size))
        return found

    def _load(self, name: str) -> Dataset:
        if name == DEMO:
            return Dataset.read(DEMO, DEMO_FOLDER, trust_tests=True)
        manifest = self._manifest(name)
        dataset = Dataset.read(
            name,
            self._folder / name,
            trust_tests=manifest.trust_tests,
            digests=manifest.dumps_digests,
        )
        return replace(dataset, repeats=manifest.repeats, lineage=manifest.lineage)
