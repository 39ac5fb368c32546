"""What annotators have laid over one dataset, whose own files never change."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from birdplay.annotation.draft import NO_VAGUE_REQUEST, Draft, Status
from birdplay.annotation.draft_fields import DISPUTE_TITLES
from birdplay.annotation.records import scored_strictly, task_of
from birdplay.annotation.settling import Review
from birdplay.errors import InputError
from birdplay.grading.runtime import Runtime
from birdplay.session.referee import Referee
from birdplay.store.file import StoreFile
from birdplay.store.revisions import Document, Place, latest_revisions
from birdplay.tasks import layout
from birdplay.tasks.additions import Additions
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import TaskIndex, read_tasks
from birdplay.tasks.textfiles import Record

# The kinds of document. Their names and bodies are stored.
DRAFT = "draft"
ORIGIN = "origin"
"""Of a task that the dataset lacks: its `author`, and the `record` that it began as."""
CHOICES = "choices"
ADDITIONS = "additions"
TEAM = "team"
BEGUN: Record = {"status": Status.DRAFT.value}
"""The first draft of a new task."""
_PERSONAL = ("status", "offered", "dismissed", *DISPUTE_TITLES, "dispute_phase")


@dataclass(frozen=True)
class Overlay:
    """It remembers what it has read, so it is for one piece of work."""

    store: StoreFile
    dataset: Dataset
    folder: Path
    annotation_set: str
    only_by: str = ""
    """Hides what anybody else has written, from a guest who may not see gold."""

    def document(self, kind: str, subject: str = "", annotator: str = "") -> Document:
        return Document(self.store, Place(self.annotation_set, kind, subject, annotator))

    def bodies(self, kind: str, subject: str | None = None) -> dict[str, dict[str, Record]]:
        """By subject, and then by annotator."""
        found: dict[str, dict[str, Record]] = defaultdict(dict)
        for place, each in latest_revisions(self.store, self.annotation_set, kind, subject).items():
            if each.body and self.only_by in ("", place.annotator or each.body.get("author")):
                found[place.subject][place.annotator] = each.body
        return found

    @cached_property
    def blind(self) -> bool:
        return bool(self.document(TEAM).latest().body.get("blind"))

    def may_read(self, reader: str | None, bodies: dict[str, Record]) -> bool:
        """Whether the reader may see these drafts of one task. None is the owner of the home."""
        past = status_of(bodies.get(reader or "")) in (Status.DONE, Status.SKIPPED)
        return reader is None or past or not self.blind

    @cached_property
    def own_records(self) -> dict[str, Record]:
        """The dataset's, by key."""
        path = self.folder / layout.TASKS_FILE
        return (
            _records(path, self.dataset.digest, path.stat().st_mtime_ns)
            if self.dataset.tasks
            else {}
        )

    @cached_property
    def origins(self) -> dict[str, Record]:
        found = {key: each[""] for key, each in self.bodies(ORIGIN).items()}
        return {key: each for key, each in found.items() if key not in self.own_records}

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The dataset's, and then the new ones as they began."""
        new = (task_of(self.record(key)) for key in self.origins)
        return {task.key: task for task in (*self.dataset.tasks, *new)}

    def key(self, name: str) -> str:
        if task := self.tasks.get(name) or TaskIndex(self.tasks.values()).find(name):
            return task.key
        raise InputError(f"The dataset {self.dataset.name} has no task {name}.")

    def record(self, key: str) -> Record:
        return self.own_records.get(key) or scored_strictly(self.origins[key]["record"])

    def own_task(self, key: str) -> Task | None:
        """None for a new one."""
        return None if key in self.origins else self.tasks[key]

    def author(self, key: str) -> str:
        """Blank for one of the dataset's own."""
        return str(self.origins.get(key, {}).get("author", ""))

    def base(self, key: str, annotator: str) -> Draft:
        """What an annotator starts from. For a new task, that is its author's draft."""
        base = Draft.of(self.record(key))
        if author := self.author(key):
            # A new task is excused nothing, but its clear request may serve as the other too.
            base = base.model_copy(update={"inherited": frozenset({NO_VAGUE_REQUEST})})
        if author in ("", annotator):
            return base
        layer = self.document(DRAFT, key, author).latest().body
        base = base.under({name: each for name, each in layer.items() if name not in _PERSONAL})
        return base.but(labels=(), answers=(), next_answers=()) if self.blind else base

    def drafts(self, key: str, bodies: dict[str, Record] | None = None) -> dict[str, Draft]:
        """By annotator. The `bodies` are read unless given."""
        bodies = self.bodies(DRAFT, key)[key] if bodies is None else bodies
        return {name: self.base(key, name).under(body) for name, body in bodies.items()}

    def tasks_as_seen(self, reader: str) -> tuple[Task, ...]:
        """With the reader's own drafts in place, and without the new tasks that are still blank."""
        bodies, found = self.bodies(DRAFT), []
        for key, task in self.tasks.items():
            # A draft of the dataset's task holds its gold, which may have been hidden since.
            if not (self.author(key) or (reader in bodies[key] and not self.only_by)):
                found.append(task)
            elif not is_blank(bodies[key], self.author(key)):
                draft = self.base(key, reader).under(bodies[key].get(reader, {}))
                found.append(task_of(draft.as_record(self.record(key))))
        return tuple(found)

    def blank_task(self, database: str, author: str) -> str | None:
        """The key of one that they began on that database, and wrote nothing in."""
        bodies = self.bodies(DRAFT)
        own = (key for key in self.origins if key.startswith(f"{database}/"))
        return next((key for key in own if is_blank(bodies[key], author)), None)

    def review(self, key: str, drafts: dict[str, Draft]) -> Review | None:
        """None until somebody has done it."""
        done = {name: each for name, each in drafts.items() if each.status is Status.DONE}
        choices = self.document(CHOICES, key).latest().body if len(done) > 1 else {}
        return Review(done, choices) if done else None

    def descriptions(self, database: str) -> Document:
        """With `only_by` it is an empty one, as the team may have edited a hidden entry."""
        return self.document(ADDITIONS, database.lower(), self.only_by)

    def additions(self, database: str) -> Additions:
        return Additions.model_validate(self.descriptions(database).latest().body)

    def dataset_for(self, task: Task, runtime: Runtime) -> Dataset:
        """With the team's additions. Test cases that came with another's export are not trusted."""
        name = task.selected_database
        if not self.dataset.find_database(name):
            return self.dataset
        dataset = self.additions(name).in_dataset(self.dataset, name)
        return Referee.of_task(task, "", dataset, runtime).dataset


def is_blank(bodies: dict[str, Record], author: str) -> bool:
    """Whether these drafts are of a new task in which nothing has been written."""
    return bodies == {author: BEGUN}


def status_of(body: Record | None) -> Status:
    return Status(body["status"]) if body else Status.TO_DO


@lru_cache(maxsize=4)
def _records(path: Path, _digest: str, _changed: int) -> dict[str, Record]:
    return read_tasks(path).records
