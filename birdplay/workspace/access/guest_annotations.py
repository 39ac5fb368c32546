"""Annotation as one guest may use it: under their own name, and without what they may not see."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NoReturn

from birdplay.errors import NotAllowedError
from birdplay.store.revisions import Document
from birdplay.tasks.textfiles import Record
from birdplay.workspace.access.guest_services import GuestServices
from birdplay.workspace.annotate.overlay import ADDITIONS, ORIGIN, Overlay
from birdplay.workspace.annotate.service import Annotations
from birdplay.workspace.annotate.task_editor import TaskEditor
from birdplay.workspace.classroom.withheld import Withheld


class ClassAnnotations(Annotations):
    _services: GuestServices

    def annotator(self, name: str) -> str:
        return self._services.guest.name

    def editor(self, task: str, annotator: str) -> TaskEditor:
        if found := self._whole.index.find(task):
            self._services.require_gold()
            self._services.withholding.now().require_shown(found)
        return super().editor(task, annotator)

    def _overlay(self) -> Overlay:
        services, whole = self._services, super()._overlay()
        withheld, name = services.withholding.now(), services.guest.name
        given: dict[str, Any] = {each.name: getattr(whole, each.name) for each in fields(whole)}
        given["dataset"] = withheld.shown_of(whole.dataset)
        given["only_by"] = "" if services.stored_class.rules().gold else name
        return _Overlay(**given, withheld=withheld, reader=name)


@dataclass(frozen=True, kw_only=True)
class _Overlay(Overlay):
    """On a database with a set task, another's new task may be the draft that it was made from."""

    withheld: Withheld
    reader: str

    def bodies(self, kind: str, subject: str | None = None) -> dict[str, dict[str, Record]]:
        found = super().bodies(kind, subject)
        for key in [each for each in found if self._is_withheld(each)]:
            del found[key]
        return found

    @cached_property
    def own_records(self) -> dict[str, Record]:
        shown = {each.key for each in self.dataset.tasks}
        return {key: each for key, each in super().own_records.items() if key in shown}

    def descriptions(self, database: str) -> Document:
        if self.only_by or not self.withheld.hides_knowledge_of(database):
            return super().descriptions(database)
        return GuestDocument(
            self.store, self.document(ADDITIONS, database.lower(), self.reader).place
        )

    def _is_withheld(self, key: str) -> bool:
        if key in self.own_records or not self.withheld.sets_task_on(key.partition("/")[0]):
            return False
        return self.document(ORIGIN, key).latest().body.get("author") != self.reader


class GuestDocument(Document):
    """Empty, in place of the team's descriptions, in which a hidden entry may have been edited."""

    def change(self, *_: Any, **__: Any) -> NoReturn:
        raise NotAllowedError("This database cannot be described until its assignment closes.")
