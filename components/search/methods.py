"""The start of the Search tree page: choose Alpha-SQL or a pipeline, and what it is to answer."""

import streamlit as st

from birdplay.solvers.registry import SOLVERS
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.workspace.workspace import Workspace
from components.search.start import METHOD, search_form, stored_trees
from components.search.subject import subject_choice
from components.shell.url import in_url
from components.traces.start import pipeline_form, stored_traces

_SUMMARY = (
    "Alpha-SQL writes a query by trying many lines of reasoning, running each one’s SQL, and "
    "letting the results vote."
)


def method_start(workspace: Workspace) -> None:
    pipelines = {each.method: each for each in SOLVERS.values() if isinstance(each, Pipeline)}
    methods = [METHOD, *pipelines]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header("Search tree", anchor=False, width="content")
        method = st.segmented_control(
            "Method",
            methods,
            required=True,
            label_visibility="collapsed",
            **in_url("method", methods),
        )
    pipeline = pipelines.get(method or "")
    st.caption(f"{pipeline.summary if pipeline else _SUMMARY} It never sees the gold.")
    left, right = st.columns([6, 5], gap="large")
    with left, st.container(border=True, gap="xsmall"):
        subject = subject_choice(workspace)
        if pipeline:
            pipeline_form(workspace, pipeline, subject)
        else:
            search_form(workspace, subject)
    with right:
        if pipeline:
            stored_traces(workspace.traces)
        else:
            stored_trees(workspace.trees)
