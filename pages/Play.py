"""Play: pick a task, or carry on with the session that the URL names."""

import streamlit as st

from components.seats import take_seat
from components.shell import page
from components.task_picker import task_picker

with page("Play") as workspace:
    if session_id := st.query_params.get("session"):
        take_seat(workspace, workspace.session(session_id))
    else:
        task_picker(workspace)
