"""One annotator at a database's knowledge and column meanings, which the whole team shares."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from birdplay.annotation import describing
from birdplay.annotation.draft import Draft
from birdplay.annotation.revision import ANYBODY, Hand, Revision
from birdplay.errors import InputError
from birdplay.grading.obstacles import Obstacle
from birdplay.store.revisions import Change, Document
from birdplay.tasks.additions import Additions
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.textfiles import Record
from birdplay.workspace.annotate.overlay import ADDITIONS, DRAFT, Overlay
from birdplay.workspace.services import Services

_UNDONE = ("Undid a change", "Redid a change")


@dataclass(frozen=True)
class DatabaseEditor:
    """It shows the database as it was when first read. After a change, get a new one."""

    _services: Services
    _overlay: Overlay
    key: str
    annotator: str

    @property
    def documents(self) -> dict[str, Document]:
        """By kind."""
        return {ADDITIONS: self._overlay.descriptions(self._database_name)}

    @cached_property
    def revisions(self) -> dict[str, Revision]:
        return {kind: document.latest() for kind, document in self.documents.items()}

    @cached_property
    def additions(self) -> Additions:
        return Additions.model_validate(self.revisions[ADDITIONS].body)

    @property
    def database(self) -> Database | None:
        own = self._overlay.dataset.find_database(self._database_name)
        return own and self.additions.over(own)

    @property
    def entries(self) -> dict[int, KnowledgeEntry]:
        return {entry.id: entry for entry in self.database.knowledge} if self.database else {}

    def require_database(self) -> Database:
        if not (database := self.database):
            raise InputError(Obstacle.NO_DATABASE.explanation)
        return database

    def describe(
        self, change: Callable[..., describing.Edit], *args: Any, hand: Hand = ANYBODY
    ) -> None:
        """Apply one of `annotation.describing`. It clashes only with a change to the same text."""
        self._services.require_gold()  # It would reach the entries that tasks hide.
        own = self._overlay.dataset.database(self._database_name)

        def make(body: Record) -> Change:
            additions, summary, typing = change(Additions.model_validate(body), own, *args)
            changed = additions.model_dump(mode="json") if additions else {}
            return Change(changed, f"{summary} ({self.annotator})", typing)

        self.documents[ADDITIONS].change(make, hand, partial(describing.texts_of, own))

    def add_entry(self, hand: Hand = ANYBODY) -> int | None:
        """Its id, which is known only once it is stored. None if this step was made before."""
        ids = []

        def add(additions: Additions, own: Database) -> describing.Edit:
            ids.append(describing.next_id(additions, own))
            return describing.add_entry(additions, own)

        self.describe(add, hand=hand._replace(seen=None))
        return next(iter(ids), None)

    def remove_entry(self, entry: int, hand: Hand = ANYBODY) -> None:
        self.describe(describing.remove_entry, entry, self._tasks_by_entry()[entry], hand=hand)

    def undo_description(self, hand: Hand = ANYBODY) -> None:
        """Never another annotator's change, nor the adding of an entry that a task needs."""
        document = self.documents[ADDITIONS]
        if (last := self.revisions[ADDITIONS]).undo_to is None:
            return
        history = document.history(last.version - last.undo_to + 1)
        for each in history:
            own = each.summary in _UNDONE or each.summary.endswith(f" ({self.annotator})")
            if each.version > last.undo_to and not own:
                raise InputError(f"That would also undo another’s change: {each.summary}.")
        body = next((each.body for each in history if each.version == last.undo_to), {})
        before = Additions.model_validate(body).over(
            self._overlay.dataset.database(self._database_name)
        )
        for id_ in self.entries.keys() - {entry.id for entry in before.knowledge}:
            describing.require_unused(self.entries[id_], self._tasks_by_entry()[id_])
        document.undo(hand)

    @property
    def _database_name(self) -> str:
        return self.key

    def _tasks_by_entry(self) -> dict[int, list[str]]:
        """The ids of the tasks that need or hide it, in the dataset or in anybody's draft."""
        overlay, found = self._overlay, defaultdict[int, list[str]](list)
        bodies = overlay.bodies(DRAFT)
        for key, task in overlay.tasks.items():
            if task.selected_database.lower() == self._database_name.lower():
                drafts = Draft.of(overlay.record(key)), *overlay.drafts(key, bodies[key]).values()
                for id_ in {id_ for each in drafts for id_ in each.named_entries}:
                    found[id_].append(task.instance_id)
        return found
