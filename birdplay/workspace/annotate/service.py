"""A team's work on one dataset: its queue, its new tasks, and the review of what differs."""

import secrets
import threading
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from birdplay.annotation.agreement import Agreement
from birdplay.annotation.draft import Status, blank_record
from birdplay.annotation.files import Export
from birdplay.annotation.settling import NOBODY, Review
from birdplay.errors import InputError
from birdplay.importing import exporter
from birdplay.session.events import Started
from birdplay.settings import MAX_NAME_CHARACTERS
from birdplay.store.annotation_sets import AnnotationSet, sets_with_work, use_set
from birdplay.store.revisions import Change, Document, Hand, annotators, last_change
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.workspace.annotate import exchange
from birdplay.workspace.annotate.overlay import CHOICES, DRAFT, ORIGIN, TEAM, Layers, status_of
from birdplay.workspace.annotate.sets import set_of
from birdplay.workspace.annotate.task_editor import Desk
from birdplay.workspace.services import Parts

_ANYBODY = Hand()


class Item(NamedTuple):
    """A line of one annotator's queue."""

    task: Task
    request: str
    status: Status
    labels: int
    disputed: bool
    author: str
    others: dict[str, Status]


@dataclass(frozen=True)
class Filter:
    """What is blank does not narrow it."""

    status: str = ""
    database: str = ""
    words: str = ""

    def admits(self, item: Item) -> bool:
        text = f"{item.task.key} {item.request} {'disputed' * item.disputed}".casefold()
        return (
            (self.status == item.status or self.status not in list(Status))
            and self.database.lower() in ("", item.task.selected_database.lower())
            and all(word in text for word in self.words.casefold().split())
        )


