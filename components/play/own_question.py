"""Start a session on a question of one's own, which has no gold."""

import streamlit as st

from birdplay.errors import InputError
from birdplay.players.registry import agent_kinds, automatic
from birdplay.session.actions import Mode
from birdplay.settings import MAX_QUESTION_CHARACTERS
from birdplay.tasks.dataset import Dataset
from birdplay.workspace.access.guest import AnyWorkspace
from components.play.start import enter_session
from components.text import note, show
from components.widgets.drafts import kept
from components.widgets.player_choice import trained_agents


def own_question(workspace: AnyWorkspace, dataset: Dataset, mode: Mode, patience: int) -> None:
    with st.expander("Or ask a question of your own"), st.form("own-question", border=False):
        question = kept("own-question").text_area(
            "Your question",
            placeholder="You are the user: you answer the agent, and accept or reject its result.",
            max_chars=MAX_QUESTION_CHARACTERS,
            height=68,
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            database = st.selectbox("Database", [each.name for each in dataset.databases])
            agents = _agents(workspace)
            agent = st.selectbox("Who answers", agents, format_func=agents.__getitem__)
            asked = st.form_submit_button("Ask", type="primary", disabled=not dataset.databases)
        if asked:
            try:
                enter_session(
                    lambda: workspace.start_own_question(
                        dataset.name, database, question, mode=mode, patience=patience, agent=agent
                    )
                )
            except InputError as error:
                show(note(str(error), "fail"))


def _agents(workspace: AnyWorkspace) -> dict[str, str]:
    """The labels of those who need no gold."""
    kinds = {name: kind for name, kind in automatic(agent_kinds()).items() if kind.choices()}
    labels = {
        name: kind.label
        for name, kind in (kinds | trained_agents(workspace)).items()
        if not kind.needs_gold and workspace.may_seat(kind, own_question=True)
    }
    return labels | {"person": "Another person"}
