"""Choose who takes a seat, and which model if it is one."""

from collections.abc import Sequence

import streamlit as st

from birdplay.players import names
from birdplay.session.events import Seat
from components.shell.page import PLAYERS


def player_choice(seat: Seat, kinds: Sequence[str], usual: str) -> str:
    kind = st.selectbox(
        seat.capitalize(), kinds, kinds.index(usual) if usual in kinds else 0, PLAYERS.__getitem__
    )
    if names.model_of(kind) is None:
        return kind
    model = st.text_input(f"The {seat}’s model", placeholder="That of Set-up").strip()
    return f"{kind}:{model}" if model else kind