class Annotations:
    """Safe for many threads. Each call reads the store anew."""

    def __init__(self, parts: Parts, dataset: Dataset) -> None:
        self._parts = parts
        self.dataset = dataset
        self._whole = parts.library.open(dataset.name)
        self.id = set_of(parts.store, self._whole, parts.library.folder(dataset.name))
        """Of its set of annotations. Another dataset under this name has another."""

    @property
    def version(self) -> str:
        """It changes with all that an export depends on."""
        return f"{self.id} {self._whole.digest} {last_change(self._parts.store, self.id)}"

    def set_aside(self) -> list[AnnotationSet]:
        """Those that were made on other datasets of this name."""
        found = sets_with_work(self._parts.store, self.dataset.name)
        return [each for each in found if each.id.lower() != self.id.lower()]

    def take_up(self, annotation_set: str) -> None:
        """Lay one that was set aside over this dataset. The present one is set aside instead."""
        if all(each.id != annotation_set for each in self.set_aside()):
            raise InputError(f"{self.dataset.name} has no other annotations {annotation_set}.")
        use_set(self._parts.store, self._whole, annotation_set)
        self.id = annotation_set

    @property
    def blind(self) -> bool:
        return self._layers().blind

    def set_blind(self, blind: bool) -> None:
        deed = f"Turned blind work {'on' if blind else 'off'}"
        self._layers().document(TEAM).change(lambda _: Change({"blind": blind}, deed), _ANYBODY)

    def known_names(self) -> list[str]:
        """Of all who have annotated in this home."""
        return annotators(self._parts.store)

    def annotator(self, name: str) -> str:
        """The name as it is stored. Its letter case and spacing make no new annotator."""
        name = checked_name(name)
        return next((e for e in self.known_names() if e.casefold() == name.casefold()), name)

    def desk(self, task: str, annotator: str) -> Desk:
        layers = self._layers()
        return Desk(self._parts, layers, layers.key(task), self.annotator(annotator))

    def new_task(self, database: str, annotator: str) -> Desk:
        """Its id is drawn by lot, so that the tasks of teams who work apart do not clash."""
        name, author = self.dataset.database(database).name, self.annotator(annotator)
        layers = self._layers()
        while (key := f"{name}/{(id_ := f'{name}_{secrets.token_hex(3)}')}") in layers.tasks:
            continue
        origin = {"author": author, "record": blank_record(name, id_)}
        changes = {
            layers.document(ORIGIN, key).place: (0, Change(origin, "Began a task")),
            layers.document(DRAFT, key, author).place: (0, Change({"status": "draft"}, "Began it")),
        }
        Document.change_all(self._parts.store, changes)
        return self.desk(key, author)

    def queue(self, annotator: str) -> list[Item]:
        layers, annotator = self._layers(), self.annotator(annotator)
        bodies = layers.bodies(DRAFT)

        def item(key: str, task: Task) -> Item:
            own, author = bodies[key].get(annotator), layers.author(key)
            draft = layers.base(key, annotator).under(own or {}) if own or author else None
            others = {n: status_of(e) for n, e in bodies[key].items() if n != annotator}
            return Item(
                task,
                draft.request if draft else task.request,
                status_of(own),
                len(draft.labels if draft else task.ambiguities),
                bool(draft and draft.disputes),
                author,
                others,
            )

        return [item(*each) for each in layers.tasks.items()]

    def neighbour(self, task: str, annotator: str, within: Filter, step: int) -> str | None:
        """The key of the next task that the filter admits, or with -1 of the one before."""
        items = self.queue(annotator)[::step]
        here = next(n for n, item in enumerate(items) if item.task.key == task)
        return next((each.task.key for each in items[here + 1 :] if within.admits(each)), None)

    def progress(self) -> dict[str, Counter[Status]]:
        """By annotator."""
        layers, found = self._layers(), dict[str, Counter[Status]]()
        for key, bodies in layers.bodies(DRAFT).items():
            for name, body in bodies.items() if key in layers.tasks else ():
                counts = found.setdefault(name, Counter({Status.TO_DO: len(layers.tasks)}))
                counts[Status.TO_DO] -= 1
                counts[status_of(body)] += 1
        return found

    def reviews(self, reader: str | None = None) -> dict[str, Review]:
        """Of the tasks that several have done. A blind `reader` gets those that they are past."""
        layers, found, reader = self._layers(), {}, self._named(reader)
        for key, bodies in layers.bodies(DRAFT).items():
            done = {name: body for name, body in bodies.items() if status_of(body) is Status.DONE}
            if len(done) > 1 and key in layers.tasks and layers.may_read(reader, bodies):
                found[key] = layers.review(key, layers.drafts(key, done))
        return {key: review for key in layers.tasks if (review := found.get(key))}

    def review(self, task: str, reader: str) -> Review | None:
        """None until somebody has done it."""
        layers = self._layers()
        bodies = layers.bodies(DRAFT, key := layers.key(task))[key]
        if not layers.may_read(self.annotator(reader), bodies):
            raise InputError("The team works blind. Finish or skip this task to see the others’.")
        return layers.review(key, layers.drafts(key, bodies))

    def agreement(self, reader: str | None = None) -> Agreement:
        """A blind `reader` gets it for the tasks that they are past."""
        return Agreement.of(review.drafts for review in self.reviews(reader).values())

    def hides(self, started: Started, reader: str) -> bool:
        """Whether a session would show a blind reader another's labels. Blank is a stranger."""
        if started.annotator in ("", reader):
            return False
        layers, key = self._layers(), started.task.key
        return not layers.may_read(reader, layers.bodies(DRAFT, key)[key])

    def faults(self, task: str, review: Review, cancel: threading.Event) -> list[str]:
        """Why the export would hold the reviewed task back."""
        layers = self._layers()
        return exchange.finished(layers, self._parts.engine, layers.key(task), review, cancel)[1]

    def choices(self, task: str) -> Document:
        layers = self._layers()
        return layers.document(CHOICES, layers.key(task))

    def settle(
        self, task: str, reviewer: str, row: str | None, whose: str, hand: Hand = _ANYBODY
    ) -> None:
        """Take one annotator's version of a row, or of every open one. Blank leaves a label out."""
        review = self.review(task, reviewer)
        rows = [r for r in review.differences if r.key == row] if review and row else []
        rows = review.open_rows if review and row is None else rows
        if not review or not rows:
            raise InputError("That difference is no longer there.")
        if whose not in review.drafts and (whose != NOBODY or any(each.field for each in rows)):
            raise InputError(f"{whose or 'Nobody'} has no version of this.")
        chosen = {each.key: whose for each in rows}
        deed = f"Took {whose or 'nobody'}’s version ({self.annotator(reviewer)})"
        self.choices(task).change(lambda body: Change(body | chosen, deed), hand)

    def gather(
        self,
        annotator: str | None = None,
        reader: str | None = None,
        cancel: threading.Event | None = None,
    ) -> Export:
        """The settled tasks, or one annotator's, among the dataset's own. Their golds are run.

        A blind `reader` gets the others' work only on the tasks that they are past.
        """
        name = self._named(annotator)
        if name is not None and name not in self.progress():
            raise InputError(f"{name} has annotated nothing in {self.dataset.name}.")
        engine = self._parts.engine
        return exchange.gather(self._layers(), engine, name, self._named(reader), cancel)

    def export(self, out: str | Path, *, annotator: str | None = None) -> Export:
        """To a `.jsonl` file, or with the databases to a folder or a `.zip` file."""
        exchange.write(self._layers(), found := self.gather(annotator), Path(out))
        return found

    def zipped(self, export: Export) -> bytes:
        return exporter.zipped(self._layers().folder, export.files)

    def why_unzippable(self) -> str | None:
        return exporter.why_unzippable(self._layers().folder)

    def import_file(self, path: str | Path, annotator: str) -> exchange.Receipt:
        """Another's export becomes the work of one more annotator. All of it, or none."""
        return exchange.receive(self._layers(), Path(path), self.annotator(annotator))

    def _named(self, name: str | None) -> str | None:
        return None if name is None else self.annotator(name)

    def _layers(self) -> Layers:
        library, name = self._parts.library, self.dataset.name
        if library.open(name).digest != self._whole.digest:
            raise InputError(f"Another dataset has been imported as {name}. Open it again.")
        return Layers(self._parts.store, self.dataset, library.folder(name), self.id)


def checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not name or len(name) > MAX_NAME_CHARACTERS or not name.isprintable():
        raise InputError(f"A name takes 1 to {MAX_NAME_CHARACTERS} printable characters.")
    return name
