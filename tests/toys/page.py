"""Notes: how many tasks each dataset has."""

import streamlit as st

from components.shell.page import NOTES, page

with page(NOTES) as workspace:
    for name in workspace.dataset_names():
        st.text(f"{name}: {len(workspace.dataset(name).tasks)} tasks")
