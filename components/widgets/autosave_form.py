"""HTML with fields that save as they are typed in, texts to select from, and shortcuts.

Streamlit's own fields report only when they lose focus, and a rerun can lose a click. Here each
command waits in the browser until it is acknowledged. A command is a name with its arguments.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import streamlit as st
from markupsafe import Markup

from components.shell.scripts import script
from components.text import html, joined

Command = Sequence[Any]
_KEY = "form-acts"
_form = script("autosave_form", html='<div class="bp-form"></div>', isolate_styles=False)


class Act(NamedTuple):
    tab: str
    step: int
    at: dict[str, Any]
    """What the form was drawn for."""
    command: Command
    typed: bool = False
    """Whether its last argument is the text of a field."""
    splices: Sequence[Sequence[Any]] = ()
    """Each edit of that text: its start, end and new text, and whether it continued the last."""


def acts() -> list[Act]:
    """The browser's queue, the oldest first. It may hold some that were handled before."""
    report = (st.session_state.get(_KEY) or {}).get("acts") or {"acts": []}
    return [
        Act(e["tab"], e["step"], e["at"], e["deed"], bool(e.get("field")), e.get("splices", ()))
        for e in report["acts"]
    ]


def listen(
    tab: str, at: Mapping[str, Any], keys: Mapping[str, Command], received: list[int]
) -> None:
    data = {"tab": tab, "at": at, "keys": keys, "received": received}
    with st.container(key="unseen-form"):
        _form(key=_KEY, data=data, on_acts_change=lambda: None)


def draw(key: str, markup: Markup, at: Mapping[str, Any]) -> None:
    _form(key=f"form-{key}", data={"markup": str(markup), "at": at})


def button(
    label: object,
    *command: Any,
    key: str = "",
    style: str = "",
    on: bool | None = None,
    tip: str = "",
    disabled: bool = False,
    focus: str = "",
) -> Markup:
    """`key` is only shown. `focus` selects the field that is to be typed in next."""
    return html(
        '<button class="bp-button {}" data-do="{}" data-focus="{}" title="{}"{}{}>{}{}</button>',
        style,
        json.dumps(command),
        focus,
        tip,
        "" if on is None else html(' aria-pressed="{}"', str(on).lower()),
        Markup(" disabled" * disabled),
        label,
        html('<kbd aria-hidden="true">{}</kbd>', key) if key else "",
    )


def field(label: str, text: str, *command: Any, style: str = "", hint: str = "") -> Markup:
    """The text is the command's last argument. It grows with what it holds."""
    return html(
        # The parser drops one line break after the tag.
        '<label class="bp-field {}"><span>{}</span><textarea data-do="{}" rows="1" dir="auto" '
        'aria-label="{}" placeholder="{}" spellcheck="{}">\n{}</textarea></label>',
        style,
        label,
        json.dumps(command),
        label,
        hint,
        str("sql" not in style).lower(),
        text,
    )


def choice(label: str, options: Mapping[Any, str], chosen: object, *command: Any) -> Markup:
    options = options if chosen in options else {**options, chosen: str(chosen)}
    listed = joined(
        html(
            '<option value="{}"{}>{}</option>', value, Markup(" selected" * (value == chosen)), name
        )
        for value, name in options.items()
    )
    return html(
        '<select class="bp-choice" data-do="{}" aria-label="{}">{}</select>',
        json.dumps(command),
        label,
        listed,
    )


def row(parts: Iterable[object], style: str = "") -> Markup:
    return html('<div class="bp-row {}">{}</div>', style, joined(html("{}", p) for p in parts))


def block(parts: Iterable[object], style: str = "") -> Markup:
    return html('<div class="bp-stack {}">{}</div>', style, joined(html("{}", p) for p in parts))
