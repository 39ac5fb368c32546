"""What every page begins with: the check of its visitor, the sidebar, and errors in plain words."""

import contextlib
import logging
from collections.abc import Iterator

import streamlit as st

from birdplay.errors import BirdplayError, NotAllowedError
from birdplay.players import names
from birdplay.workspace.workspace import Workspace, shared_workspace
from components.shell.auth import admit, is_guest, leave_button
from components.shell.reconnect import redraw_on_reconnect
from components.text import ASSETS, html, note, show

HOME = "app.py"
PLAY = "pages/Play.py"
EXPLORE = "pages/Explore.py"
SQL = "pages/SQL.py"
ANNOTATE = "pages/Annotate.py"
DEBUG = "pages/Debug.py"
SEARCH = "pages/Search.py"
DASHBOARD = "pages/Dashboard.py"
MUTATE = "pages/Mutate.py"
CLASS = "pages/Class.py"
SET_UP = "pages/Set-up.py"
SCRIPTED_SEARCH = names.searching(names.SCRIPTED)
PLAYERS = {
    names.PERSON: "A person",
    names.SCRIPTED: "Scripted",
    names.ORACLE: "Oracle",
    names.MODEL: "A model",
    SCRIPTED_SEARCH: "Scripted, with search",
    names.SEARCH: "A model, with search",
}

_log = logging.getLogger(__name__)


@contextlib.contextmanager
def page(
    title: str, way_back: tuple[str, str] = (PLAY, "Choose a task"), *, for_guests: bool = True
) -> Iterator[Workspace]:
    """Gives the workspace as the visitor may use it.

    After an error, it offers the `way_back`: a page, and what to call it.
    """
    icon = str(ASSETS / "icon.svg")
    st.set_page_config(f"{title} · birdplay", icon, layout="wide", initial_sidebar_state=200)
    st.html(ASSETS / "style.css")
    st.logo(str(ASSETS / "logo.svg"), size="large", icon_image=icon)
    try:
        workspace = admit(shared_workspace())
        redraw_on_reconnect()
        _sidebar(workspace)
        if workspace.guest and not for_guests:
            raise NotAllowedError(f"Only the host can open the {title} page.")
    except BirdplayError as error:
        show(note(str(error), "fail"))
        st.stop()
    try:
        yield workspace
    except NotAllowedError as error:
        show(note(str(error), "fail"))
        st.page_link(HOME, label="Home", icon=":material/arrow_back:")
    except BirdplayError as error:
        show(note(str(error), "fail"))
        st.page_link(way_back[0], label=way_back[1], icon=":material/arrow_back:")
    except Exception:
        _log.exception("A page failed.")
        message = "Something went wrong on our side. Your work is saved: reload to carry on."
        show(note(f"{message} The details are in the terminal that runs birdplay.", "fail"))


def _sidebar(workspace: Workspace) -> None:
    host = workspace.guest is None
    links = [
        (HOME, "Home", "home", True),
        (PLAY, "Play", "forum", True),
        (EXPLORE, "Explore", "schema", True),
        (SQL, "SQL", "terminal", True),
        (ANNOTATE, "Annotate", "ink_highlighter", True),
        (DEBUG, "Debug", "troubleshoot", workspace.sees_gold),
        (SEARCH, "Search tree", "account_tree", host),
        (DASHBOARD, "Dashboard", "monitoring", host),
        (MUTATE, "Mutate", "genetics", host),
        (CLASS, "Class", "school", host),
        (SET_UP, "Set-up", "tune", host),
    ]
    with st.sidebar:
        for target, label, icon, shown in links:
            if shown:
                st.page_link(target, label=label, icon=f":material/{icon}:")
        if workspace.guest:
            show(
                html(
                    '<div class="bp-quiet bp-text" id="visitor">Joined as <b>{}</b></div>',
                    workspace.guest.name,
                )
            )
        leave_button()


def host_link(target: str, label: str, icon: str, **query: str) -> None:
    """To a page that is not for guests, so they are not shown it."""
    if not is_guest():
        st.page_link(target, label=label, icon=f":material/{icon}:", query_params=query)


def kind_of(player: str) -> str:
    """Without the name of its model."""
    return player if player in PLAYERS else player.partition(":")[0]
