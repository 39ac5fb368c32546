"""Debug: find a failed task, and see why it failed."""

import streamlit as st

from components.annotate.blind import require_visible
from components.debug.attempts import debug_list
from components.debug.case import debug_case
from components.debug.side_by_side import two_trials
from components.shell.page import DEBUG, page
from components.widgets import clicks

with page(DEBUG, "All failures") as workspace:
    clicks.listen()
    if case_id := st.query_params.get("case") or st.query_params.get("session"):
        case = workspace.debugger.case(case_id)
        require_visible(workspace, case.attempt.session)
        if beside := st.query_params.get("beside"):
            two_trials(case, workspace.debugger.case(beside))
        else:
            debug_case(workspace, case)
    else:
        debug_list(workspace)
