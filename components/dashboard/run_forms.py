"""Start a run."""

import contextlib

import streamlit as st

from birdplay.errors import BirdplayError
from birdplay.llm.endpoint import Role
from birdplay.morph.records import Mutation
from birdplay.players.agents.kind import AgentKind
from birdplay.players.registry import agent_of, automatic, choices
from birdplay.runs.reliability import ALIKE_TRIALS
from birdplay.session.actions import Mode
from birdplay.session.events import Seat
from birdplay.settings import DEFAULT_PATIENCE, MAX_TRIALS, MAX_WORKERS
from birdplay.solvers.options import schemas
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.tasks.bird_sql import evidence_of
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.lineage import Variant
from birdplay.tasks.selection import FACETS, Selection, facet_values
from birdplay.workspace.runs.plans import Plan
from birdplay.workspace.workers.scheduler import LOCAL, why_no_processes
from birdplay.workspace.workspace import Workspace
from components.shell.auth import check_pass, is_host
from components.shell.page import DASHBOARD
from components.shell.switching import switch_page
from components.text import counted, literal, note, quiet, show
from components.widgets.option_fields import option_fields
from components.widgets.player_choice import player_choice, players_for

OPEN_FORM = "run-form"
"""It stays open until it is closed, even if a run that ends has the page drawn again."""
_BEGINS_AT = "run-form-begins-at"
_SWEEP = (0, 3, 5, 7)
Targets = dict[str, list[str] | None]
"""Datasets, each with the tasks to run where that is not all."""


def fill_with_demo(workspace: Workspace) -> None:
    plans = [Plan("demo", "scripted", mode=mode, patience=_SWEEP) for mode in Mode]
    workspace.runs.play_in_background(workspace.runs.plan(*plans)[0].id)


def close_form() -> None:
    st.session_state.pop(OPEN_FORM, None)
    st.session_state.pop(_BEGINS_AT, None)


def open_form(dataset: str, agent: str = "") -> None:
    st.session_state.update({OPEN_FORM: "new", _BEGINS_AT: (dataset, agent)})


def open_new_run(dataset: str, agent: str) -> None:
    """Go to the Dashboard, with its form set to a single turn of that agent."""
    open_form(dataset, agent)
    switch_page(DASHBOARD)


@st.dialog("New run", width="medium", on_dismiss=close_form)
def new_run(
    workspace: Workspace, mutation: Mutation | None = None, only: Targets | None = None
) -> None:
    """With a `mutation`, the same player runs on each of the datasets that its reports compare.

    With `only`, it runs on those.
    """
    check_pass()
    usual_dataset, usual = st.session_state.get(_BEGINS_AT, ("", ""))
    several = bool(mutation or only)
    first, second = (st.container(), st.container()) if several else st.columns([2, 3])
    with first:
        targets = only or _targets(workspace, mutation, usual_dataset)
    if not targets:
        show(quiet("Choose at least one dataset."))
        return
    dataset = workspace.dataset(next(iter(targets)))
    mode = second.segmented_control(
        "Mode",
        list(Mode),
        default=Mode.SINGLE if usual else Mode.AGENTIC,
        required=True,
        format_func=lambda m: m.label,
    )
    single = mode is Mode.SINGLE
    columns = st.columns(2)
    with columns[0]:
        agent = player_choice(
            Seat.AGENT, automatic(players_for(workspace, Seat.AGENT)), usual or "scripted"
        )
        options = _options(agent_of(agent), dataset, single=single)
    user, levels = "scripted", [DEFAULT_PATIENCE]
    if not single:
        with columns[1]:
            user = player_choice(Seat.USER, automatic(choices(Seat.USER)), user)
        levels = st.pills(
            "Patience: one run for each", range(11), selection_mode="multi", default=levels
        )
    trials = _trials(workspace, agent_of(agent), single=single)
    with st.expander("Only some tasks, and how many at once"):
        databases, categories, difficulties = (
            column.multiselect(noun.capitalize(), facet_values(dataset, noun), placeholder="All")
            or None
            for column, noun in zip(st.columns(3), FACETS, strict=True)
        )
        first, second, third = st.columns(3)
        limit = first.number_input("At most", 1, value=None, placeholder="All")
        workers = second.number_input("At once", 1, MAX_WORKERS, agent_of(agent).at_once)
        seed = third.number_input("Seed", 0, 10**9, 0)
        scheduler = _scheduler() if is_host() else None
    parts = {
        name: Selection(ids, databases, categories, difficulties, limit)
        for name, ids in targets.items()
    }
    plans = [
        Plan(name, agent, user, mode, sorted(levels), part, None, seed, options, trials)
        for name, part in parts.items()
    ]
    try:
        count = sum(len(part.of(workspace.dataset(name))) for name, part in parts.items())
        tasks = counted(count, "task")
        runs = counted(len(levels) * len(plans), "run")
        each = f"{runs}, on {tasks} in all" if several else f"{runs} of {tasks}"
        each += f", each played {trials} times" * (trials > 1)
        show(quiet(f"{each}. It goes on if you close this tab."))
        if isinstance(pipeline := agent_of(agent).solver, Pipeline):
            with st.spinner("Counting the calls"):
                show(note(workspace.runs.expected_calls(*plans) or "It can play none of them."))
            show(quiet(pipeline.disclaimer))
        if st.button("Start", type="primary"):
            planned = workspace.runs.plan(*plans)[0]
            workspace.runs.play_in_background(planned.id, workers=workers, scheduler=scheduler)
            if not several:
                st.query_params.from_dict({"dataset": dataset.name})
            close_form()
            st.rerun()
    except BirdplayError as error:
        show(note(str(error), "fail"))


