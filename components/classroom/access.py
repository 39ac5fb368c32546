"""The Access tab: what guests may do, the links, and each guest's way in."""

from collections.abc import Callable

import streamlit as st

from birdplay.settings import DEFAULT_GUEST_CALLS, MAX_GUEST_CALLS, MAX_GUESTS
from birdplay.workspace.classroom.service import Classroom
from components.shell.auth import PASS, check_pass
from components.text import counted, empty_state, heading, note, quiet, show


def access(room: Classroom, address: str) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        _rules(room, address)
    with right:
        _guests(room, address)


def _as_host(action: Callable[[], object]) -> Callable[[], None]:
    """A callback runs before its page, and so before the pass has been checked."""

    def callback() -> None:
        check_pass()
        action()

    return callback


def _rules(room: Classroom, address: str) -> None:
    rules, state = room.rules(), st.session_state
    state["gold"] = rules.gold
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
            "a dataset’s tasks. The gold of an open assignment stays hidden even so."
        )
    )
    _model_calls(room)
    show(
        heading("Links") + quiet("They last until you renew them. Those who have joined then stay.")
    )

    @_as_host
    def renew() -> None:
        state[PASS] = room.renew_links().host_key

    with st.container(horizontal=True):
        with st.popover("Show the host link"):
            st.write("Whoever has it can do all that you can. Keep it off the projector.")
            st.code(room.links(address)["host"], None, wrap_lines=True)
        st.button("Renew both links", on_click=renew)


def _model_calls(room: Classroom) -> None:
    rules, state = room.rules(), st.session_state
    state["models"], state["latecomers"] = bool(rules.model_calls), rules.latecomers
    state["class-cap"] = rules.class_calls
    state["cap"] = rules.model_calls or DEFAULT_GUEST_CALLS
    set_cap = _as_host(lambda: room.allow(model_calls=state["cap"] * state["models"]))
    st.toggle("Call your models", key="models", on_change=set_cap)
    with st.container(horizontal=True):
        st.number_input(
            "Calls for each guest",
            1,
            MAX_GUEST_CALLS,
            key="cap",
            on_change=set_cap,
            disabled=not rules.model_calls,
        )
        st.number_input(
            "For the whole class",
            0,
            key="class-cap",
            on_change=_as_host(lambda: room.allow(class_calls=state["class-cap"])),
            disabled=not rules.model_calls,
        )
        st.number_input(
            "Places for latecomers",
            0,
            MAX_GUESTS,
            key="latecomers",
            on_change=_as_host(lambda: room.allow(latecomers=state["latecomers"])),
            disabled=not rules.model_calls,
            help="Once any guest has called a model, those who join get no calls, so that joining "
            "again earns nothing. This many still get theirs without asking you.",
        )
    if not rules.model_calls:
        return
    guests = room.guests()
    show(quiet(f"The class has made {counted(sum(e.model_calls for e in guests), 'call')} in all."))


def latecomers(room: Classroom) -> None:
    """They cannot go on until the host has seen this."""
    waiting = [each for each in room.guests() if each.key and not each.has_allowance]
    if waiting and room.rules().model_calls:
        names = ", ".join(each.name for each in waiting)
        with st.container(horizontal=True, vertical_alignment="center"):
            show(note(f"These joined after model calls began, and have none: {names}."))
            give = _as_host(lambda: room.give_calls(*waiting))
            st.button("Give them all their calls", on_click=give)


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
            if (box := st.popover("Their own link", key="their-link", on_change="rerun")).open:
                with box:
                    st.write("Send it to them. It lets them in again, on any browser.")
                    st.code(f"{address}/?guest={guest.key}", None, wrap_lines=True)
                    st.write("Or tell them their code, which they type beside their name.")
                    st.code(room.stored.code(guest.id), None)
            if room.rules().model_calls and not guest.has_allowance:
                st.button(
                    "Give them their calls", on_click=_as_host(lambda: room.give_calls(guest))
                )
            st.button("Sign them out", on_click=_as_host(lambda: room.sign_out(guest)))
        else:
            st.button("Make them a new link", on_click=_as_host(lambda: room.readmit(guest)))
        # With a new key, it is shut once they are out.
        present = sum(bool(each.key) for each in guests.values())
        with st.popover("Sign everybody out", key=f"all-out:{present}"):
            st.write("Their codes stop working too, until you let each of them in again.")
            if st.button("Yes, sign them all out"):
                for each in guests.values():
                    room.sign_out(each)
                st.rerun()
    show(
        quiet(
            "Their work stays on the board. Renew the links too, "
            "or they can join again under another name."
        )
    )
