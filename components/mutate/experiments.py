"""Start, watch and read the study's two experiments that call a model."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from birdplay.errors import BirdplayError, CancelledError
from birdplay.jobs import Progress
from birdplay.morph.study.records import Linker
from birdplay.reporting.study.report import Study
from birdplay.reporting.study.section import Section
from birdplay.workspace.data.experiments import Experiment
from birdplay.workspace.workspace import Workspace
from components.mutate.sections import PART, sections
from components.shell.page import SET_UP, page_link
from components.text import note, quiet, show
from components.widgets.live import Slow, Watched

_STOPPED = "Cancelled. What was finished is kept, and is not done again."
_STAND_IN = (
    "The stand-in calls no model. As a linker it keeps the names that share a word with the "
    "question, and in the control it guesses among a task’s readings."
)
_TASKS = {False: "The kept queries", True: "The balanced sample"}


def linking(workspace: Workspace, found: Study) -> None:
    def choices() -> dict[str, Any]:
        every = list(Linker)
        chosen = st.pills(
            "Linkers", every, selection_mode="multi", default=every, format_func=lambda e: e.label
        )
        return {"linkers": tuple(chosen)}

    plan = partial(workspace.morphs.study.linking, found.dataset)
    _experiment(workspace, found, plan, choices, "Score the linkers", found.linking())


def control(workspace: Workspace, found: Study) -> None:
    def choices() -> dict[str, Any]:
        return {"balanced": st.selectbox("On", _TASKS, format_func=_TASKS.__getitem__, width=200)}

    plan = partial(workspace.morphs.study.control, found.dataset)
    _experiment(workspace, found, plan, choices, "Run the control", found.control())


def _experiment(
    workspace: Workspace,
    found: Study,
    plan: Callable[..., Experiment[Any]],
    choices: Callable[[], dict[str, Any]],
    label: str,
    results: Sequence[Section],
) -> None:
    if st.query_params.get(PART) in {name for each in results for name in each.parts}:
        sections(results)
        return
    key = f"study:{found.title}"
    watched, slow = Watched.of(workspace.jobs, key), Slow.of(key)
    with (row := st.container(horizontal=True, vertical_alignment="bottom")):
        given = {"model": _model(workspace), **choices()}
        given["limit"] = st.number_input(
            "Only the first tasks", 1, value=None, placeholder="All", width=160
        )
    waiting = st.container(horizontal=True, vertical_alignment="center")
    made = found.report and found.report.mutation.at
    terms = made, workspace.morphs.usual_model(), *given.items()
    experiment = slow.get("Counting the calls…", terms, lambda _: plan(**given))
    if isinstance(experiment, BirdplayError):
        with waiting:
            show(note(str(experiment), "fail"))
            if given["model"]:
                page_link(SET_UP, "Set up a model")
    elif experiment and not watched.running:
        _start(experiment, watched, label, row, waiting)
    watched.draw("Working…")
    if watched.result:
        show(note(str(watched.result)))
    sections(results)
    slow.watch(waiting)
    watched.watch()


def _model(workspace: Workspace) -> str | bool:
    usual = workspace.morphs.usual_model()
    players = {True: "A model", False: "Scripted stand-in"}
    if not st.selectbox(
        "Played by", players, int(not usual), players.__getitem__, help=_STAND_IN, width=190
    ):
        return False
    return st.text_input("Model", placeholder=usual or "That of Set-up", width=170).strip() or True


def _start(
    experiment: Experiment[Any],
    watched: Watched,
    label: str,
    row: DeltaGenerator,
    below: DeltaGenerator,
) -> None:
    def work(cancel: threading.Event, progress: Progress) -> str:
        try:
            experiment.run(on_progress=progress, cancel=cancel)
        except CancelledError:
            return _STOPPED
        return ""

    estimate = experiment.estimate
    with below:
        show(quiet(str(estimate)))
    if row.button(label, type="primary", disabled=not estimate.left):
        watched.start(work)
        st.rerun()
    if estimate.left < estimate.tasks:
        with row.popover("Remove"):
            st.write(
                "Remove all this player’s results here? Its calls would have to be made again."
            )
            st.button("Yes, remove them", on_click=experiment.forget)
