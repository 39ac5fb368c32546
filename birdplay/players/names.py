"""What players are called: `person`, `scripted`, `oracle` and `model:NAME`."""

from birdplay.errors import InputError
from birdplay.session.events import Seat

PERSON = "person"
SCRIPTED = "scripted"
ORACLE = "oracle"
MODEL = "model"


def model_of(name: str) -> str | None:
    """The model that a player's name stands for. It is blank for the seat's usual one."""
    kind, _, model = name.partition(":")
    return model if kind == MODEL else None


def is_automatic(name: str) -> bool:
    """Whether birdplay makes this player's moves."""
    return name in (SCRIPTED, ORACLE) or model_of(name) is not None


def tidy(name: str, seat: Seat, *, person: bool) -> str:
    """The name in its one spelling. `person` says whether a person may take the seat."""
    kind, colon, model = name.partition(":")
    tidied = kind.strip().lower() + colon + model.strip()
    if name.isprintable() and (is_automatic(tidied) or (person and tidied == PERSON)):
        return tidied
    known = f"{'person, ' * person}scripted, oracle or model:NAME"
    raise InputError(f"The {seat} must be {known}, not {name!r}.")


def label(name: str, seat: Seat) -> str:
    """What a page calls the player. Only a model is ever called one."""
    if (model := model_of(name)) is not None:
        return f"Model {seat} ({model})" if model else f"Model {seat}"
    if name in (SCRIPTED, ORACLE):
        return f"Scripted {seat}" if name == SCRIPTED else f"Scripted oracle {seat}"
    return seat.capitalize()
