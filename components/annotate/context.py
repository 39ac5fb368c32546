"""What every view of a task draws with."""

import zlib
from dataclasses import dataclass

import streamlit as st
from markupsafe import Markup

from birdplay.workspace.annotate.service import Annotations
from birdplay.workspace.annotate.task_editor import Desk
from birdplay.workspace.workspace import Workspace
from components.annotate.handlers import NEW_ENTRY
from components.annotate.tab_state import Visit
from components.widgets import autosave_form
from components.widgets.live import Slow


@dataclass(frozen=True)
class Bench:
    workspace: Workspace
    team: Annotations
    desk: Desk
    visit: Visit
    slow: Slow

    def draw(self, name: str, markup: Markup) -> None:
        """Each task has sheets of its own, so that no typing strays into the next one."""
        task = zlib.crc32(repr(self.desk.document.place).encode())
        autosave_form.draw(f"{name}-{task}", markup, self.visit.at)

    def wanted(self, name: str) -> str:
        return st.query_params.get(name, "")

    def new_entry_button(self) -> Markup:
        button = autosave_form.button("New entry", "add_entry", style="plain", focus=NEW_ENTRY)
        return button * self.workspace.sees_gold
