"""What a tree is made of. It is stored and exported, so a field may be added but never changed."""

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from birdplay.errors import InputError, did_you_mean
from birdplay.settings import (
    DEFAULT_CALLS_AT_ONCE,
    DEFAULT_ROLLOUTS,
    DEFAULT_SEARCH_CALLS,
    MAX_ROLLOUTS,
    MAX_SAMPLES,
    MAX_SEARCH_CALLS,
    MAX_WORKERS,
)
from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.stages.records import Record
from birdplay.tasks.textfiles import explain


class SearchSettings(Record):
    rollouts: int = Field(default=DEFAULT_ROLLOUTS, ge=1, le=MAX_ROLLOUTS)
    seed: int = 0
    max_calls: int = Field(default=DEFAULT_SEARCH_CALLS, ge=1, le=MAX_SEARCH_CALLS)
    """Each time that the search is started or continued."""
    samples: int = Field(default=3, ge=1, le=MAX_SAMPLES)
    """For each action that prepares."""
    votes: int = Field(default=5, ge=1, le=MAX_SAMPLES)
    """For each action that writes SQL."""
    at_once: int = Field(default=DEFAULT_CALLS_AT_ONCE, ge=1, le=MAX_WORKERS)
    """The most calls under way, and the most replies asked for in one. It changes no tree."""


def search_settings(**given: int | None) -> SearchSettings:
    """A setting that is None keeps its default."""
    if strange := given.keys() - SearchSettings.model_fields.keys():
        nearest = did_you_mean(min(strange), SearchSettings.model_fields)
        raise InputError(f"A search has no setting {min(strange)}.{nearest}")
    try:
        return SearchSettings(**{name: each for name, each in given.items() if each is not None})
    except ValidationError as error:
        raise InputError(f"The search cannot be set so. {explain(error)}") from None


class Sample(Record):
    text: str
    trial: int | None = None
    problem: str = ""
    """Why it could not be read."""


class Call(Record):
    """One prompt, and the replies to it."""

    node: int
    action: Action
    """What it was to add below the node. `root` stands for the listing of keywords."""
    prompt: tuple[int, ...]
    """Places in the tree's `passages`."""
    samples: tuple[Sample, ...]


class Node(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    id: int = 0
    parent: int | None = None
    action: Action
    born: int = 0
    """The rollout that added it, counting from 1. If a person added it, the next rollout."""
    expanded: int | None = None
    """The rollout that gave it its children."""
    text: str = ""
    """The rephrased question, the note or the hint."""
    columns: dict[str, tuple[str, ...]] = {}
    """The schema that was selected, by table."""
    trial: int | None = None
    reward: float = Field(default=0, ge=0, le=1)
    by_person: bool = False
    pruned: bool = False
    followed: tuple[str, ...] = ()
    """What a script made of the hint, in its own words."""
    not_understood: tuple[str, ...] = ()
    """The parts of the hint that it could make nothing of."""

    @property
    def name(self) -> str:
        if self.by_person and self.action.writes_sql:
            return f"Own SQL {self.id}"
        return "Root" if self.parent is None else f"{self.action.label} {self.id}"


class Pruning(Record):
    node: int
    pruned: bool
    """False if it was restored."""
    after: int
    """How many rollouts had been made."""


class Rollout(Record):
    leaf: int
    """Where it ended. The nodes from the root to there were updated."""
    reward: float = Field(ge=0, le=1)
