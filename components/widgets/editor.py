"""The SQL editor: Ace, with completion, a saved draft, and buttons that send the text on screen.

streamlit-ace would report its text 200 ms late, and a rerun that comes just after a click loses
that click. So the toolbar does the reporting, never later than the editor loses focus, and sends
state, which no rerun can lose. The browser keeps every key stroke until the app has stored it.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import streamlit as st
from markupsafe import Markup
from streamlit_ace import st_ace

from birdplay.db.selection import Selection
from birdplay.tasks.spans import Span
from components.shell.reconnect import visit
from components.shell.scripts import script
from components.text import ASSETS, html
from components.widgets.drafts import draft_key
from components.widgets.posted_drafts import DraftSaver

_toolbar = script(
    "toolbar",
    html='<div class="toolbar"><span class="hint"></span></div>',
    css=(ASSETS / "toolbar.css").read_text(encoding="utf-8"),
)


@dataclass(frozen=True)
class EditorButton:
    tool: str
    label: str
    help: str = ""
    disabled: bool = False
    primary: bool = False
    selects: bool = True
    """Whether it takes only the highlighted text, if there is any. Its label then says so."""


@dataclass(frozen=True)
class Marker:
    """An error's place, from 1. It is shown only while the editor holds that `sql`."""

    sql: str
    line: int
    column: int


@dataclass(frozen=True)
class Highlights:
    """Places in `sql`, by the tool of the `outside_button` that acts there. They follow typing."""

    sql: str
    spans: dict[str, Span]


def outside_button(label: str, tool: str, title: str) -> Markup:
    """A button anywhere on the page that sends the editor's text, as the toolbar's do."""
    return html(
        '<button class="bp-button" data-editor-tool="{}" title="{}">{}</button>', tool, title, label
    )


@dataclass(frozen=True)
class Toolbar:
    buttons: Sequence[EditorButton]
    shortcut: str
    """The tool whose button Ctrl+Enter presses, if it has one."""
    hint: str
    words: Sequence[tuple[str, str]]
    """Completions, each with the kind of thing that it is."""
    position: int
    marker: Marker | None = None
    highlights: Highlights | None = None
    phone_hint: str = ""
    """It takes the place of the `hint`, which may name keys that a phone lacks."""


@dataclass(frozen=True)
class Editor:
    name: str
    """What is being edited. It is the same after a reload or a restart."""
    load_draft: Callable[[], str]
    save_draft: Callable[[str], None]
    stored: bool = True
    """Whether a saved draft outlasts the tab. If not, the browser goes on keeping it."""
    saver: DraftSaver | None = None
    """With one, typing is saved without a rerun, so nothing else on the page can follow it."""

    @cached_property
    def key(self) -> str:
        return draft_key(self.name)

    @property
    def selection(self) -> Selection:
        """The whole text at the last click, and what was highlighted in it."""
        click = st.session_state[f"toolbar-{self.key}"]["click"]
        return Selection(click["sql"], tuple((start, end) for start, end in click["spans"]))

    def receive(self, act: Callable[[str, str, int], None]) -> None:
        """Save new typing, and give a new click's tool, SQL and `position` to `act`."""
        reports = st.session_state.get(f"toolbar-{self.key}", {})
        handled = st.session_state.setdefault(f"handled-{self.key}", {})
        # A browser that reconnects to a restarted app sends its old reports again.
        fresh = [
            (kind, each)
            for kind, each in reports.items()
            if each and each["visit"] == visit() and each != handled.get(kind)
        ]
        for kind, report in sorted(fresh, key=lambda item: item[1]["at"]):
            if self.saver:
                self.saver.save(report["sql"], report["at"])
            else:
                self.save_draft(report["sql"])
            st.session_state.pop(f"replacement-{self.key}", None)
            if kind == "click":
                act(report["tool"], self.selection.sql, report["position"])
            handled[kind] = report

    def replace(self, text: str, only: str | None = None) -> None:
        """It is sent until the editor reports back. The person can undo it.

        With `only`, an editor that no longer holds just that text is left as it is.
        """
        self.save_draft(text)
        sent = {"id": secrets.token_hex(4), "text": text, "only": only}
        st.session_state[f"replacement-{self.key}"] = sent

    def draw(self, toolbar: Toolbar) -> None:
        with st.container(key="editor"):
            st_ace(
                self.load_draft(),
                placeholder="Write your SQL here.",
                language="pgsql",
                theme="tomorrow_night" if st.context.theme.type == "dark" else "tomorrow",
                height=200,
                font_size=14,
                tab_size=2,
                wrap=True,
                key=self.key,
            )
            self._draw_toolbar(toolbar)

    def _draw_toolbar(self, toolbar: Toolbar) -> None:
        handled = st.session_state.get(f"handled-{self.key}", {})
        _toolbar(
            key=f"toolbar-{self.key}",
            data={
                # `asdict` would copy each of the words, of which a large schema has thousands.
                **asdict(replace(toolbar, words=())),
                "words": toolbar.words,
                "key": self.key,
                "visit": visit(),
                "stored": [report["at"] for report in handled.values()] if self.stored else [],
                "answered": handled.get("click", {}).get("at"),
                "replacement": st.session_state.get(f"replacement-{self.key}"),
                "post_to": self.saver and self.saver.address,
            },
            on_click_change=lambda: None,
            on_draft_change=lambda: None,
        )
