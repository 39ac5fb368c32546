"""The kinds of player, and the one place where a name such as `search:big` is parsed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import ValidationError

from birdplay.errors import InputError, did_you_mean
from birdplay.players.agents.kind import PERSON, AgentKind
from birdplay.players.agents.model import MODEL
from birdplay.players.agents.oracle import ORACLE
from birdplay.players.agents.outside import OUTSIDE
from birdplay.players.agents.python import PYTHON
from birdplay.players.agents.scripted import SCRIPTED
from birdplay.players.agents.solver import SolverAgent
from birdplay.players.agents.t5 import T5
from birdplay.players.player import Player
from birdplay.players.users import kinds as users
from birdplay.players.users.kinds import UserKind
from birdplay.session.events import Seat
from birdplay.solvers.options import schemas
from birdplay.solvers.registry import SOLVERS
from birdplay.tasks.textfiles import explain

_P = TypeVar("_P", bound=Player)

AGENTS: dict[str, AgentKind] = {each.name: each for each in (PERSON, SCRIPTED, ORACLE, MODEL, T5)}
"""Each of the `SOLVERS` is a kind too. `agent_kinds` gives both."""
USERS: dict[str, UserKind] = {
    each.name: each for each in (users.SCRIPTED, users.PERSON, users.ORACLE, users.MODEL)
}
_BROUGHT = {each.name: each for each in (OUTSIDE, PYTHON)}
"""Users bring these, so no picker offers them and no typed name seats them."""
PROPOSERS: dict[str, AgentKind] = {each.name: each for each in (SCRIPTED, ORACLE, MODEL)}
"""Those who can propose the steps of a search."""


def agent_kinds() -> dict[str, AgentKind]:
    return AGENTS | {name: SolverAgent.of(solver) for name, solver in SOLVERS.items()}


def choices(seat: Seat) -> dict[str, Player]:
    """What a picker offers for the seat, by name."""
    table: Mapping[str, Player] = agent_kinds() if seat is Seat.AGENT else USERS
    return {player.name: player for kind in table.values() for player in kind.choices()}


def automatic(table: Mapping[str, _P]) -> dict[str, _P]:
    """The kinds whose moves birdplay makes."""
    return {name: kind for name, kind in table.items() if not kind.external}


def listed(table: Mapping[str, Player]) -> str:
    *others, last = (kind.usage for kind in table.values())
    return f"{', '.join(others)} or {last}"


def parse(name: str, table: Mapping[str, _P], noun: str, hint: str = "") -> _P:
    """The player whose name was typed. Or an error, with the nearest name or else the `hint`."""
    kind, _, argument = name.partition(":")
    kind = kind.strip().lower()
    if name.isprintable() and (player := find(f"{kind}:{argument.strip()}", table)):
        return player
    nearest = "" if kind in table else did_you_mean(kind, table) or hint
    raise InputError(f"The {noun} must be {listed(table)}, not {name!r}.{nearest}")


def agent_of(name: str) -> AgentKind:
    """The agent of a stored name. An unknown one counts as external, so its records still open."""
    return find(name, agent_kinds() | _BROUGHT) or _unknown(name, PERSON)


def user_of(name: str) -> UserKind:
    return find(name, USERS) or _unknown(name, users.PERSON)


def player_of(name: str, seat: Seat) -> Player:
    return agent_of(name) if seat is Seat.AGENT else user_of(name)


def proposer_label(name: str) -> str:
    """What a page calls whatever proposes a search's steps."""
    agent = agent_of(name)
    return agent.title.replace(" agent", "", 1) + ("" if agent.uses_model else ", no model")


def all_options() -> dict[str, dict[str, Any]]:
    """The JSON Schema of every option that any kind of agent has."""
    models = (k.options_in(single=s) for k in agent_kinds().values() for s in (True, False))
    return {name: schema for model in models for name, schema in schemas(model).items()}


def checked_options(agent: AgentKind, given: Mapping[str, Any], *, single: bool) -> dict[str, Any]:
    """All of the agent's options, as they are stored. None leaves one at its default."""
    model, known = agent.options_in(single=single), all_options()
    own = schemas(model)
    for name, value in given.items():
        if name not in known:
            raise InputError(f"There is no option {name}.{did_you_mean(name, known)}")
        if name not in own and value is not None and value is not False:
            where = "a single turn" if single else "a session"
            has = f"It has {', '.join(own)}." if own else "It has none."
            raise InputError(f"In {where}, the agent {agent.name} has no option {name}. {has}")
    try:
        options = model(**{name: given[name] for name in own if given.get(name) is not None})
    except ValidationError as error:
        raise InputError(f"The agent cannot be set so. {explain(error)}") from None
    return options.model_dump(mode="json")


def find(name: str, table: Mapping[str, _P]) -> _P | None:
    """The player of a name that is spelt as it is stored, or None if the table has none."""
    kind, _, argument = name.partition(":")
    found = table.get(kind)
    return found.given(argument) if found and argument else found


def _unknown(name: str, person: _P) -> _P:
    return replace(person, name=name, title=f"{person.title} ({name})" if name else person.title)
