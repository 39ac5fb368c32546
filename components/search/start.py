"""Start a search, or choose a tree that is stored."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import streamlit as st
from markupsafe import Markup

from birdplay.errors import BirdplayError, InputError
from birdplay.importing.uploads import saved
from birdplay.players.agents.scripted import has_readings
from birdplay.players.registry import PROPOSERS, agent_of, proposer_label
from birdplay.settings import (
    MAX_QUESTION_CHARACTERS,
    MAX_ROLLOUTS,
    MAX_SAMPLES,
    MAX_SEARCH_CALLS,
    MAX_TEXT_FILE_BYTES,
    MAX_WORKERS,
)
from birdplay.solvers.alpha_sql.records import SearchSettings
from birdplay.solvers.alpha_sql.summary import TreeSummary
from birdplay.tasks.dataset import Dataset
from birdplay.workspace.trees.service import Trees
from birdplay.workspace.workspace import Workspace
from components.shell.database_choice import remembered
from components.shell.page import SEARCH, SET_UP, page_link
from components.text import ago, counted, heading, html, joined, note, quiet, show, tag
from components.widgets.clicks import link
from components.widgets.drafts import kept
from components.widgets.pager import one_page

_VAGUE, _CLEAR, _FREE = _KINDS = "Vague request", "Clear query", "My own question"
_PAGE_SIZE = 10
_PROPOSERS = {
    "scripted": "A script stands in for the model, and guesses among the task’s readings. The "
    "search and the SQL are real.",
    "model": "The agent’s model of the Set-up page. 24 rollouts take some 500 replies.",
}


def proposer_tag(model: str) -> Markup:
    return tag(proposer_label(model), "" if agent_of(model).uses_model else "scripted")


def search_start(workspace: Workspace) -> None:
    st.header("Search tree", anchor=False)
    st.caption(
        "Alpha-SQL writes a query by trying many lines of reasoning, running each one’s SQL, and "
        "letting the results vote. It never sees the gold."
    )
    left, right = st.columns([6, 5], gap="large")
    with left, st.container(border=True):
        _form(workspace)
    with right:
        _stored(workspace.trees)


def _form(workspace: Workspace) -> None:
    first, second = st.columns([1, 2])
    dataset = workspace.dataset(remembered(first, "Dataset", workspace.dataset_names()))
    tasks = workspace.trees.searchable(dataset)
    kinds = [_VAGUE] * any(t.amb_user_query for t in tasks) + [_CLEAR] * any(t.query for t in tasks)
    kinds.append(_FREE)
    kind = second.segmented_control("What to answer", kinds, default=kinds[0], required=True)
    if kind == _FREE:
        subject, question = _free_question(dataset)
    else:
        by_name = {dataset.index.short_name(task): task for task in tasks}
        texts = {
            n: t.request if kind == _VAGUE else t.query or t.request for n, t in by_name.items()
        }
        subject = st.selectbox("Task", texts, format_func=lambda n: f"{n}: {texts[n][:200]}")
        show(html('<div class="bp-request bp-text">{}</div>', texts[subject]))
    scriptable = kind != _FREE and has_readings(by_name[subject])
    first, second, third = st.columns([2, 1, 1])
    model = first.selectbox(
        "Steps by", list(_PROPOSERS)[not scriptable :], format_func=lambda n: PROPOSERS[n].label
    )
    usual = SearchSettings()
    settings = {
        "rollouts": second.number_input("Rollouts", 1, MAX_ROLLOUTS, usual.rollouts),
        "seed": third.number_input("Seed", 0, 10**9, usual.seed),
    }
    show(quiet(_PROPOSERS[model]))
    with st.expander("Sampling and limits"):
        fields = {
            "samples": ("Samples a step", MAX_SAMPLES),
            "votes": ("Queries a step", MAX_SAMPLES),
            "max_calls": ("Cap on calls", MAX_SEARCH_CALLS),
            "at_once": ("Calls at once", MAX_WORKERS),
        }
        for column, (name, (label, most)) in zip(st.columns(4), fields.items(), strict=True):
            settings[name] = column.number_input(label, 1, most, getattr(usual, name))
    try:
        workspace.seats(model, "scripted")
    except InputError as error:
        show(note(str(error), "fail"))
        page_link(SET_UP, "Set up a model")
        return
    if st.button("Start the search", type="primary", icon=":material/play_arrow:"):
        trees = workspace.trees
        with errors_shown():
            if kind == _FREE:
                tree = trees.plan_question(dataset.name, subject, question, model=model, **settings)
            else:
                vague = kind == _VAGUE
                tree = trees.plan(dataset.name, subject, model=model, vague=vague, **settings)
            trees.grow_in_background(tree.id)
            open_tree(tree.id)


@contextmanager
def errors_shown() -> Iterator[None]:
    try:
        yield
    except BirdplayError as error:
        show(note(str(error), "fail"))


def open_tree(tree_id: str, **more: str) -> None:
    st.query_params.from_dict({"tree": tree_id, **more})
    st.rerun()


def _free_question(dataset: Dataset) -> tuple[str, str]:
    database = st.selectbox("Database", [each.name for each in dataset.databases])
    question = kept("search-question").text_area(
        "Your question", max_chars=MAX_QUESTION_CHARACTERS, height=68
    )
    return database or "", question


def _stored(trees: Trees) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        show(heading("Your trees"))
        listed = one_page(st.container(width="content"), "Trees", trees.all(), _PAGE_SIZE, "trees")
        with st.popover("Import", icon=":material/upload:"):
            _import(trees)
    show(
        _rows(listed, dated=True)
        or quiet("None yet. Every search is kept, even one that is stopped.")
    )
    show(heading("Recorded examples") + _rows(trees.examples(), dated=False))


def _import(trees: Trees) -> None:
    file = st.file_uploader("A tree’s JSON", max_upload_size=MAX_TEXT_FILE_BYTES >> 20)
    if st.button("Import it", type="primary", disabled=file is None) and file:
        with errors_shown():
            with saved([file]) as path:
                tree = trees.import_file(path)
            open_tree(tree.id)


def _rows(trees: Sequence[TreeSummary], *, dated: bool) -> Markup:
    return joined(
        html(
            '<div class="bp-one-line">{}{}{}{}{}</div>'
            '<div class="bp-quiet bp-one-line bp-gap">{}</div>',
            link(each.subject, SEARCH, f"tree={each.id}"),
            proposer_tag(each.model),
            tag(counted(each.rollouts, "rollout")),
            tag("in a session") if each.session else "",
            tag(ago(each.at)) if dated else "",
            each.question,
        )
        for each in trees
    )
