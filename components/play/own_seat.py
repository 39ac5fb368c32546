"""Remember which seat each of two people took, so that they are led back to their own."""

import streamlit as st

from birdplay.session.events import Seat
from birdplay.workspace.access.allowed import AnySession
from birdplay.workspace.play.seating import is_for_two
from components.shell import cookies
from components.shell.auth import guest_workspace


def own_seat(session: AnySession) -> Seat | None:
    """A guest's is in the store. Anybody else's is known to their tab, or else to their browser."""
    if guest := guest_workspace():
        return guest.seat_in(session.id)
    held = [seat for seat in Seat if cookies.sent(f"seat-{session.id}-{seat}")]
    taken: Seat | None = st.session_state.get(f"seat:{session.id}")
    return taken or (held[0] if len(held) == 1 else None)


def remember_seat(session: AnySession, seat: Seat) -> None:
    if is_for_two(session.seats) and not guest_workspace():
        st.session_state[f"seat:{session.id}"] = seat
        cookies.remember(f"seat-{session.id}-{seat}", "1", days=30)


def session_link(session: AnySession) -> dict[str, str]:
    """The query that leads back to the visitor's own seat, or to the choice of one."""
    query, key = {"session": session.id}, session.key(Seat.USER)
    if not key:
        return query
    seat = own_seat(session) if is_for_two(session.seats) else Seat.USER
    if seat is Seat.USER:
        return query | {"user": key}
    return query if seat or session.view().state.finished else query | {"invite": key}
