"""Search tree: start an Alpha-SQL search, or open the tree that the URL names."""

import streamlit as st

from components.search.start import search_start
from components.search.tree import tree_page
from components.shell.page import SEARCH, page
from components.widgets import clicks

with page(SEARCH, "All trees") as workspace:
    clicks.listen()
    if tree_id := st.query_params.get("tree"):
        tree_page(workspace, tree_id)
    else:
        search_start(workspace)
