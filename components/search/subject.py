"""Choose what a search or a pipeline is to answer: a task, or a question of one's own."""

from typing import NamedTuple

import streamlit as st

from birdplay.players.agents.scripted import has_readings
from birdplay.settings import MAX_QUESTION_CHARACTERS
from birdplay.workspace.workspace import Workspace
from components.shell.database_choice import remembered
from components.shell.url import in_url
from components.text import html, show
from components.widgets.drafts import kept

_VAGUE, _CLEAR, _FREE = "Vague request", "Clear query", "My own question"


class Subject(NamedTuple):
    dataset: str
    database: str
    task: str = ""
    """Blank for a `question` of one's own."""
    question: str = ""
    is_vague: bool = False
    is_scriptable: bool = False


def subject_choice(workspace: Workspace) -> Subject:
    first, second = st.columns([1, 2])
    dataset = workspace.dataset(remembered(first, "Dataset", workspace.dataset_names()))
    tasks = workspace.trees.searchable(dataset)
    kinds = [_VAGUE] * any(t.amb_user_query for t in tasks) + [_CLEAR] * any(t.query for t in tasks)
    kinds.append(_FREE)
    kind = second.segmented_control("What to answer", kinds, default=kinds[0], required=True)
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
    return Subject(
        dataset.name, task.selected_database, name, "", kind == _VAGUE, has_readings(task)
    )
