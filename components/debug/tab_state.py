"""What one tab has tried on one phase of a case. None of it is stored."""

import secrets
from dataclasses import dataclass, field

import streamlit as st
from markupsafe import Markup

from birdplay.debugging.applying import Place, Placed, placed
from birdplay.debugging.case import Case
from birdplay.debugging.explanation import Explanation
from birdplay.tasks.readings import one_text
from components.text import quiet
from components.widgets.editor import Editor, Highlights, outside_button


@dataclass
class TabState:
    name: str
    submitted: str
    draft: str
    key: str = field(default_factory=lambda: secrets.token_hex(4))
    edited: str | None = None
    """What is graded in place of the submission."""
    tries: int = 0
    explained: str | None = None
    """What is explained in its place. A repair stays on the page while its edits are applied."""
    repairs: int = 0
    """How many texts have been explained before this one."""
    explanation: Explanation | None = None

    @classmethod
    def of(cls, case: Case, phase: int) -> "TabState":
        name, submitted = f"debug:{case.id}:{phase}", one_text(case.sql(phase))
        tab: TabState = st.session_state.setdefault(f"tab:{name}", cls(name, submitted, submitted))
        return tab

    @property
    def editor(self) -> Editor:
        return Editor(
            self.name, lambda: self.draft, lambda text: setattr(self, "draft", text), stored=False
        )

    def act(self, tool: str, sql: str, _: int) -> None:
        if tool == "restore":
            self.editor.replace(self.submitted)
            self._grade(None)
        elif tool == "grade":
            self._grade(sql)
        elif result := self._places().get(tool, Place()).result:
            self.editor.replace(result, only=self.draft)
            self._grade(result)

    def controls(self) -> list[Markup]:
        """One for each edit."""
        return [
            outside_button("Apply", tool, "Make this edit in the editor, and grade it")
            if place.result
            else quiet("✓ Applied" if place.applied else "Text changed")
            for tool, place in self._places().items()
        ]

    def highlights(self) -> Highlights:
        spans = {tool: place.span for tool, place in self._places().items() if place.span}
        if (found := self.explanation) and found.sql == self.draft:
            spans |= {f"classic {n}": each.span for n, each in enumerate(found.classics)}
        return Highlights(self.draft, spans)

    def _grade(self, sql: str | None) -> None:
        self.edited, self.tries, found = sql, self.tries + 1, self.explanation
        on_its_way = sql and found and _placed(found, sql).holds
        if not found or (sql != self.explained and not on_its_way):
            self.explained, self.repairs, self.explanation = sql, self.repairs + 1, None

    def _places(self) -> dict[str, Place]:
        """By tools that name the repair too, so that a late click applies no edit of the next."""
        found = self.explanation
        places = _placed(found, self.draft).places if found else ()
        return {f"apply {self.repairs} {number}": each for number, each in enumerate(places)}


def _placed(found: Explanation, text: str) -> Placed:
    return placed(found.edits, found.sql, found.repaired_sql or found.sql, text)
