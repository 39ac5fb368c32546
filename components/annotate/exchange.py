"""Download the team's annotations, and take in another's."""

from functools import partial

import streamlit as st

from birdplay.annotation.files import BLIND, DISPUTES_FILE, Export
from birdplay.errors import BirdplayError
from birdplay.importing.uploads import saved
from birdplay.settings import MAX_NAME_CHARACTERS
from birdplay.tasks.layout import TASKS_FILE
from birdplay.tasks.textfiles import jsonl
from birdplay.workspace.annotate.service import Annotations
from components.text import counted, heading, html, note, quiet, show, table
from components.widgets import live


def exchange_tab(team: Annotations, name: str) -> None:
    left, right = st.columns(2, gap="large")
    # First, so that the export takes in what was just imported.
    with right:
        _import(team)
    with left:
        _export(team, name, slow := live.Slow.of("export"))
    slow.watch(left.container(horizontal=True, vertical_alignment="center"))


def _export(team: Annotations, reader: str, slow: live.Slow) -> None:
    show(heading("Export"))
    whose = st.selectbox(
        "Whose labels",
        ["", *team.progress()],
        format_func=lambda name: f"Only those of {name}" if name else "The team’s settled labels",
    )
    gather = partial(team.gather, whose or None, reader)
    export = slow.get("Running the golds…", (team.version, whose, reader), gather)
    if isinstance(export, Export):
        show(html('<div id="export">{}.</div>', export.summary))
        _downloads(team, export)
        _held_back(export)
    elif export:
        show(note(str(export), "fail"))
        st.button("Try again", on_click=st.session_state.pop, args=("slow:export",))


def _held_back(export: Export) -> None:
    for each in export.notes:
        show(note(each, "fail"))
    if not export.held_back:
        return
    rows = ((e.task, html('<div class="bp-text">{}</div>', e.reason)) for e in export.held_back)
    blind = any(each.reason == BLIND for each in export.held_back)
    whole = " To export everything, switch blind work off." if blind else ""
    show(
        heading(f"Held back: {counted(len(export.held_back), 'task')}")
        + quiet(f"The dataset’s own are exported as they came, and new ones are left out.{whole}")
        + html('<div class="bp-scroll low" id="held-back">{}</div>', table(("Task", "Why"), rows))
    )


def _downloads(team: Annotations, export: Export) -> None:
    too_large = team.why_unzippable()
    downloads = (
        ("The tasks", export.task_file, TASKS_FILE, not export.tasks),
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
    if export.descriptions:
        show(note("The team has edited knowledge or meanings. Only the whole dataset has them."))


def _import(team: Annotations) -> None:
    show(heading("Import one more annotator"))
    # New keys empty the form, or the next press would import the same file again.
    state = st.session_state
    key = f"import:{team.dataset.name}:{state.get('imports', 0)}"
    file = st.file_uploader("Their export: the tasks, or the whole dataset", key=f"{key}:file")
    name = st.text_input("Their name", max_chars=MAX_NAME_CHARACTERS, key=f"{key}:name")
    if st.button("Import it", type="primary", disabled=file is None) and file:
        try:
            with saved([file]) as path:
                receipt = team.import_file(path, name)
        except BirdplayError as error:
            show(note(str(error), "fail"))
        else:
            state["imports"] = state.get("imports", 0) + 1
            state["receipt"] = team.id, receipt
            st.rerun()
    # It stays while the export beside it is made anew, which takes reruns.
    of, receipt = state.get("receipt", ("", None))
    if of == team.id and receipt and not file:
        tasks = counted(receipt.tasks, "task")
        show(note(f"✓ Imported {tasks} as the work of {receipt.annotator}.", "pass"))
        for warning in receipt.warnings:
            show(note(warning))
