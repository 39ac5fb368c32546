"""The host's page: the join link, the class's task, and what guests may do."""

from collections.abc import Callable
from urllib.parse import urlsplit

import streamlit as st

from birdplay.grading.obstacles import obstacles_of
from birdplay.session.actions import SESSION_MODES, Mode
from birdplay.settings import DEFAULT_GUEST_CALLS, DEFAULT_PATIENCE, MAX_GUEST_CALLS, MAX_PATIENCE
from birdplay.sharing import is_private
from birdplay.workspace.classroom.service import Classroom
from birdplay.workspace.workspace import Workspace
from components.classroom.board import BOARD_OF, live_board
from components.shell.auth import PASS, check_pass, is_host, is_shared
from components.shell.url import open_tab
from components.text import empty_state, heading, html, quiet, show

_BOARD, _ACCESS = _TABS = "Board", "Access"
_RENEWED = "renewed"


def classroom(workspace: Workspace) -> None:
    if not is_shared():
        st.header("Class", anchor=False)
        st.write(
            "Only this computer can reach birdplay now. To let a class in, stop it and serve it "
            "again like this. It prints a join link for them, and a host link for you."
        )
        st.code("birdplay share", None, width=420)
        st.write("You can then set a task here, and watch everybody’s coins and questions live.")
        if is_host():
            room = workspace.classroom
            _host_link(room)
            if room.guests():
                st.subheader("Earlier classes", anchor=False)
                live_board(room)
        return
    room = workspace.classroom
    address = _address(room)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("Class", anchor=False, width="content")
        st.html(str(quiet("Join at")), width="content")
        st.code(room.links(address)["join"], None, width="content")
    view, tab = open_tab(_TABS)
    with tab:
        if view == _BOARD:
            _assignment(workspace)
            live_board(room)
        else:
            left, right = st.columns(2, gap="large")
            with left:
                _rules(room)
            with right:
                _guests(room, address)


def _host_link(room: Classroom) -> None:
    if st.button("Renew the host link", help="Any other browser that holds it loses it."):
        st.session_state[PASS] = room.renew_links().host_key
        st.session_state[_RENEWED] = True
        st.rerun()
    if st.session_state.pop(_RENEWED, False):
        st.toast("The host link is renewed, and only this browser holds it.")


def _as_host(action: Callable[[], object]) -> Callable[[], None]:
    """A callback runs before its page, and so before the pass has been checked."""

    def callback() -> None:
        check_pass()
        action()

    return callback


def _address(room: Classroom) -> str:
    """The address in the host's browser, which holds behind a proxy too, unless it is loopback."""
    own = urlsplit(st.context.url or "")
    return (
        room.address if is_private(own.hostname or "localhost") else f"{own.scheme}://{own.netloc}"
    )


def _assignment(workspace: Workspace) -> None:
    room = workspace.classroom
    if now := next((each for each in room.assignments() if each.is_open), None):
        with st.container(horizontal=True, vertical_alignment="center"):
            terms = f"{now.terms.mode.label} · patience {now.terms.patience}"
            name = now.name
            show(html("<div>The class’s task is <b>{}</b>{}</div>", name, quiet(terms)))
            if st.button("End it, or set another"):
                room.close_assignment(now)
                st.rerun()
        return
    columns = st.columns([2, 6, 2, 1.6, 2], vertical_alignment="bottom")
    dataset = workspace.dataset(columns[0].selectbox("Dataset", workspace.dataset_names()))
    tasks = {
        t.key: f"{dataset.index.short_name(t)}: {t.request[:150]}"
        for t in dataset.tasks
        if not obstacles_of(dataset, t)
    }
    task = columns[1].selectbox("Task", tasks, format_func=tasks.__getitem__)
    mode = columns[2].selectbox("Mode", SESSION_MODES, format_func=lambda each: each.label)
    patience = columns[3].number_input("Patience", 0, MAX_PATIENCE, DEFAULT_PATIENCE)
    clicked = columns[4].button("Set the task", type="primary", disabled=not tasks, width="stretch")
    if clicked and task:
        with st.spinner("Preparing the database…"):
            room.assign(dataset.name, task, mode or Mode.AGENTIC, patience)
        st.query_params.pop(BOARD_OF, None)
        st.rerun()


def _rules(room: Classroom) -> None:
    rules, state = room.rules(), st.session_state
    state["gold"], state["models"] = rules.gold, bool(rules.model_calls)
    state["cap"] = rules.model_calls or DEFAULT_GUEST_CALLS
    show(
        heading("Guests may")
        + quiet(
            "Always: play as the agent, run SQL, explore, and write and label tasks of their own."
        )
    )
    st.toggle(
        "See gold and hidden knowledge outside a debrief",
        key="gold",
        on_change=_as_host(lambda: room.allow(gold=state["gold"])),
    )
    show(
        quiet(
            "Guests need this to be the user, to watch an agent, to use Debug, and to annotate "
            "a dataset’s tasks."
        )
    )

    @_as_host
    def set_cap() -> None:
        room.allow(model_calls=state["cap"] * state["models"])

    st.toggle("Call your models", key="models", on_change=set_cap)
    st.number_input(
        "Calls for each guest, in all",
        1,
        MAX_GUEST_CALLS,
        key="cap",
        on_change=set_cap,
        disabled=not rules.model_calls,
        width=240,
    )
    show(
        heading("Links") + quiet("They last until you renew them. Those who have joined then stay.")
    )

    @_as_host
    def renew() -> None:
        state[PASS] = room.renew_links().host_key

    with st.container(horizontal=True):
        with st.popover("Show the host link"):
            st.write("Whoever has it can do all that you can. Keep it off the projector.")
            st.code(room.links(_address(room))["host"], None, wrap_lines=True)
        st.button("Renew both links", on_click=renew)


def _guests(room: Classroom, address: str) -> None:
    show(heading("Guests"))
    if not (guests := {each.id: each for each in room.guests()}):
        empty_state("Nobody has joined yet.")
        return
    guest = guests[
        st.selectbox(
            "Guest", guests, format_func=lambda id_: guests[id_].name, label_visibility="collapsed"
        )
    ]
    with st.container(horizontal=True):
        if guest.key:
            with st.popover("Their own link"):
                st.write("Send it to them. It lets them in again, on any browser.")
                st.code(f"{address}/?guest={guest.key}", None, wrap_lines=True)
            st.button("Sign them out", on_click=_as_host(lambda: room.sign_out(guest)))
        else:
            st.button("Make them a new link", on_click=_as_host(lambda: room.readmit(guest)))
        if st.button("Sign everybody out"):
            for each in guests.values():
                room.sign_out(each)
            st.rerun()
    show(
        quiet(
            "Their work stays on the board. Renew the links too, "
            "or they can join again under another name."
        )
    )
