"""The SQL editor: Ace, with completion, a saved draft, and buttons that send the text on screen.

streamlit-ace would report its text 200 ms late, and a rerun that comes just after a click loses
that click. So the toolbar does the reporting, never later than the editor loses focus, and sends
state, which no rerun can lose. This is no fragment, because Streamlit can drop part of a page when
a fragment's run follows hard on it.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

import streamlit as st
from streamlit_ace import st_ace

from components.text import ASSETS

_toolbar = st.components.v2.component(
    "birdplay_toolbar",
    html='<div class="toolbar"><span class="hint"></span></div>',
    css=(ASSETS / "toolbar.css").read_text(encoding="utf-8"),
    js=(ASSETS / "toolbar.js").read_text(encoding="utf-8"),
)


@dataclass(frozen=True)
class EditorButton:
    tool: str
    label: str
    help: str = ""
    disabled: bool = False
    primary: bool = False


@dataclass(frozen=True)
class Marker:
    """An error's place, from 1. It is shown only while the editor holds that `sql`."""

    sql: str
    line: int
    column: int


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


@dataclass(frozen=True)
class Editor:
    key: str
    load_draft: Callable[[], str]
    save_draft: Callable[[str], None]

    def receive(self, act: Callable[[str, str, int], None]) -> None:
        """Save new typing, and give a new click's tool, text and `position` to `act`."""
        reports = st.session_state.get(f"toolbar-{self.key}", {})
        handled = st.session_state.setdefault(f"handled-{self.key}", {})
        fresh = [
            (kind, each) for kind, each in reports.items() if each and each != handled.get(kind)
        ]
        for kind, report in sorted(fresh, key=lambda item: item[1]["at"]):
            self.save_draft(report["sql"])
            st.session_state.pop(f"replacement-{self.key}", None)
            # A browser that reconnects to a restarted app sends its last click again.
            if kind == "click" and report["visit"] == _visit():
                act(report["tool"], report["sql"], report["position"])
            handled[kind] = report

    def replace(self, text: str) -> None:
        """It is sent until the editor reports back. The person can undo it."""
        self.save_draft(text)
        st.session_state[f"replacement-{self.key}"] = {"id": secrets.token_hex(4), "text": text}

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
            _toolbar(
                key=f"toolbar-{self.key}",
                data={
                    **asdict(toolbar),
                    "visit": _visit(),
                    "replacement": st.session_state.get(f"replacement-{self.key}"),
                },
                on_click_change=lambda: None,
                on_draft_change=lambda: None,
            )


def _visit() -> str:
    return str(st.session_state.setdefault("visit", secrets.token_hex(4)))
