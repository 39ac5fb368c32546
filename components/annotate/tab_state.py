"""What one browser tab remembers between runs of the Annotate page."""

import secrets
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from birdplay.jobs import Job
from birdplay.tasks.spans import Span
from components.widgets.autosave_form import Act

MARK, WRITE, HIDE, DESCRIBE = "Mark", "Write", "Knowledge", "Database"
ANSWERS, DISPUTE, REVIEW, HISTORY = "Answers", "Dispute", "Review", "History"
DESCRIPTIONS = "Knowledge and meanings"
"""The tab beside the queue that holds the Database view."""
REQUEST, GOLD = "request", "gold"
RUNNING_GOLD = "Running the gold…"


@dataclass
class TabState:
    tab: str = field(default_factory=lambda: secrets.token_hex(6))
    handled: set[int] = field(default_factory=set)
    at: dict[str, Any] = field(default_factory=dict)
    """The task that was last drawn, with the versions of its documents."""
    query: dict[str, str] | None = None
    """The query that the commands have made, kept until the URL has it."""
    selection: dict[str, Span] = field(default_factory=dict)
    """What is selected in the request or in the gold. Selecting in both makes a label."""
    problem: str = ""
    news: str = ""
    refused: list[Act] = field(default_factory=list)
    refusal: str = ""
    asking: Job | None = None
    """The model's work on its suggestions."""
    session: dict[str, str] | None = None
    """The query of a session that is to be entered."""

    @classmethod
    def current(cls) -> "TabState":
        tab_state: TabState = st.session_state.setdefault("annotate-tab", cls())
        return tab_state
