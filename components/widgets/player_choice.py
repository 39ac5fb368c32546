"""Choose who takes a seat, and which model if it is one."""

from collections.abc import Mapping

import streamlit as st

from birdplay.players.player import Player
from birdplay.players.registry import agent_of, choices, player_of, user_of
from birdplay.session.events import Seat
from birdplay.workspace.access.guest import AnyWorkspace


def player_choice(seat: Seat, players: Mapping[str, Player], usual: str) -> str:
    """It begins at the kind of the player named `usual`, if that is on offer."""
    labels, label = [each.label for each in players.values()], player_of(usual, seat).label
    first = labels.index(label) if label in labels else 0
    name = st.selectbox(seat.capitalize(), players, first, lambda name: players[name].label)
    if not players[name].uses_model:
        return name
    model = st.text_input(f"The {seat}’s model", placeholder="That of Set-up").strip()
    return f"{name}:{model}" if model else name


def players_for(workspace: AnyWorkspace, seat: Seat) -> dict[str, Player]:
    """Those that the visitor may put in the seat, by name."""

    def allowed(player: Player) -> bool:
        if seat is Seat.AGENT:
            # An automatic agent is watched from the user's seat.
            secrets, solver = not player.external, agent_of(player.name).solver
        else:
            secrets, solver = user_of(player.name).tells_secrets, None
        return (
            (workspace.sees_gold or not secrets)
            and (workspace.calls_models or not player.uses_model)
            and not (workspace.guest and solver)
        )

    return {name: player for name, player in choices(seat).items() if allowed(player)}
