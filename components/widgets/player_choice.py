"""Choose who takes a seat, and which model if it is one."""

from collections.abc import Iterable, Sequence

import streamlit as st

from birdplay.players import names
from birdplay.session.events import Seat
from birdplay.workspace.workspace import Workspace
from components.shell.page import PLAYERS


def player_choice(seat: Seat, kinds: Sequence[str], usual: str) -> str:
    kind = st.selectbox(
        seat.capitalize(), kinds, kinds.index(usual) if usual in kinds else 0, PLAYERS.__getitem__
    )
    if names.model_of(kind) is None:
        return kind
    model = st.text_input(f"The {seat}’s model", placeholder="That of Set-up").strip()
    return f"{kind}:{model}" if model else kind


def players_for(workspace: Workspace, seat: Seat, kinds: Iterable[str]) -> list[str]:
    """Those that the visitor may put in the seat."""

    def allowed(kind: str) -> bool:
        as_user = (
            names.is_automatic(kind) if seat is Seat.AGENT else kind in (names.PERSON, names.ORACLE)
        )
        return (
            (workspace.sees_gold or not as_user)
            and (workspace.calls_models or names.model_of(kind) is None)
            and not (workspace.guest and names.searches(kind))
        )

    return list(filter(allowed, kinds))
