"""Debug: find a failed task, and see why it failed."""

import streamlit as st

from components import picks
from components.annotate.blind import require_visible
from components.debug_case import debug_case
from components.debug_list import debug_list
from components.shell import DEBUG, page

with page("Debug", (DEBUG, "All failures")) as workspace:
    picks.listen()
    if case_id := st.query_params.get("case") or st.query_params.get("session"):
        case = workspace.debugger.case(case_id)
        require_visible(workspace, case.attempt.session)
        debug_case(workspace, case)
    else:
        debug_list(workspace)
