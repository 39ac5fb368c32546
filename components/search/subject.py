"""Choose what a search or a pipeline is to answer: a task, or a question of one's own."""

from collections.abc import Sequence
from typing import NamedTuple

import streamlit as st

from birdplay.errors import InputError
from birdplay.players.agents.scripted import has_readings
from birdplay.settings import MAX_QUESTION_CHARACTERS
from birdplay.workspace.workspace import Workspace
from components.shell.database_choice import remembered
from components.shell.page import SET_UP, page_link
from components.shell.url import in_url
from components.text import html, note, show
from components.widgets.drafts import kept

ORACLE_NOTE = (
    "The oracle writes the gold every time. The prompts, the schema and the values that are found "
    "are those that a model would get."
)
_VAGUE, _CLEAR, _FREE = "Vague request", "Clear query", "My own question"


class Subject(NamedTuple):
    dataset: str
    database: str
    task: str = ""
    """Blank for a `question` of one's own."""
    question: str = ""
    is_vague: bool = False
    players: Sequence[str] = ("model",)
    """Who can write the replies, of `PROPOSERS`."""


def subject_choice(workspace: Workspace) -> Subject:
    first, second = st.columns([1, 2])
    dataset = workspace.dataset(remembered(first, "Dataset", workspace.dataset_names()))
    tasks = workspace.trees.searchable(dataset)
    kinds = [_VAGUE] * any(t.amb_user_query for t in tasks) + [_CLEAR] * any(t.query for t in tasks)
    kinds.append(_FREE)
    kind = second.segmented_control("What to answer", kinds, required=True, **in_url("ask", kinds))
    if kind == _FREE:
        database = st.selectbox("Database", [each.name for each in dataset.databases])
        question = kept("search-question").text_area(
            "Your question", max_chars=MAX_QUESTION_CHARACTERS, height=68
        )
        return Subject(dataset.name, database or "", question=question)
    by_name = {dataset.index.short_name(task): task for task in tasks}
    texts = {n: t.request if kind == _VAGUE else t.query or t.request for n, t in by_name.items()}
    name = st.selectbox(
        "Task", texts, format_func=lambda n: f"{n}: {texts[n][:200]}", **in_url("task", list(texts))
    )
    show(html('<div class="bp-request bp-text">{}</div>', texts[name]))
    task = by_name[name]
    players = ["scripted", "model"] if has_readings(task) else ["model"]
    players += ["oracle"] * bool(task.sol_sql and not has_readings(task))
    return Subject(dataset.name, task.selected_database, name, "", kind == _VAGUE, players)


def is_seated(workspace: Workspace, subject: Subject, player: str) -> bool:
    """If not, the page says how to set a model up."""
    try:
        workspace.seats(player, "scripted")
    except InputError as error:
        instead = " Or choose Oracle above, which needs none." * ("oracle" in subject.players)
        show(note(f"{error}{instead}", "fail"))
        page_link(SET_UP, "Set up a model")
        return False
    return True
