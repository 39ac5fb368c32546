"""Check who is to play, and on what terms, before anything is stored."""

from dataclasses import dataclass

from birdplay.errors import InputError, did_you_mean
from birdplay.llm.endpoint import Role
from birdplay.llm.models import Models
from birdplay.players.player import Player
from birdplay.players.registry import PROPOSERS, USERS, agent_kinds, agent_of, parse, user_of
from birdplay.session.actions import SESSION_MODES, Mode
from birdplay.session.events import Seat, Seats
from birdplay.settings import MAX_PATIENCE


@dataclass(frozen=True)
class Terms:
    seats: Seats
    mode: Mode
    patience: int
    seed: int = 0
    max_questions: int | None = None

    @classmethod
    def of(
        cls, seats: Seats, mode: str, patience: int, seed: int = 0, max_questions: int | None = None
    ) -> "Terms":
        if mode not in SESSION_MODES:
            raise InputError(f"The mode must be a or c, not {mode}.")
        if patience not in range(MAX_PATIENCE + 1):
            raise InputError(f"Patience must be from 0 to {MAX_PATIENCE}, not {patience!r}.")
        if max_questions is not None and max_questions < 0:
            raise InputError(f"The most questions must be 0 or more, not {max_questions}.")
        return cls(seats, Mode(mode), patience, seed, max_questions)


def seated(player: Player, models: Models) -> str:
    """The player's full name. A model is named, so that the session says which one played."""
    if not player.uses_model:
        return player.checked(models).name
    try:
        model = models.client(Role(player.seat), player.model).endpoint.model
    except InputError as error:  # Any word can name a model, so `search:scriptd` gets this far.
        error.args = (f"{error}{did_you_mean(player.model, PROPOSERS)}",)
        raise
    return player.name if player.model else player.with_model(model).name


def is_for_two(seats: Seats) -> bool:
    return agent_of(seats.agent).external and user_of(seats.user).external


def both_seated(agent: str, user: str, models: Models) -> Seats:
    return Seats(
        agent=seated(parse(agent, agent_kinds(), Seat.AGENT), models),
        user=seated(parse(user, USERS, Seat.USER), models),
    )
