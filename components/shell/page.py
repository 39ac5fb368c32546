"""What every page begins with: the check of its visitor, the sidebar, and errors in plain words."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Self, overload

import streamlit as st

from birdplay.errors import BirdplayError, NotAllowedError
from birdplay.workspace.access.guest import AnyWorkspace
from birdplay.workspace.access.guest_services import NO_GOLD
from birdplay.workspace.workspace import Workspace, shared_workspace
from components.classroom.news import tell_news, watch_news
from components.classroom.own_code import code_button
from components.shell.auth import admit, is_guest, leave_button, sees_gold
from components.shell.reconnect import redraw_on_reconnect
from components.shell.switching import finish_switch
from components.shell.url import keep_history_short
from components.text import ASSETS, html, note, show
from components.widgets.result_grid import sort_on_click

_PAGES: dict[str, "Page"] = {}


class Page(str):
    """The path of a page's script. Making one lists it in the sidebar. It is closed to guests."""

    name: str
    icon: str

    def __new__(cls, script: str, name: str, icon: str) -> Self:
        _PAGES[script] = self = super().__new__(cls, script)
        self.name, self.icon = name, icon
        return self

    def refusal(self) -> str | None:
        """Why the person at the browser may not open it, or None if they may."""
        return f"Only the host can open the {self.name} page." if is_guest() else None


class GuestPage(Page):
    def refusal(self) -> str | None:
        return None


class GoldPage(GuestPage):
    """It is open to guests while the host lets them see gold."""

    def refusal(self) -> str | None:
        return None if sees_gold() else NO_GOLD


HOME = GuestPage("app.py", "Home", "home")
PLAY = GuestPage("pages/Play.py", "Play", "forum")
EXPLORE = GuestPage("pages/Explore.py", "Explore", "schema")
SQL = GuestPage("pages/SQL.py", "SQL", "terminal")
ANNOTATE = GuestPage("pages/Annotate.py", "Annotate", "ink_highlighter")
DEBUG = GoldPage("pages/Debug.py", "Debug", "troubleshoot")
SEARCH = Page("pages/Search.py", "Search tree", "account_tree")
DASHBOARD = Page("pages/Dashboard.py", "Dashboard", "monitoring")
MUTATE = Page("pages/Mutate.py", "Mutate", "genetics")
CLASS = Page("pages/Class.py", "Class", "school")
SET_UP = Page("pages/Set-up.py", "Set-up", "tune")


_log = logging.getLogger(__name__)


@overload
def page(shown: GuestPage, way_back: str = "") -> AbstractContextManager[AnyWorkspace]: ...  # type: ignore[overload-overlap]
@overload
def page(shown: Page, way_back: str = "") -> AbstractContextManager[Workspace]: ...
@contextmanager
def page(shown: Page, way_back: str = "") -> Iterator[Any]:
    """Gives the workspace as the person at the browser may use it.

    After an error it links to its own start, labelled `way_back`, or else to the tasks.
    """
    finish_switch(shown)
    icon = str(ASSETS / "icon.svg")
    st.set_page_config(f"{shown.name} · birdplay", icon, layout="wide", initial_sidebar_state=200)
    st.html(ASSETS / "style.css")
    st.html(ASSETS / "phone.css")
    st.logo(str(ASSETS / "logo.svg"), size="large", icon_image=icon)
    keep_history_short()
    try:
        workspace = admit(shared_workspace())
        redraw_on_reconnect()
        sort_on_click()
        _sidebar(workspace)
        tell_news()
        if refusal := shown.refusal():
            raise NotAllowedError(refusal)
    except BirdplayError as error:
        show(note(str(error), "fail"))
        st.stop()
    try:
        yield workspace
        watch_news()
    except NotAllowedError as error:
        show(note(str(error), "fail"))
        page_link(HOME, "Home", "arrow_back")
    except BirdplayError as error:
        show(note(str(error), "fail"))
        page_link(shown if way_back else PLAY, way_back or "Choose a task", "arrow_back")
    except Exception:
        _log.exception("A page failed.")
        message = "Something went wrong on our side. Your work is saved: reload to carry on."
        show(note(f"{message} The details are in the terminal that runs birdplay.", "fail"))


def page_link(target: Page, label: str, icon: str = "", /, **query: str) -> None:
    """It is drawn only for those who may open the page, and by default with the page's icon."""
    if not target.refusal():
        icon = f":material/{icon or target.icon}:"
        st.page_link(target, label=label, icon=icon, query_params=query)


def _sidebar(workspace: AnyWorkspace) -> None:
    with st.sidebar:
        for each in list(_PAGES.values()):
            page_link(each, each.name)
        if workspace.guest:
            name = workspace.guest.name
            show(html('<div class="bp-quiet bp-text" id="visitor">Joined as <b>{}</b></div>', name))
        code_button()
        leave_button()
