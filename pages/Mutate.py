"""Mutate: make harder variants of a dataset, or open the mutation that the URL names."""

import streamlit as st

from components.mutate.result import mutation_result
from components.mutate.start import mutation_start
from components.shell.page import MUTATE, page
from components.widgets import clicks

with page(MUTATE, "All mutations") as workspace:
    clicks.listen()
    if dataset := st.query_params.get("mutation"):
        mutation_result(workspace, dataset)
    else:
        mutation_start(workspace)
