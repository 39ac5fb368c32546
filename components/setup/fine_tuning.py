"""The tab on which a T5 is trained, or examples are exported for training elsewhere."""

import streamlit as st

from birdplay.workspace.workspace import Workspace
from components.setup.trained_models import trained_models
from components.setup.training_export import training_export
from components.setup.training_form import training_form
from components.widgets.clicks import listen
from components.widgets.live import Slow


def fine_tuning(workspace: Workspace) -> None:
    slow = Slow.of("training-examples")
    left, right = st.columns([9, 5], gap="medium")
    with right:
        st.subheader("Train a T5", anchor=False)
        names = workspace.dataset_names()
        dataset = workspace.dataset(st.selectbox("Dataset", names, key="on", bind="query-params"))
        training_form(workspace, dataset)
        export = st.expander("Or export examples, to train elsewhere", key="out", on_change="rerun")
        if export.open:
            with export:
                training_export(workspace, dataset, slow)
    with left:
        follow = trained_models(workspace)
    listen()
    slow.watch(export)
    follow()
