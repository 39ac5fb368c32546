"""Mutate: make harder variants of a dataset or inject errors, or open what the URL names."""

import streamlit as st

from components.mutate.errors import error_report
from components.mutate.result import mutation_result
from components.mutate.start import mutation_start
from components.mutate.study import dataset_study
from components.shell.page import MUTATE, page
from components.widgets import clicks

with page(MUTATE, "All mutations") as workspace:
    clicks.listen()
    if dataset := st.query_params.get("mutation"):
        mutation_result(workspace, dataset)
    elif report := st.query_params.get("errors"):
        error_report(workspace, report)
    elif dataset := st.query_params.get("study"):
        dataset_study(workspace, dataset)
    else:
        mutation_start(workspace)
