"""What players are called: `person`, `scripted`, `oracle`, `model:NAME` and `search:NAME`."""

from birdplay.errors import InputError
from birdplay.session.events import Seat

PERSON = "person"
SCRIPTED = "scripted"
ORACLE = "oracle"
MODEL = "model"
SEARCH = "search"


def searches(name: str) -> bool:
    """Whether the agent writes its queries by Alpha-SQL's search."""
    return name.partition(":")[0] == SEARCH


def searching(name: str) -> str:
    """The name of the agent who plays as `name` does, but by search."""
    model = model_of(name)
    return f"{SEARCH}:{name if model in (None, SCRIPTED, ORACLE) else model}"


def without_search(name: str) -> str:
    """Who makes the player's choices: `search:big` is `model:big`, and so on."""
    if not searches(name):
        return name
    inner = name.partition(":")[2]
    return inner if inner in (SCRIPTED, ORACLE) else f"{MODEL}:{inner.removeprefix(f'{MODEL}:')}"


def model_of(name: str) -> str | None:
    """The model that a player's name stands for. It is blank for the seat's usual one."""
    kind, _, model = without_search(name).partition(":")
    return model if kind == MODEL else None


def is_automatic(name: str) -> bool:
    """Whether birdplay makes this player's moves."""
    return without_search(name) in (SCRIPTED, ORACLE) or model_of(name) is not None


def tidy(name: str, seat: Seat, *, person: bool) -> str:
    """The name in its one spelling. `person` says whether a person may take the seat."""
    kind, colon, model = name.partition(":")
    tidied = kind.strip().lower() + colon + model.strip()
    if searches(tidied) and model.strip().lower() in (SCRIPTED, ORACLE):
        tidied = tidied.lower()
    automatic = is_automatic(tidied) and (seat is Seat.AGENT or not searches(tidied))
    if name.isprintable() and (automatic or (person and tidied == PERSON)):
        return tidied
    models = ", model:NAME or search:NAME" if seat is Seat.AGENT else " or model:NAME"
    known = f"{'person, ' * person}scripted, oracle{models}"
    raise InputError(f"The {seat} must be {known}, not {name!r}.")


def label(name: str, seat: Seat) -> str:
    """What a page calls the player. Only a model is ever called one."""
    if searches(name):
        return f"{label(without_search(name), seat)} with search"
    if (model := model_of(name)) is not None:
        return f"Model {seat} ({model})" if model else f"Model {seat}"
    if name in (SCRIPTED, ORACLE):
        return f"Scripted {seat}" if name == SCRIPTED else f"Scripted oracle {seat}"
    return seat.capitalize()


def proposer_label(name: str) -> str:
    """What a page calls whatever proposes a search's steps."""
    if model := model_of(name):
        return f"Model ({model})"
    return "Scripted oracle, no model" if name == ORACLE else "Scripted, no model"
