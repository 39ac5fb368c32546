"""What one browser tab remembers between runs of the Annotate page."""

import secrets
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from birdplay.jobs import Job
from birdplay.tasks.spans import Span
from components.widgets.autosave_form import Act

MARK, WRITE, HIDE, DESCRIBE, DISPUTE, REVIEW, HISTORY = VIEWS = (
    "Mark",
    "Write",
    "Knowledge",
    "Database",
    "Dispute",
    "Review",
    "History",
)
REQUEST, GOLD = "request", "gold"
RUNNING_GOLD = "Running the gold…"


@dataclass
class TabState:
    tab: str = field(default_factory=lambda: secrets.token_hex(6))
    handled: set[int] = field(default_factory=set)
    at: dict[str, Any] = field(default_factory=dict)
    """The task that was last drawn, with the versions of its documents."""
    query: dict[str, str] | None = None
    """Where the acts have led, until the URL has it."""
    selection: dict[str, Span] = field(default_factory=dict)
    """The first half of a pair, by its text."""
    problem: str = ""
    news: str = ""
    refused: list[Act] = field(default_factory=list)
    refusal: str = ""
    asking: tuple[str, Job] | None = None
    """A model's work, with the key of its task."""
    session: dict[str, str] | None = None
    """The query of a session that is to be entered."""

    @classmethod
    def current(cls) -> "TabState":
        tab_state: TabState = st.session_state.setdefault("annotate-tab", cls())
        return tab_state
