"""The knowledge base, as far as the agent has bought it."""

import streamlit as st

from birdplay.session.actions import Mode, Tool
from components.play.moves import Moves
from components.text import empty_state, html, show
from components.widgets.cards import entry_card


def knowledge_panel(moves: Moves) -> None:
    acquired = moves.view.acquired
    definitions = list(acquired.definitions.values())
    read = {each.knowledge for each in definitions}
    unread = [name for name in acquired.knowledge_names or () if name not in read]
    with st.container(horizontal=True, gap="xsmall"):
        if moves.view.mode is Mode.AGENTIC:
            lacking = not acquired.has_all_definitions
            unlisted = acquired.knowledge_names is None
            moves.button("Names", Tool.GET_ALL_EXTERNAL_KNOWLEDGE_NAMES, enabled=unlisted)
            moves.button("All definitions", Tool.GET_ALL_KNOWLEDGE_DEFINITIONS, enabled=lacking)
            with st.popover("One definition", disabled=not lacking):
                _buy_one_definition(moves, read)
        search = st.text_input(
            "Search the knowledge",
            key="knowledge-search",
            placeholder="Search",
            type="search",
            live=True,
            label_visibility="collapsed",
            disabled=not definitions and not unread,
        ).casefold()

    if not definitions and not unread:
        empty_state(
            "This database has no knowledge base."
            if acquired.knowledge_names is not None
            else "The knowledge base defines the user’s own terms and formulas. You have not "
            "read any of it yet."
        )
        return
    entries = [
        entry_card(each)
        for each in definitions
        if search in f"{each.knowledge} {each.description} {each.definition}".casefold()
    ]
    unread = [name for name in unread if search in name.casefold()]
    with st.container(key="definitions"):
        if entries:
            st.markdown("\n\n".join(entries))
        if unread:
            show(html('<div class="bp-quiet"><b>Not read yet:</b> {}</div>', " · ".join(unread)))
        if not entries and not unread:
            empty_state("Nothing that you have read matches. If it is missing, ask the user.")


def _buy_one_definition(moves: Moves, read: set[str]) -> None:
    name = st.selectbox(
        "Entry",
        moves.view.acquired.knowledge_names or [],
        index=None,
        accept_new_options=True,
        placeholder="Choose or type its exact name",
        key="entry",
        width=320,
    )
    wanted = bool(name) and name not in read
    moves.button(
        "Look up", Tool.GET_KNOWLEDGE_DEFINITION, enabled=wanted, knowledge_name=name or ""
    )
