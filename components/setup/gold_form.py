"""Add the gold that has arrived since to a dataset."""

import threading

import streamlit as st

from birdplay.errors import InputError
from birdplay.importing.later_gold import GoldReport
from birdplay.importing.uploads import saved
from birdplay.jobs import Progress
from birdplay.options import GOLD, REPLACE, TRUST_TESTS
from birdplay.workspace.workspace import Workspace
from components.shell.auth import is_host, takes_the_host_link
from components.text import note, quiet, show
from components.widgets.live import Watched

_OPEN = "adding-gold-to"


def gold_button(name: str, watched: Watched) -> None:
    def toggle() -> None:
        st.session_state[_OPEN] = None if st.session_state.get(_OPEN) == name else name
        watched.result = watched.problem = None

    st.button("Add gold", key=f"add-gold:{name}", on_click=toggle, disabled=watched.running)


def gold_form(workspace: Workspace, name: str, watched: Watched) -> None:
    """It closes once it has worked, so that no file and no trust passes to the next use."""
    if isinstance(report := watched.result, GoldReport):
        if st.session_state.get(_OPEN) == name:
            del st.session_state[_OPEN]
        show(note(f"✓ {report.sentence}", "pass"))
        if report.warnings:
            show(note("\n\n".join(report.warnings)))
    if st.session_state.get(_OPEN) == name:
        _form(workspace, name, watched)
    watched.draw("Adding the gold…")


def _form(workspace: Workspace, name: str, watched: Watched) -> None:
    key = f"gold:{name}"
    with st.form(key, border=False):
        file = st.file_uploader(GOLD.control, key=f"{key}:file", disabled=watched.running)
        show(quiet("As it was sent, zipped or not. Sessions, runs and labels are kept."))
        with st.container(horizontal=True, vertical_alignment="center"):
            sent = st.form_submit_button("Add it", type="primary", disabled=watched.running)
            trust = st.checkbox(
                TRUST_TESTS.control,
                key=f"{key}:trust",
                help="All the dataset’s test cases. They are Python code, and run with the rights "
                "of the account that runs birdplay.",
                disabled=not is_host(),
            )
            replace = st.checkbox(
                REPLACE.control,
                key=f"{key}:replace",
                help="For corrections. Earlier runs and sessions keep the gold that they had.",
            )
        if not is_host():
            takes_the_host_link("Trusting code")

    def work(cancel: threading.Event, progress: Progress) -> GoldReport:
        if not file:
            raise InputError("Choose the file first.")
        with saved([file]) as path:
            return workspace.add_gold(
                name, path, trust_tests=trust, replace=replace, on_progress=progress, cancel=cancel
            )

    if sent:
        watched.start(work)
        st.rerun()
