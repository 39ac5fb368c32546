"""The SQL editor: Ace, with completion, a saved draft, and buttons that send the text on screen."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

import streamlit as st
from streamlit_ace import st_ace

from components.shell import plain_errors
from components.text import ASSETS


@dataclass(frozen=True)
class EditorButton:
    tool: str
    label: str
    help: str = ""
    disabled: bool = False
    primary: bool = False


@dataclass(frozen=True)
class Editor:
    key: str
    load_draft: Callable[[], str]
    save_draft: Callable[[str], None]
    buttons: Sequence[EditorButton]
    shortcut: str
    """The tool whose button Ctrl+Enter presses, if it has one."""
    hint: str
    words: Sequence[tuple[str, str]]
    """Completions, each with the kind of thing that it is."""
    position: int
    on_action: Callable[[str, str, int], None]
    """Gets the tool, the text, and the `position` that the browser was showing."""


_toolbar = st.components.v2.component(
    "birdplay_toolbar",
    html='<div class="toolbar"><span class="hint"></span></div>',
    css=(ASSETS / "toolbar.css").read_text(encoding="utf-8"),
    js=(ASSETS / "toolbar.js").read_text(encoding="utf-8"),
)


@st.fragment
def draw_editor(editor: Editor) -> None:
    """A fragment, so that typing saves the draft without redrawing the page."""
    reported = f"reported:{editor.key}"
    with plain_errors(), st.container(key="editor"):
        draft = editor.load_draft()
        text = st_ace(
            draft,
            placeholder="Write your SQL here.",
            language="pgsql",
            theme="tomorrow_night" if st.context.theme.type == "dark" else "tomorrow",
            height=190,
            font_size=14,
            tab_size=2,
            wrap=True,
            auto_update=True,
            key=editor.key,
        )
        # Only fresh typing is saved: an idle tab must not put its old text over another's.
        if text not in (draft, st.session_state.get(reported)):
            editor.save_draft(text)
        st.session_state[reported] = text
        data = {
            "buttons": list(map(asdict, editor.buttons)),
            "shortcut": editor.shortcut,
            "hint": editor.hint,
            "words": editor.words,
            "position": editor.position,
        }
        action = _toolbar(
            key=f"toolbar-{editor.key}", data=data, on_action_change=lambda: None
        ).action
        if action:
            editor.save_draft(action["sql"])
            editor.on_action(action["tool"], action["sql"], action["position"])
            st.rerun()
