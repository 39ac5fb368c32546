"""Carry out the commands that need no task: those on a database's knowledge and meanings."""

from dataclasses import dataclass
from typing import Any

from birdplay.annotation import describing
from birdplay.annotation.revision import Hand
from birdplay.workspace.access.allowed import AnyAnnotations
from birdplay.workspace.access.guest import AnyWorkspace
from birdplay.workspace.annotate.database_editor import DatabaseEditor
from birdplay.workspace.annotate.overlay import ADDITIONS, DRAFT
from components.annotate.tab_state import TabState
from components.widgets.autosave_form import Act

_CHANGES = (
    describing.write_entry,
    describing.toggle_child,
    describing.restore_entry,
    describing.write_field,
)


@dataclass(frozen=True)
class DatabaseHandler:
    """Carries out one command, by the method `_do_` and its name."""

    workspace: AnyWorkspace
    team: AnyAnnotations
    editor: DatabaseEditor
    state: TabState
    act: Act
    query: dict[str, str]

    def do(self, name: str, *args: Any) -> None:
        getattr(self, f"_do_{name}")(*args)

    def _hand(self, kind: str = DRAFT) -> Hand:
        return Hand(self.act.tab, self.act.step, self.act.at["seen"].get(kind))

    def _do_choose(self, name: str, value: str) -> None:
        self.query[name] = value

    def _do_describe(self, name: str, *args: Any) -> None:
        self.editor.describe(named(_CHANGES, name), *args, hand=self._hand(ADDITIONS))

    def _do_build_on(self, entry: int, child: str) -> None:
        if child:
            self._do_describe(describing.toggle_child.__name__, entry, int(child))

    def _do_add_entry(self) -> int | None:
        if (id_ := self.editor.add_entry(self._hand(ADDITIONS))) is not None:
            self.query["entry"] = str(id_)
        return id_

    def _do_remove_entry(self, entry: int) -> None:
        self.editor.remove_entry(entry, self._hand(ADDITIONS))
        self.state.news = "The entry is removed. Undo brings it back."

    def _do_undo(self) -> None:
        self.editor.undo_description(self._hand(ADDITIONS))

    def _do_redo(self) -> None:
        self.editor.documents[ADDITIONS].redo(self._hand(ADDITIONS))


def named(changes: tuple[Any, ...], name: str) -> Any:
    return next(each for each in changes if each.__name__ == name)
