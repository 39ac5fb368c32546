"""A team's work on one dataset: its queue, its new tasks, and the review of what differs."""

import threading
import unicodedata
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from birdplay.annotation import by_text, edits
from birdplay.annotation.agreement import Agreement
from birdplay.annotation.draft import Status
from birdplay.annotation.files import Export
from birdplay.annotation.revision import ANYBODY, Hand
from birdplay.annotation.settling import NOBODY, Review
from birdplay.errors import InputError
from birdplay.importing import exporter
from birdplay.session.events import Started
from birdplay.settings import MAX_NAME_CHARACTERS
from birdplay.store.annotation_sets import AnnotationSet, sets_with_work, use_set
from birdplay.store.revisions import Change, annotators, last_change
from birdplay.tasks.dataset import Dataset
from birdplay.workspace.annotate import exchange, new_tasks
from birdplay.workspace.annotate.database_editor import DatabaseEditor
from birdplay.workspace.annotate.overlay import (
    CHOICES,
    DRAFT,
    TEAM,
    Overlay,
    status_of,
)
from birdplay.workspace.annotate.queue import Filter, Item, items_of, progress_of
from birdplay.workspace.annotate.sets import set_of
from birdplay.workspace.annotate.task_editor import TaskEditor
from birdplay.workspace.services import Services


class Disputed(NamedTuple):
    task: str
    database: str
    phase: int
    annotator: str
    reason: str
    sql: str
    """The corrected gold. It may be blank."""


