"""Lead the Annotate page's URL to a name, the team's pages, or one task."""

import streamlit as st

from birdplay.errors import InputError
from birdplay.settings import MAX_NAME_CHARACTERS
from birdplay.workspace.access.allowed import AnyAnnotations, GuestAnnotations
from birdplay.workspace.access.guest import AnyWorkspace
from birdplay.workspace.annotate.service import Annotations
from components.annotate import handlers
from components.annotate.context import Context, DatabaseContext
from components.annotate.descriptions import descriptions_page
from components.annotate.exchange import exchange_tab
from components.annotate.queue import queue_tab
from components.annotate.review import team_tab
from components.annotate.tab_state import DESCRIPTIONS, TabState
from components.annotate.task import task_page
from components.shell import cookies
from components.shell.database_choice import remembered
from components.shell.page import PLAY
from components.shell.switching import switch_page
from components.shell.url import open_tab
from components.text import ASSETS, ago, counted, html, literal, note, show
from components.widgets import autosave_form, live

_QUEUE, _TEAM, _EXCHANGE = "Queue", "Agreement", "Export and import"
_OWN_ONLY = (
    "The host keeps the gold hidden, so the dataset’s own tasks are not listed. "
    "You can write and label tasks of your own."
)


def annotate(workspace: AnyWorkspace) -> None:
    st.html(ASSETS / "annotate.css")
    tab_state = TabState.current()
    received = handlers.carry_out(workspace, tab_state)
    if session := tab_state.session:
        tab_state.session = None
        # Streamlit gives this page the new query before it leaves, and the Back button returns to
        # that address. So the query keeps the task, but not the key of an earlier session.
        here = {name: each for name, each in st.query_params.items() if name != "user"}
        switch_page(PLAY, here | session)
    last_dataset = cookies.recall("database").partition("/")[0]
    team = workspace.annotations(st.query_params.get("dataset") or _known(workspace, last_dataset))
    guest = workspace.guest
    name = guest.name if guest else st.query_params.get("as") or st.session_state.get("annotator")
    if name:
        st.session_state["annotator"] = name = team.annotator(name)
        if not guest:
            cookies.remember("annotator", name)
        if st.query_params.get("as") != name:
            st.query_params["as"] = name
    if name and (task := st.query_params.get("task")):
        editor, slow = team.editor(task, name), live.Slow.of("annotate")
        task_page(Context(workspace, team, editor, tab_state, slow), received)
        return
    if name:
        _team_pages(workspace, team, name, received)
        return
    autosave_form.listen(tab_state.tab, {}, {}, received)
    if not isinstance(team, GuestAnnotations):
        _ask_name(team)


def _known(workspace: AnyWorkspace, dataset: str) -> str:
    names = workspace.dataset_names()
    return dataset if dataset in names else names[0]


def _ask_name(team: Annotations) -> None:
    st.header("Annotate", anchor=False)
    st.write(
        "Mark what a request leaves open, prove that it changes the answer, and export tasks that "
        "the official harness reads. Your labels lie over the dataset, whose files never change."
    )
    with st.form("name", border=False, width=420):
        typed = st.text_input("Your name", max_chars=MAX_NAME_CHARACTERS)
        name = typed if st.form_submit_button("Start", type="primary") else None
    if known := team.known_names():
        name = st.pills("Or carry on as", known, format_func=literal) or name
    if name is not None:
        try:
            st.query_params["as"] = team.annotator(name)
        except InputError as error:
            show(note(str(error), "fail"))
        else:
            st.rerun()


def _set_aside(team: Annotations) -> None:
    for each in team.set_aside():
        who = f" by {', '.join(each.annotators)}" * bool(each.annotators)
        said = (
            f"Work{who} on {counted(each.tasks, 'task')}, last changed {ago(each.changed)}, is set "
            f"aside. It returns with the dataset that was called {team.dataset.name} then."
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            show(note(said))
            st.button(
                "Use it on this dataset",
                key=f"take-up:{each.id}",
                on_click=team.take_up,
                args=(each.id,),
                help="For a new version of that dataset. Any work that is here now is set aside.",
            )


def _team_pages(
    workspace: AnyWorkspace, team: AnyAnnotations, name: str, received: list[int]
) -> None:
    def leave() -> None:
        del st.session_state["annotator"], st.query_params["as"]

    with st.container(horizontal=True, vertical_alignment="bottom"):
        names, dataset = workspace.dataset_names(), team.dataset.name
        team = workspace.annotations(remembered(st.container(width=240), "Dataset", names, dataset))
        whole = None if isinstance(team, GuestAnnotations) else team
        st.session_state["blind"] = team.blind
        st.toggle(
            "The team works blind",
            key="blind",
            on_change=(lambda: whole.set_blind(st.session_state["blind"])) if whole else None,
            disabled=not whole,
            help="Nobody sees another’s labels on a task until they have finished or skipped it.",
        )
        show(html('<div class="bp-right bp-one-line">Annotating as <b>{}</b></div>', name))
        if whole:
            st.button("Change", on_click=leave)
    if cookies.recall("database").partition("/")[0] != team.dataset.name:
        cookies.remember("database", f"{team.dataset.name}/")
    if not workspace.sees_gold:
        show(note(_OWN_ONLY))
    if whole:
        _set_aside(whole)
    databases = team.dataset.databases
    tabs = {
        _QUEUE: True,
        DESCRIPTIONS: databases and workspace.sees_gold,
        _TEAM: True,
        _EXCHANGE: whole,
    }
    chosen, tab = open_tab([each for each, offered in tabs.items() if offered], "tab")
    tab_state = TabState.current()
    with tab:
        if chosen == DESCRIPTIONS:
            database = (
                team.dataset.find_database(st.query_params.get("database", "")) or databases[0]
            )
            editor, slow = team.database_editor(database.name, name), live.Slow.of("annotate")
            descriptions_page(DatabaseContext(workspace, team, editor, tab_state, slow), received)
            return
        autosave_form.listen(tab_state.tab, {}, {}, received)
        if whole and chosen == _EXCHANGE:
            exchange_tab(whole, name)
        else:
            (queue_tab if chosen == _QUEUE else team_tab)(team, name)
