"""Set-up: connect and train models, connect outside agents, and import and check datasets."""

import streamlit as st

from components.setup.agent_form import agent_form
from components.setup.dataset_list import dataset_list
from components.setup.fine_tuning import fine_tuning
from components.setup.import_form import import_form
from components.setup.model_form import model_forms
from components.setup.sheet_preview import sheet_preview
from components.shell.page import SET_UP, page

with page(SET_UP) as workspace:
    st.header("Set-up", anchor=False)
    models, datasets, training, agents = st.tabs(
        ["Models", "Datasets", "Fine-tuning", "Your own agent"],
        key="tab",
        on_change="rerun",
        bind="query-params",
    )
    if models.open:
        with models:
            model_forms(workspace.models)
    elif training.open:
        with training:
            fine_tuning(workspace)
    elif agents.open:
        with agents:
            agent_form(workspace)
    else:
        with datasets:
            importing, checks = sheet_preview(workspace), []
        if not importing:
            left, right = datasets.columns([3, 2], gap="large")
            with right:
                importing = import_form(workspace)
            with left:
                checks = dataset_list(workspace)
        for job in (importing, *checks):
            job.watch()