def _trials(workspace: Workspace, agent: AgentKind, *, single: bool) -> int:
    why = "Play each task several times, to see how reliably it passes: pass@k and pass^k."
    trials = st.number_input("Trials of each task", 1, MAX_TRIALS, 1, help=why, width=200)
    samples = single and agent.solver and agent.solver.temperature  # At its own temperature.
    if trials > 1 and agent.uses_model and not samples:
        with contextlib.suppress(BirdplayError):  # Starting says that there is no model.
            if workspace.models.endpoint(Role.AGENT).temperature == 0:
                show(note(f"{ALIKE_TRIALS} The temperature is on the Set-up page."))
    return trials


def _scheduler() -> str | None:
    problem = why_no_processes()
    chosen = st.radio(
        "Play on",
        ["Threads", "Processes"],
        captions=["Best while tasks wait for a model.", "Uses more cores, but starts slowly."],
        horizontal=True,
        disabled=bool(problem),
    )
    if problem:
        show(quiet(problem))
    return LOCAL if chosen == "Processes" else None


def _options(agent: AgentKind, dataset: Dataset, *, single: bool) -> dict[str, object]:
    """The evidence is offered only where there is some, and is then given unless it is declined.

    A fine-tuned model reads a question as it did in training.
    """
    has_evidence = any(task.has_evidence and evidence_of(task) for task in dataset.tasks)
    offered = {
        name: schema | {"default": True} if name == "evidence" else schema
        for name, schema in schemas(agent.options_in(single=single)).items()
        if name != "evidence" or (has_evidence and agent.uses_model)
    }
    return option_fields(offered, uses_model=agent.uses_model)


def _targets(workspace: Workspace, mutation: Mutation | None, usual: str) -> Targets:
    """A mutation's discarded bucket can be very large, so it is run only on request."""
    if not mutation:
        names = workspace.dataset_names()
        return {st.selectbox("Dataset", names, names.index(usual) if usual in names else 0): None}
    offered = workspace.morphs.selections(mutation)
    small = [name for name in offered if name != mutation.variants.get(Variant.DISCARDED)]
    chosen = st.pills(
        "Datasets", offered, selection_mode="multi", default=small, format_func=literal
    )
    return {name: tasks for name, tasks in offered.items() if name in chosen}
