"""Download the team's annotations, and take in another's."""

from functools import partial

import streamlit as st

from birdplay.annotation.files import DISPUTES_FILE, jsonl
from birdplay.errors import BirdplayError
from birdplay.settings import MAX_NAME_CHARACTERS
from birdplay.tasks.layout import TASKS_FILE
from birdplay.workspace.annotations import Annotations
from components.import_form import uploaded
from components.text import counted, heading, html, note, quiet, show


def exchange_tab(team: Annotations, _name: str) -> None:
    left, right = st.columns(2, gap="large")
    # First, so that the export takes in what was just imported.
    with right:
        _import(team)
    with left:
        _export(team)


def _export(team: Annotations) -> None:
    show(heading("Export"))
    whose = st.selectbox(
        "Whose labels",
        ["", *team.progress()],
        format_func=lambda name: f"Only those of {name}" if name else "The team’s settled labels",
    )
    export = team.gather(whose or None)
    show(html('<div id="export">{}.</div>', export.summary))
    for warning in export.warnings:
        show(note(warning, "fail"))
    too_large = team.why_unzippable()
    downloads = (
        ("The tasks", partial(jsonl, export.tasks), TASKS_FILE, not export.tasks),
        ("The disputes", partial(jsonl, export.disputes), DISPUTES_FILE, not export.disputes),
        ("The whole dataset", partial(team.zipped, export), f"{team.dataset.name}.zip", too_large),
    )
    with st.container(horizontal=True):
        for label, content, name, lacking in downloads:
            st.download_button(
                label,
                content,
                name,
                on_click="ignore",
                icon=":material/download:",
                disabled=bool(lacking),
            )
    whole = (
        "The whole dataset adds the databases, with their edited knowledge and meanings. It can "
        "be imported on Set-up, as a dataset of its own."
    )
    show(quiet(too_large or whole))


def _import(team: Annotations) -> None:
    show(heading("Import one more annotator"))
    file = st.file_uploader("Their export: the tasks, or the whole dataset")
    name = st.text_input("Their name", max_chars=MAX_NAME_CHARACTERS)
    if st.button("Import it", type="primary", disabled=file is None) and file:
        try:
            with uploaded(file) as path:
                receipt = team.import_file(path, name)
        except BirdplayError as error:
            show(note(str(error), "fail"))
        else:
            tasks = counted(receipt.tasks, "task")
            show(note(f"✓ Imported {tasks} as the work of {receipt.annotator}.", "pass"))
            for warning in receipt.warnings:
                show(note(warning))
