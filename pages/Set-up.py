"""Set-up: connect a model to each role."""

import streamlit as st

from birdplay.llm.endpoint import Role
from components.model_form import model_form
from components.shell import page

with page("Set-up") as workspace:
    st.header("Models", anchor=False)
    st.caption(
        "Any OpenAI-compatible server will do: OpenAI, vLLM (`http://localhost:8000/v1`), Ollama "
        "(`http://localhost:11434/v1`) or llama.cpp (`http://localhost:8080/v1`). A blank field "
        "falls back on the `OPENAI_*` variables. Scripted players need none of this."
    )
    endings = []
    for role, column in zip(Role, st.columns(len(Role), border=True), strict=True):
        with column:
            endings.append(model_form(workspace.models, role))
    for ending in endings:
        ending()
