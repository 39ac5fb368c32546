"""Choose who takes a seat, and which model if it is one."""

from collections.abc import Mapping

import streamlit as st

from birdplay.players.agents.kind import AgentKind
from birdplay.players.player import Player
from birdplay.players.registry import choices, player_of
from birdplay.session.events import Seat
from birdplay.workspace.access.guest import AnyWorkspace, GuestWorkspace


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
    """Those that the person at the browser may put in the seat, by name."""
    offered = choices(seat) | (trained_agents(workspace) if seat is Seat.AGENT else {})
    return {name: player for name, player in offered.items() if workspace.may_seat(player)}


def trained_agents(workspace: AnyWorkspace) -> dict[str, AgentKind]:
    """The fine-tuned models of the home, by name. They are not for guests."""
    return {} if isinstance(workspace, GuestWorkspace) else workspace.training.agents()
