"""What the views of a task, or of a database's descriptions, draw with."""

import zlib
from dataclasses import dataclass

import streamlit as st
from markupsafe import Markup

from birdplay.workspace.access.allowed import AnyAnnotations
from birdplay.workspace.access.guest import AnyWorkspace
from birdplay.workspace.annotate.database_editor import DatabaseEditor
from birdplay.workspace.annotate.task_editor import TaskEditor
from components.annotate.tab_state import TabState
from components.widgets import autosave_form
from components.widgets.live import Slow


@dataclass(frozen=True)
class DatabaseContext:
    workspace: AnyWorkspace
    team: AnyAnnotations
    editor: DatabaseEditor
    tab_state: TabState
    slow: Slow

    def draw(self, name: str, markup: Markup) -> None:
        """Each task has forms of its own, so that no typing strays into the next one."""
        place = zlib.crc32(repr((self.team.id, self.editor.key, self.editor.annotator)).encode())
        autosave_form.draw(f"{name}-{place}", markup, self.tab_state.at)

    def wanted(self, name: str) -> str:
        return st.query_params.get(name, "")

    def note_place(self, subject: str, view: str) -> None:
        """Commands come back with it. The `subject` is `task` or `database`."""
        self.tab_state.at = {
            "dataset": self.team.dataset.name,
            subject: self.editor.key,
            "annotator": self.editor.annotator,
            "view": view,
            "set": self.team.id,
            "seen": {kind: revision.version for kind, revision in self.editor.revisions.items()},
            "handled": len(self.tab_state.handled),
        }

    def is_stale(self) -> bool:
        seen = self.editor.revisions
        return any(e.latest().version != seen[k].version for k, e in self.editor.documents.items())


@dataclass(frozen=True)
class Context(DatabaseContext):
    editor: TaskEditor
