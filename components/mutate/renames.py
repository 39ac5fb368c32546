"""The table of new names: to be edited before a mutation, and read after it."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from birdplay.errors import BirdplayError
from birdplay.morph.records import Rename
from birdplay.workspace.workspace import Workspace
from components.text import note, quiet, show
from components.widgets.live import Slow

_NEW = "New name"
_COLUMNS = ("Database", "Table", "Column", "Naturalness", _NEW, "Chosen by")
_HEIGHT = 350


def editable_renames(workspace: Workspace, dataset: str, model: bool, slow: Slow) -> dict[str, Any]:
    """For `Morphs.names`: the seed, the proposal once there is one, and what was typed over it."""
    bar = st.container(horizontal=True, vertical_alignment="center")
    seed: int = st.session_state.get("names-seed", 0)
    asked = model and st.session_state.get("names-asked") == dataset
    if model and not asked:
        bar.button(
            "Ask the model",
            on_click=lambda: st.session_state.update({"names-asked": dataset}),
            help="Until you do, rules choose the names, and the model only rewords questions.",
        )
    if not asked:
        bar.button(
            "Other letters",
            icon=":material/casino:",
            on_click=lambda: st.session_state.update({"names-seed": seed + 1}),
            help="The rules choose again, and your changes are lost.",
        )
    # After the buttons, since the grid's own toolbar floats over the right end of this row.
    bar.html(str(quiet("Click a new name to change it. A blank one keeps the old name.")))
    given = (dataset, workspace.dataset(dataset).digest, seed, asked)
    proposed = slow.get(
        "Reading the names…",
        given,
        lambda cancel: workspace.morphs.propose(dataset, seed=seed, model=asked, cancel=cancel),
    )
    if isinstance(proposed, BirdplayError):
        show(note(str(proposed), "fail"))
    if not isinstance(proposed, list):
        return {"seed": seed}
    # Streamlit forgets a grid that is not drawn, so the next one begins with the last one's rows.
    key, state = f"renames:{given}", st.session_state
    if key not in state:
        state[f"first-{key}"] = state.get(f"last-{key}") or _rows(proposed)
    edited = state[f"last-{key}"] = st.data_editor(
        state[f"first-{key}"],
        key=key,
        disabled=[name for name in _COLUMNS if name != _NEW],
        height=_HEIGHT,
        hide_index=True,
    )
    typed = {
        each.place: str(row[_NEW] or "")
        for each, row in zip(proposed, edited, strict=True)
        if row[_NEW] != each.new
    }
    return {"seed": seed, "proposed": proposed, "renames": typed}


def renames_table(renames: Sequence[Rename]) -> None:
    st.dataframe(_rows(renames), height=_HEIGHT + 70, hide_index=True)


def _rows(renames: Sequence[Rename]) -> list[dict[str, Any]]:
    cells = (
        (r.database, r.table, r.column, r.naturalness.label, r.new, r.by if r.changes else "stays")
        for r in renames
    )
    return [dict(zip(_COLUMNS, row, strict=True)) for row in cells]
