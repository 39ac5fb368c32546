"""Search tree: start an Alpha-SQL search, or open the tree that the URL names."""

import streamlit as st

from components import picks
from components.search_start import search_start
from components.shell import SEARCH, page
from components.tree_page import tree_page

with page("Search tree", (SEARCH, "All trees"), for_guests=False) as workspace:
    picks.listen()
    if tree_id := st.query_params.get("tree"):
        tree_page(workspace, tree_id)
    else:
        search_start(workspace)
