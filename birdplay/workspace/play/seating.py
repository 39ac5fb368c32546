"""Check who is to play, and on what terms, before anything is stored."""

from dataclasses import dataclass

from birdplay.errors import InputError
from birdplay.llm.endpoint import Role
from birdplay.llm.models import Models
from birdplay.players import names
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
    rollouts: int | None = None

    @classmethod
    def of(
        cls, seats: Seats, mode: str, patience: int, seed: int = 0, max_questions: int | None = None
    ) -> "Terms":
        if mode not in SESSION_MODES:
            raise InputError(f"The mode must be a or c, not {mode}.")
        if not 0 <= patience <= MAX_PATIENCE:
            raise InputError(f"Patience must be from 0 to {MAX_PATIENCE}, not {patience}.")
        if max_questions is not None and max_questions < 0:
            raise InputError(f"The most questions must be 0 or more, not {max_questions}.")
        return cls(seats, Mode(mode), patience, seed, max_questions)


def seated(name: str, seat: Seat, models: Models, *, person: bool = True) -> str:
    """The player's full name. A model is named, so that the session says which one played."""
    name = names.tidy(name, seat, person=person)
    if (model := names.model_of(name)) is None:
        return name
    full = f"{names.MODEL}:{models.client(Role(seat), model).endpoint.model}"
    return names.searching(full) if names.searches(name) else full


def is_for_two(seats: Seats) -> bool:
    return not any(names.is_automatic(seats.of(seat)) for seat in Seat)


def both_seated(agent: str, user: str, models: Models) -> Seats:
    return Seats(agent=seated(agent, Seat.AGENT, models), user=seated(user, Seat.USER, models))
