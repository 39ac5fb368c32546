"""Choose a dataset and a mutation, and make it."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from birdplay.morph.errors.figures import depth_label
from birdplay.morph.errors.mutants import MAX_DEPTH
from birdplay.morph.errors.report import ErrorReport
from birdplay.morph.records import Filter, Mutation
from birdplay.settings import DEFAULT_EXPANSIONS, DEFAULT_ISOMORPHIC, MAX_EXPANSIONS
from birdplay.tasks.lineage import EXPANSIONS, RENAMINGS
from birdplay.tasks.selection import facet_values
from birdplay.workspace.workspace import Workspace
from components.mutate.renames import editable_renames
from components.shell.page import MUTATE
from components.shell.switching import switch_page
from components.shell.url import in_url
from components.text import ago, counted, heading, html, quiet, show, table
from components.widgets.clicks import link
from components.widgets.live import Slow, Watched

KINDS = {"joins": "Add a join", "names": "Abbreviate names", "errors": "Inject errors"}
_ABOUT = {
    "joins": "Each flat query gets one more table, in every way that the foreign keys allow. It "
    "becomes a new task if it answers its new question and the old SQL does not. A few of each "
    "shape of join graph are kept.",
    "names": "Tables and columns get short, opaque names, and so do the questions’ mentions of "
    "them. A task is kept only if its result stays the same. You get four datasets: with the "
    "schema abbreviated, the question, both, and neither.",
    "errors": "Each gold gets known errors, such as a lost predicate, a flipped comparison or a "
    "wrong LIMIT, by SQLMorph’s fifteen operators. Each such mutant is graded as a prediction, "
    "which shows what every metric makes of every error, and which errors pass unseen. "
    "No dataset is made or changed.",
}
_MODES = {False: "The old one, with one more table", True: "Graph first: built afresh"}
_FILTERS = {
    Filter.SOUND: "What is right, and changes the result",
    Filter.SQLMORPH: "Whatever returns rows, as in SQLMorph",
}


def mutation_start(workspace: Workspace) -> None:
    watched, slow = Watched.of(workspace.jobs, "mutate"), Slow.of("mutate")
    if isinstance(made := watched.result, Mutation):
        watched.result = None
        switch_page(MUTATE, {"mutation": made.name})
    if isinstance(made, ErrorReport):
        watched.result = None
        switch_page(MUTATE, {"errors": made.id})
    st.header("Mutate", anchor=False)
    columns = st.columns([1.7, 4.1, 1.9, 2, 1.8], vertical_alignment="bottom")
    datasets = workspace.dataset_names()
    dataset = columns[0].selectbox("Dataset", datasets, **in_url("dataset", datasets))
    kind = columns[1].segmented_control(
        "Mutation",
        KINDS,
        required=True,
        format_func=KINDS.__getitem__,
        **in_url("kind", list(KINDS)),
    )
    if kind == "errors":
        _inject_errors(workspace, dataset, columns[2:], watched)
        return
    usual = _free_name(datasets, f"{dataset[:40]}-{kind}")
    name = columns[2].text_input("Name", placeholder=usual, key="mutation-name").strip() or usual
    model = workspace.morphs.usual_model()
    writers = {True: f"The model {model}"} if model else {}
    writers[False] = "A template" if kind == "joins" else "Seeded rules"
    by_model = columns[3].selectbox(
        "Written by",
        writers,
        format_func=writers.__getitem__,
        help="The agent’s model, if you name one on the Set-up page. It is called for each task.",
    )
    pressed = columns[4].button(
        "Make datasets", type="primary", disabled=watched.running, width="stretch"
    )
    watched.draw("Expanding…" if kind == "joins" else "Renaming and checking…")
    left, right = st.columns([5, 2], gap="medium")
    with left:
        show(html("<div>{}</div>", _ABOUT[kind]))
        if kind == "joins":
            work = partial(workspace.morphs.joins, **_join_settings())
        else:
            names = editable_renames(workspace, dataset, by_model, slow)
            work = partial(workspace.morphs.names, **names)
        waiting = st.container(horizontal=True, vertical_alignment="center")
    with right:
        _earlier(workspace, dataset)
    if pressed:
        make = partial(work, dataset, name, model=by_model)
        watched.start(lambda cancel, progress: make(on_progress=progress, cancel=cancel))
        st.rerun()
    slow.watch(waiting)
    watched.watch()


def _inject_errors(
    workspace: Workspace, dataset: str, columns: Sequence[DeltaGenerator], watched: Watched
) -> None:
    depth = columns[0].selectbox(
        "Stack up to",
        range(1, MAX_DEPTH + 1),
        format_func=depth_label,
        help="Every set of operators that fit together is tried, so each step takes longer.",
    )
    seed = columns[1].number_input("Seed", 0, help="It chooses the site of each error.")
    pressed = columns[2].button("Inject", type="primary", disabled=watched.running, width="stretch")
    watched.draw("Scoring mutants…")
    left, right = st.columns([5, 2], gap="medium")
    with left:
        show(html("<div>{}</div>", _ABOUT["errors"]))
        first, second = st.columns(2)
        source = workspace.dataset(dataset)
        known = list(filter(source.find_database, facet_values(source, "database")))
        databases = first.multiselect("Databases", known, placeholder="All")
        limit = second.number_input("Only the first tasks", 1, value=None, placeholder="All")
        semantic = st.checkbox(
            "Also measure the techniques that need embeddings",
            help="They call the model for embeddings that the Set-up page names.",
        )
    with right:
        _earlier(workspace, dataset)
    if pressed:
        inject = partial(workspace.morphs.errors, dataset, depth=depth, seed=seed, limit=limit)
        inject = partial(inject, databases=databases or known or None, semantic=semantic)
        watched.start(lambda cancel, progress: inject(on_progress=progress, cancel=cancel))
        st.rerun()
    watched.watch()


def _join_settings() -> dict[str, Any]:
    first, second = st.columns(2)
    same = first.number_input(
        "To keep of each shape",
        0,
        value=DEFAULT_ISOMORPHIC,
        help="With 0, a shape is kept once, and only if no gold of its database has it.",
    )
    most = second.number_input(
        "Queries to find for each database",
        1,
        MAX_EXPANSIONS,
        DEFAULT_EXPANSIONS,
        help="Kept or not.",
    )
    tables = first.number_input("Tables in a new query", 2, value=None, placeholder="Any number")
    orders = {True: "The fewest new edges", False: "The most new edges"}
    ascending = second.selectbox("Try first", orders, format_func=orders.__getitem__)
    chosen = first.selectbox(
        "What becomes a task",
        _FILTERS,
        format_func=_FILTERS.__getitem__,
        help="SQLMorph’s filter keeps a gold that counts a row once for each match, and one that "
        "gives the same result as its seed. Choose it only to reproduce the paper.",
    )
    graph_first = second.selectbox(
        "The new query",
        _MODES,
        format_func=_MODES.__getitem__,
        help="Graph first keeps only the expanded join graph. Over it, a new query shows and "
        "filters on the columns that the database’s golds use most, and gets a new question.",
    )
    return {
        "graph_first": graph_first,
        "num_tables": tables,
        "max_queries": most,
        "max_isomorphic": same,
        "sort_asc": ascending,
        "filter": chosen,
    }


def _earlier(workspace: Workspace, chosen: str) -> None:
    rows = []
    for dataset, each in workspace.morphs.all().items():
        kind = KINDS["joins" if each.variant in EXPANSIONS else "names"]
        title = link(each.mutation, MUTATE, urlencode({"mutation": dataset}))
        rows.append([title + quiet(f"{kind}, on {each.source}")])
    for report in workspace.morphs.error_reports():
        title = link(f"Errors in {report.dataset}", MUTATE, urlencode({"errors": report.id}))
        terms = f"{counted(report.tasks, 'task')}, depth {report.depth}, seed {report.seed}"
        rows.append([title + quiet(f"{terms}, {ago(report.at)}")])
    show(heading("Mutations") + (table((), rows) if rows else quiet("None yet.")))
    study = link(f"Study the failures on {chosen}", MUTATE, urlencode({"study": chosen}))
    show(heading("SQLMorph’s study") + study + quiet("Each mutation has the rest, under Study."))


def _free_name(taken: list[str], stem: str) -> str:
    used = {name.lower() for name in taken}
    tries = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    variants = (*EXPANSIONS, *RENAMINGS)
    return next(t for t in tries if used.isdisjoint(v.dataset(t).lower() for v in variants))
