"""What every page begins with: its set-up, the sidebar, and errors in plain words."""

import contextlib
import logging
from collections.abc import Iterator

import streamlit as st

from birdplay.errors import BirdplayError
from birdplay.workspace.workspace import Workspace, shared_workspace
from components.text import ASSETS, note, show

HOME = "app.py"
PLAY = "pages/Play.py"

_log = logging.getLogger(__name__)


@contextlib.contextmanager
def page(title: str) -> Iterator[Workspace]:
    icon = str(ASSETS / "icon.svg")
    st.set_page_config(f"{title} · birdplay", icon, layout="wide", initial_sidebar_state=200)
    st.html(ASSETS / "style.css")
    st.logo(str(ASSETS / "logo.svg"), size="large", icon_image=icon)
    with st.sidebar:
        st.page_link(HOME, label="Home", icon=":material/home:")
        st.page_link(PLAY, label="Play", icon=":material/forum:")
    try:
        workspace = shared_workspace()
    except BirdplayError as error:
        show(note(str(error), "fail"))
        st.stop()
    try:
        yield workspace
    except BirdplayError as error:
        show(note(str(error), "fail"))
        st.page_link(PLAY, label="Choose a task", icon=":material/arrow_back:")
    except Exception:
        _log.exception("A page failed.")
        message = "Something went wrong on our side. Your work is saved: reload to carry on."
        show(note(f"{message} The details are in the terminal that runs birdplay.", "fail"))


def start_session(workspace: Workspace, dataset: str, task: str, mode: str, patience: int) -> None:
    with st.spinner("Preparing the database…"):
        session = workspace.start_session(dataset, task, mode=mode, patience=patience)
    st.switch_page(PLAY, query_params={"session": session.id})
