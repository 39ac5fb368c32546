"""Search tree: start Alpha-SQL or a pipeline, or open the tree or the trace that the URL names."""

import streamlit as st

from components.search.methods import method_start
from components.search.tree import tree_page
from components.shell.page import SEARCH, page
from components.traces.page import trace_page
from components.widgets import clicks

with page(SEARCH, "All trees and traces") as workspace:
    clicks.listen()
    if tree_id := st.query_params.get("tree"):
        tree_page(workspace, tree_id)
    elif trace_id := st.query_params.get("trace"):
        trace_page(workspace, trace_id)
    else:
        method_start(workspace)
