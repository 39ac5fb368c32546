"""Download a run in any of its formats, whole or only its better attempts."""

from functools import partial

import streamlit as st

from birdplay.runs.run import Run
from birdplay.runs.subset import earning
from birdplay.workspace.runs.exports import FORMATS
from birdplay.workspace.runs.service import Runs
from components.text import literal, note, show
from components.widgets.parts import part


def export_menu(runs: Runs, run: Run) -> None:
    """What each format could hold is looked into only once it is opened."""

    def draw() -> None:
        menu = st.popover("Export", icon=":material/download:", key="export", on_change="rerun")
        if menu.open:
            with menu:
                _downloads(runs, run)

    with st.container(width="content"):
        part(draw)


def _downloads(runs: Runs, run: Run) -> None:
    rewards = sorted({round(each.reward, 6) for each in run.results})
    least = st.selectbox(
        "Attempts",
        [None, *rewards[1:]],
        format_func=lambda each: f"With a reward of at least {each:g}" if each else "All",
    )
    kept = earning(run, least) if least else run
    if warning := runs.gold_warning(kept):
        show(note(warning))
    for name, format in FORMATS.items():
        refusal = format.refusal(runs, kept)
        st.download_button(
            format.label,
            partial(_content, runs, kept, name),
            f"run-{run.id}.{format.suffix}",
            help=refusal and literal(refusal),
            disabled=bool(refusal),
            on_click="ignore",
            width="stretch",
        )


def _content(runs: Runs, run: Run, format: str) -> bytes:
    return runs.export(run, format).content
