"""Play: pick a task, or carry on with the session that the URL names."""

import streamlit as st

from components.classroom.coursework import open_assignments
from components.play.outside import connected_agents
from components.play.seats import take_seat
from components.play.task_picker import task_picker
from components.shell.page import PLAY, page

with page(PLAY) as workspace:
    if session_id := st.query_params.get("session"):
        take_seat(workspace, session_id)
    else:
        open_assignments()
        with connected_agents(workspace):
            task_picker(workspace)
