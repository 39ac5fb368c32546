"""Debug: find a failed task, and see why it failed."""

import streamlit as st

from components import picks
from components.debug_case import debug_case
from components.debug_list import debug_list
from components.shell import DEBUG, page

with page("Debug", (DEBUG, "All failures")) as workspace:
    picks.listen()
    if case_id := st.query_params.get("case") or st.query_params.get("session"):
        debug_case(workspace, workspace.debugger.case(case_id))
    else:
        debug_list(workspace)
