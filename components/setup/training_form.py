"""Start a training."""

from typing import Any

import streamlit as st

from birdplay.errors import BirdplayError
from birdplay.options import NAME
from birdplay.settings import DEFAULT_BATCH, DEFAULT_LEARNING_RATE, MAX_BATCH, MAX_TRAINING_STEPS
from birdplay.solvers.t5.locating import USUAL_BASE, why_no_t5
from birdplay.tasks.bird_sql import evidence_of
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.selection import Selection, facet_values
from birdplay.workspace.workspace import Workspace
from components.shell.auth import is_host
from components.text import note, quiet, show

_LARGER_BASES = ("google-t5/t5-base", "google-t5/t5-large", "google-t5/t5-3b")
_PACE = (
    "Without a GPU, the smallest base reads about one example a second. For a lesson, choose a "
    "few dozen tasks under Settings."
)


def training_form(workspace: Workspace, dataset: Dataset) -> None:
    if problem := why_no_t5():
        show(note(problem))
        return
    records = workspace.training.all()
    busy = any(workspace.training.under_way(each.name) for each in records)
    bases = [USUAL_BASE, *_LARGER_BASES * is_host(), *(e.name for e in records if e.finished)]
    usual_name = _free_name(dataset.name, {each.name.lower() for each in records})
    with st.form("training", border=False):
        first, second = st.columns([3, 2])
        base = first.selectbox(
            "Base model",
            bases,
            accept_new_options=is_host(),
            help="It is downloaded from Hugging Face on first use. The smallest is 240 MB, and "
            "trains without a GPU. With the host link, type any other hub name, or a folder.",
        )
        name = second.text_input(NAME.control, placeholder=usual_name).strip() or usual_name
        evidence = evidence_box(dataset, "training")
        show(quiet(_PACE))
        with st.expander("Settings"):
            settings = _settings(dataset)
        with st.container(horizontal=True, vertical_alignment="center"):
            started = st.form_submit_button("Start training", type="primary", disabled=busy)
            show(quiet("One is under way." if busy else "You can then close this tab."))
    if busy or not started:
        return
    try:
        with st.spinner("Reading the schemas…"):
            workspace.training.plan(
                dataset.name, base=base or USUAL_BASE, name=name, evidence=evidence, **settings
            )
        workspace.training.fit_in_background(name)
    except BirdplayError as error:
        show(note(str(error), "fail"))
    else:
        st.query_params["model"] = name
        st.rerun()


def evidence_box(dataset: Dataset, key: str, *, from_knowledge: bool = True) -> bool:
    """It is drawn only where there is some to give."""
    own = any(task.has_evidence and evidence_of(task) for task in dataset.tasks)
    if not own and not (from_knowledge and any(each.knowledge for each in dataset.databases)):
        return False
    what = "its evidence" if own else "the knowledge that it names"
    return st.checkbox(f"Give each question {what}", own, key=f"{key}:evidence:{own}")


def _settings(dataset: Dataset) -> dict[str, Any]:
    steps, batch, rate = st.columns(3)
    settings = {
        "steps": steps.number_input("Steps", 1, MAX_TRAINING_STEPS, None, placeholder="Automatic"),
        "batch": batch.number_input("Batch", 1, MAX_BATCH, DEFAULT_BATCH),
        "learning_rate": rate.number_input(
            "Learning rate", 0.0, 1.0, DEFAULT_LEARNING_RATE, 1e-4, format="%g"
        ),
    }
    first, second = st.columns([2, 1])
    imported = list(filter(dataset.find_database, facet_values(dataset, "database")))
    databases = first.multiselect("Databases", imported, placeholder="All")
    limit = second.number_input("Most tasks", 1, value=None, placeholder="All")
    hold_out = st.checkbox(
        "Hold some tasks out, for validation",
        True,
        help="Whole databases, where there are several. Without it, validation shows only what "
        "the model learns by heart.",
    )
    selection = Selection(databases=databases or imported or None, limit=limit)
    return settings | {"hold_out": hold_out, "selection": selection}


def _free_name(dataset: str, taken: set[str]) -> str:
    names = (f"{dataset[:56]}-t5{f'-{n}' * (n > 1)}" for n in range(1, len(taken) + 2))
    return next(each for each in names if each.lower() not in taken)