class Annotations:
    """Safe for many threads. Each call reads the store anew."""

    def __init__(self, services: Services, dataset: Dataset) -> None:
        self._services = services
        self.dataset = dataset
        self._whole = services.library.open(dataset.name)
        self.id = set_of(services.store, self._whole, services.library.folder(dataset.name))
        """Of its set of annotations. Another dataset under this name has another."""

    @property
    def version(self) -> str:
        """It changes with all that an export depends on."""
        return f"{self.id} {self._whole.digest} {last_change(self._services.store, self.id)}"

    def set_aside(self) -> list[AnnotationSet]:
        """The annotations that were made on other datasets of this name."""
        found = sets_with_work(self._services.store, self.dataset.name)
        return [each for each in found if each.id.lower() != self.id.lower()]

    def take_up(self, annotation_set: str) -> None:
        """Lay one that was set aside over this dataset. The present one is set aside instead."""
        if all(each.id != annotation_set for each in self.set_aside()):
            raise InputError(f"{self.dataset.name} has no other annotations {annotation_set}.")
        use_set(self._services.store, self._whole, annotation_set)
        self.id = annotation_set

    @property
    def blind(self) -> bool:
        return self._overlay().blind

    def set_blind(self, blind: bool) -> None:
        summary = f"Turned blind work {'on' if blind else 'off'}"
        self._overlay().document(TEAM).change(lambda _: Change({"blind": blind}, summary), ANYBODY)

    def known_names(self) -> list[str]:
        """Of all who have annotated in this home."""
        return annotators(self._services.store)

    def annotator(self, name: str) -> str:
        """The name as it is stored. Its letter case and spacing make no new annotator."""
        name = checked_name(name)
        return next((e for e in self.known_names() if e.casefold() == name.casefold()), name)

    def editor(self, task: str, annotator: str) -> TaskEditor:
        overlay = self._overlay()
        return TaskEditor(self._services, overlay, overlay.key(task), self.annotator(annotator))

    def database_editor(self, database: str, annotator: str) -> DatabaseEditor:
        name = self.dataset.database(database).name
        return DatabaseEditor(self._services, self._overlay(), name, self.annotator(annotator))

    def annotated(self, database: str, reader: str = "") -> Dataset:
        """With the team's descriptions of that database, its new tasks, and the reader's drafts."""
        overlay = self._overlay()
        tasks = overlay.tasks_as_seen(reader and self.annotator(reader))
        return overlay.additions(database).in_dataset(replace(self.dataset, tasks=tasks), database)

    def new_task(self, database: str, annotator: str, *, reuse: bool = False) -> TaskEditor:
        """Its id is random, so that the tasks of teams who work apart do not clash.

        With `reuse`, it is one that they began there and left blank, if there is one.
        """
        name, author = self.dataset.database(database).name, self.annotator(annotator)
        overlay = self._overlay()
        blank = overlay.blank_task(name, author) if reuse else None
        return self.editor(blank or new_tasks.begin(overlay, name, author), author)

    def delete_task(self, task: str, annotator: str) -> None:
        """A new task of their own. Its history stays, so `restore_task` can bring it back."""
        overlay = self._overlay()
        new_tasks.delete(overlay, overlay.key(task), self.annotator(annotator))

    def deleted_tasks(self, annotator: str) -> dict[str, str]:
        """The requests of those that they have deleted, by key."""
        return new_tasks.deleted(self._overlay(), self.annotator(annotator))

    def restore_task(self, key: str, annotator: str) -> None:
        new_tasks.restore(self._overlay(), key, self.annotator(annotator))

    def mark(
        self,
        task: str,
        annotator: str,
        term: str,
        sql_snippet: str,
        *,
        type: str = "semantic",
        clarification: str = "",
    ) -> None:
        """Label an ambiguity by its words in the request, and the SQL that settles it."""
        self.editor(task, annotator).edit(by_text.mark, term, sql_snippet, type, clarification)

    def finish(self, task: str, annotator: str) -> None:
        self.editor(task, annotator).edit(edits.set_status, Status.DONE)

    def dispute(
        self, task: str, annotator: str, reason: str, sql: str = "", *, phase: int = 1
    ) -> None:
        """Say why a gold is wrong, in place of their earlier dispute. All blank, withdraw that."""
        self.editor(task, annotator).edit(by_text.dispute, phase, reason, sql)

    def disputes(self) -> list[Disputed]:
        """Everybody's, whether or not their work on the task is done."""
        overlay = self._overlay()
        bodies = overlay.bodies(DRAFT)
        return [
            Disputed(task.instance_id, task.selected_database, phase, name, e.reason, e.sql)
            for key, task in overlay.tasks.items()
            for name, draft in sorted(overlay.drafts(key, bodies[key]).items())
            for phase, e in draft.disputes.items()
        ]

    def queue(self, annotator: str) -> list[Item]:
        return items_of(self._overlay(), self.annotator(annotator))

    def neighbour(self, task: str, annotator: str, within: Filter, step: int) -> str | None:
        """The key of the next task that the filter admits, or with -1 of the one before."""
        items = self.queue(annotator)[::step]
        here = next(n for n, item in enumerate(items) if item.task.key == task)
        return next((each.task.key for each in items[here + 1 :] if within.admits(each)), None)

    def progress(self) -> dict[str, Counter[Status]]:
        """By annotator."""
        return progress_of(self._overlay())

    def reviews(self, reader: str | None = None) -> dict[str, Review]:
        """Of the tasks done by several. A blind `reader` gets only those they did or skipped."""
        overlay, found, reader = self._overlay(), {}, self._named(reader)
        for key, bodies in overlay.bodies(DRAFT).items():
            done = {name: body for name, body in bodies.items() if status_of(body) is Status.DONE}
            if len(done) > 1 and key in overlay.tasks and overlay.may_read(reader, bodies):
                found[key] = overlay.review(key, overlay.drafts(key, done))
        return {key: review for key in overlay.tasks if (review := found.get(key))}

    def review(self, task: str, reader: str) -> Review | None:
        """None until somebody has done it."""
        overlay = self._overlay()
        bodies = overlay.bodies(DRAFT, key := overlay.key(task))[key]
        if not overlay.may_read(self.annotator(reader), bodies):
            raise InputError("The team works blind. Finish or skip this task to see the others’.")
        return overlay.review(key, overlay.drafts(key, bodies))

    def agreement(self, reader: str | None = None) -> Agreement:
        """A blind `reader` gets it for the tasks that they have done or skipped."""
        return Agreement.of(review.drafts for review in self.reviews(reader).values())

    def hides(self, started: Started, reader: str) -> bool:
        """Whether a session would show a blind reader another's labels. Blank is a stranger."""
        if started.annotator in ("", reader):
            return False
        overlay, key = self._overlay(), started.task.key
        return not overlay.may_read(reader, overlay.bodies(DRAFT, key)[key])

    def faults(self, task: str, review: Review, cancel: threading.Event) -> list[str]:
        """Why the export would hold the reviewed task back."""
        overlay, runtime = self._overlay(), self._services.runtime
        return exchange.finished(overlay, runtime, overlay.key(task), review, cancel)[1]

    def settle(
        self, task: str, reviewer: str, row: str | None, whose: str, hand: Hand = ANYBODY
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
        summary = f"Took {whose or 'nobody'}’s version ({self.annotator(reviewer)})"
        choices = self.editor(task, reviewer).documents[CHOICES]
        choices.change(lambda body: Change(body | chosen, summary), hand)

    def gather(
        self,
        annotator: str | None = None,
        reader: str | None = None,
        cancel: threading.Event | None = None,
    ) -> Export:
        """The settled tasks, or one annotator's, among the dataset's own. Their golds are run.

        A blind `reader` gets the others' work only on the tasks that they have done or skipped.
        """
        name = self._named(annotator)
        if name is not None and name not in self.progress():
            raise InputError(f"{name} has annotated nothing in {self.dataset.name}.")
        runtime = self._services.runtime
        return exchange.gather(self._overlay(), runtime, name, self._named(reader), cancel)

    def export(self, out: str | Path, *, annotator: str | None = None) -> Export:
        """To a `.jsonl` file, or with the databases to a folder or a `.zip` file."""
        found = self.gather(annotator)
        exchange.write(self._overlay(), self._services.runtime, found, Path(out))
        return found

    def zipped(self, export: Export) -> bytes:
        return exchange.whole(self._overlay(), self._services.runtime, export).zipped()

    def why_unzippable(self) -> str | None:
        return exporter.why_unzippable(self._overlay().folder)

    def import_file(self, path: str | Path, annotator: str) -> exchange.Receipt:
        """Another's export becomes the work of one more annotator. All of it, or none."""
        return exchange.receive(self._overlay(), Path(path), self.annotator(annotator))

    def _named(self, name: str | None) -> str | None:
        return None if name is None else self.annotator(name)

    def _overlay(self) -> Overlay:
        library, name = self._services.library, self.dataset.name
        if library.open(name).digest != self._whole.digest:
            raise InputError(f"{name} has gained gold, or been imported anew. Open it again.")
        return Overlay(self._services.store, self.dataset, library.folder(name), self.id)


def checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not name or len(name) > MAX_NAME_CHARACTERS or not name.isprintable():
        raise InputError(f"A name takes 1 to {MAX_NAME_CHARACTERS} printable characters.")
    return name
