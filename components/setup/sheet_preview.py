"""Look over the tables that spreadsheets will become: correct their types, and accept keys."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from secrets import token_hex
from typing import Any

import streamlit as st

from birdplay.importing.report import ImportReport
from birdplay.importing.sheets.plan import TYPES, Key, Preview, TablePreview
from birdplay.jobs import Progress
from birdplay.options import DATES, DECIMAL, NAME
from birdplay.workspace.workspace import Workspace
from components.text import counted, heading, html, literal, note, quiet, show, table
from components.widgets.live import Watched
from components.widgets.pager import one_page

_STATE = "sheet-review"
_COLUMNS_AT_ONCE = 12
_SHOWN_CHARACTERS = 40
_SHOWN_WARNINGS = 3


@dataclass
class Review:
    """One tab's import. Both functions take the choices so far, as keywords."""

    look: Callable[[dict[str, Any], threading.Event, Progress], object]
    load: Callable[[dict[str, Any], threading.Event, Progress], ImportReport]
    name: str
    preview: Preview | None = None
    """The last that worked."""
    answers: dict[str, str | None] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    key: str = field(default_factory=token_hex)

    @property
    def choices(self) -> dict[str, Any]:
        return {**self.answers, "types": dict(self.types)}

    def expect(self) -> None:
        """It takes over the tab if the import's job ends with a preview."""
        st.session_state[_STATE] = self


def sheet_preview(workspace: Workspace) -> Watched | None:
    """None, and nothing is drawn, unless this tab has a preview."""
    watched = Watched.of(workspace.jobs, "import")
    review: Review | None = st.session_state.get(_STATE)
    if review and isinstance(watched.result, Preview):
        review.preview = watched.result
    if isinstance(watched.result, ImportReport):
        st.session_state.pop(_STATE, None)
        return None
    if not (review and (preview := review.preview)):
        return None
    left, right = st.columns([5, 2], gap="large")
    with left:
        _table(review, preview, watched)
    with right:
        keys = [key for key in preview.keys if st.session_state.get(f"{review.key}:key:{key}")]
        name = st.text_input(
            NAME.control, review.name, key=f"{review.key}:name", placeholder="That of the file"
        )
        with st.container(horizontal=True):
            is_open = watched.running or bool(preview.questions)
            if st.button("Import", type="primary", disabled=is_open):
                chosen = review.choices | {"keys": keys, "name": name.strip() or None}
                watched.start(partial(review.load, chosen))
                st.rerun()
            if st.button("Back", disabled=watched.running):
                watched.result = watched.problem = st.session_state[_STATE] = None
                st.rerun()
        with st.container():
            watched.draw("Reading every row…")
            _questions(review, preview, watched)
        _keys(review, preview)
    return watched


def _choose(review: Review, watched: Watched, held: dict[str, Any], name: str) -> None:
    held[name] = st.session_state[f"{review.key}:{name}"]
    watched.start(partial(review.look, review.choices))


def _table(review: Review, preview: Preview, watched: Watched) -> None:
    st.subheader("Check the tables", anchor=False)
    tables = {each.name: each for each in preview.tables}
    with (bar := st.container(horizontal=True, vertical_alignment="bottom")):
        name = st.selectbox(
            f"Table, of {len(tables)}" if len(tables) > 1 else "Table",
            tables,
            format_func=lambda name: f"{name} ({counted(tables[name].rows, 'row')})",
            key=f"{review.key}:table",
            width=360,
        )
    shown = tables[name]
    everything = range(len(shown.columns))
    places = one_page(bar, "Columns", everything, _COLUMNS_AT_ONCE, f"{review.key}:page:{name}")
    with bar:
        show(
            quiet(f"{'of ' * (len(places) < len(everything))}{counted(len(everything), 'column')}")
        )
    rows = ([_cell(row[n]) for n in places] for row in shown.sample)
    sample = table([shown.columns[n].name for n in places], rows)
    show(html('<div class="bp-scroll" style="white-space: nowrap">{}</div>', sample))
    with st.container():
        if preview.warnings:
            more = len(preview.warnings) > _SHOWN_WARNINGS
            with st.expander(counted(len(preview.warnings), "note")) if more else st.container():
                show(note("\n".join(preview.warnings)))
    show(quiet("Each type holds for every row. Change one if it is not what you meant."))
    with st.container(horizontal=True):
        for place in places:
            _type(review, shown, place, watched)


def _cell(value: str | None) -> object:
    if value is None:
        return html('<span class="bp-quiet">NULL</span>')
    return value if len(value) <= _SHOWN_CHARACTERS else f"{value[:_SHOWN_CHARACTERS]}…"


def _type(review: Review, shown: TablePreview, place: int, watched: Watched) -> None:
    column = shown.columns[place]
    name = f"{shown.name}.{column.name}"
    labels = TYPES | {each: each for each in [column.stated] if each and each not in TYPES}
    key = f"{review.key}:{name}"
    st.session_state[key] = review.types.get(name, column.type)
    st.selectbox(
        literal(column.name),
        labels,
        format_func=labels.__getitem__,
        key=key,
        on_change=_choose,
        args=(review, watched, review.types, name),
        disabled=watched.running,
        width=175,
    )


def _questions(review: Review, preview: Preview, watched: Watched) -> None:
    for option in (DATES, DECIMAL):
        if question := preview.questions.get(option.keyword):
            show(note(question))
        if question or option.keyword in review.answers:
            key = f"{review.key}:{option.keyword}"
            st.session_state[key] = review.answers.get(option.keyword)
            st.radio(
                option.control,
                option.choices,
                None,
                format_func=option.choices.__getitem__,
                key=key,
                on_change=_choose,
                args=(review, watched, review.answers, option.keyword),
                disabled=watched.running,
                horizontal=True,
            )


def _keys(review: Review, preview: Preview) -> None:
    if not preview.keys:
        return
    boxes = {key: f"{review.key}:key:{key}" for key in preview.keys}
    show(heading("Keys that every row bears out"))
    with st.container(height=260 if len(boxes) > 6 else "content", border=False, gap=None):
        for key, box in boxes.items():
            st.checkbox(_said(key), key=box)
    if len(boxes) > 1:
        ticks = dict.fromkeys(boxes.values(), True)
        st.button("Accept all keys", on_click=st.session_state.update, args=(ticks,))


def _said(written: str) -> str:
    key = Key.parse(written)
    own = f"{key.table}.{' with '.join(key.columns)}"
    return literal(f"{own} refers to {key.target}" if key.target else f"{own} is the primary key")
