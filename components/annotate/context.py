"""What every view of a task draws with."""

import zlib
from dataclasses import dataclass

import streamlit as st
from markupsafe import Markup

from birdplay.workspace.access.allowed import AnyAnnotations
from birdplay.workspace.access.guest import AnyWorkspace
from birdplay.workspace.annotate.task_editor import TaskEditor
from components.annotate.tab_state import TabState
from components.widgets import autosave_form
from components.widgets.live import Slow


@dataclass(frozen=True)
class Context:
    workspace: AnyWorkspace
    team: AnyAnnotations
    editor: TaskEditor
    tab_state: TabState
    slow: Slow

    def draw(self, name: str, markup: Markup) -> None:
        """Each task has forms of its own, so that no typing strays into the next one."""
        task = zlib.crc32(repr(self.editor.document.place).encode())
        autosave_form.draw(f"{name}-{task}", markup, self.tab_state.at)

    def wanted(self, name: str) -> str:
        return st.query_params.get(name, "")
