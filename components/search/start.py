"""Start a search, or choose a tree that is stored."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import streamlit as st
from markupsafe import Markup

from birdplay.errors import BirdplayError
from birdplay.importing.uploads import saved
from birdplay.players.registry import PROPOSERS, agent_of, proposer_label
from birdplay.settings import (
    MAX_ROLLOUTS,
    MAX_SAMPLES,
    MAX_SEARCH_CALLS,
    MAX_TEXT_FILE_BYTES,
    MAX_WORKERS,
)
from birdplay.solvers.alpha_sql.records import SearchSettings
from birdplay.solvers.alpha_sql.summary import TreeSummary
from birdplay.workspace.trees.service import Trees
from birdplay.workspace.workspace import Workspace
from components.search.subject import ORACLE_NOTE, Subject, is_seated
from components.shell.page import SEARCH
from components.text import ago, counted, heading, html, joined, note, quiet, show, tag
from components.widgets.clicks import link
from components.widgets.pager import one_page

METHOD = "Alpha-SQL"
_PAGE_SIZE = 10
_PROPOSERS = {
    "scripted": "A script stands in for the model, and guesses among the task’s readings. The "
    "search and the SQL are real.",
    "model": "The agent’s model of the Set-up page. 24 rollouts take some 500 replies.",
    "oracle": ORACLE_NOTE,
}


def proposer_tag(model: str) -> Markup:
    return tag(proposer_label(model), "" if agent_of(model).uses_model else "scripted")


def search_form(workspace: Workspace, subject: Subject) -> None:
    first, second, third = st.columns([2, 1, 1])
    model = first.selectbox(
        "Steps by",
        subject.players,
        format_func=lambda n: PROPOSERS[n].label,
    )
    usual = SearchSettings()
    settings: dict[str, Any] = {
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
    if not is_seated(workspace, subject, model):
        return
    if st.button("Start the search", type="primary", icon=":material/play_arrow:"):
        trees = workspace.trees
        with errors_shown():
            if subject.task:
                where = subject.dataset, subject.task
                tree = trees.plan(*where, model=model, vague=subject.is_vague, **settings)
            else:
                asked = subject.dataset, subject.database, subject.question
                tree = trees.plan_question(*asked, model=model, **settings)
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


def stored_trees(trees: Trees) -> None:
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
