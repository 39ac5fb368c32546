"""Rate a rewritten question, and go on to the next that has no rating."""

import streamlit as st

from birdplay.morph.ratings import Rating
from birdplay.morph.records import Candidate, Mutation
from birdplay.workspace.workspace import Workspace
from components.text import html, show


def rating_bar(workspace: Workspace, dataset: str, mutation: Mutation, shown: Candidate) -> None:
    if shown not in (rewritten := mutation.rewritten):
        return
    ratings, key = workspace.morphs.ratings(dataset), f"rating:{dataset}:{shown.key}"
    st.session_state[key] = ratings.given.get(shown.key)
    following = ratings.next_unrated(rewritten, shown)

    def go_on() -> None:
        assert following
        st.query_params.pop("search", None)
        st.query_params.update(
            fate=following.fate.value, candidate=str(mutation.candidates.index(following))
        )

    with st.container(horizontal=True, vertical_alignment="bottom", key="rating"):
        st.segmented_control(
            "Does the new question ask for what its SQL does?",
            list(Rating),
            format_func=lambda each: each.label,
            key=key,
            on_change=lambda: workspace.morphs.rate(dataset, shown.key, st.session_state[key]),
        )
        st.button("Next unrated", disabled=not following, on_click=go_on)
        show(html('<div class="bp-quiet" id="tally">{}</div>', ratings.sentence))
