"""Alpha-SQL's seven actions, and the order in which they may be taken."""

from collections.abc import Sequence
from enum import StrEnum


class Action(StrEnum):
    ROOT = "root"
    REPHRASE = "rephrase"
    SCHEMA = "schema_selection"
    VALUES = "values"
    FUNCTIONS = "functions"
    GENERATION = "generation"
    REVISION = "revision"
    END = "end"
    HINT = "hint"
    """A person's. It is none of the seven, and takes no place in their order."""

    @property
    def label(self) -> str:
        special = {Action.SCHEMA: "Schema", Action.GENERATION: "Write", Action.REVISION: "Revise"}
        return special.get(self, self.capitalize())

    @property
    def purpose(self) -> str:
        return _PURPOSES[self]

    @property
    def writes_sql(self) -> bool:
        return self in (Action.GENERATION, Action.REVISION)


_PURPOSES = {
    Action.ROOT: "The question, the hints and the whole schema.",
    Action.REPHRASE: "The question as numbered conditions. It replaces the question below here.",
    Action.SCHEMA: "The tables and columns that matter. Nodes below see only these.",
    Action.VALUES: "Which values to filter on. It is a hint to the nodes below.",
    Action.FUNCTIONS: "Which SQL functions are needed. It is a hint to the nodes below.",
    Action.GENERATION: "Of several sampled queries, one with the commonest result.",
    Action.REVISION: "The query above, checked against what the database made of it.",
    Action.END: "The end of a path. It casts one vote for its query’s result.",
    Action.HINT: "A person’s hint to the nodes below.",
}
_PREPARING = (Action.SCHEMA, Action.VALUES, Action.FUNCTIONS, Action.GENERATION)
_NEXT = {
    Action.ROOT: (Action.REPHRASE, *_PREPARING),
    **dict.fromkeys((Action.REPHRASE, Action.SCHEMA, Action.VALUES, Action.FUNCTIONS), _PREPARING),
    Action.GENERATION: (Action.REVISION, Action.END),
    Action.REVISION: (Action.END,),
    Action.END: (),
}


def legal_after(path: Sequence[Action]) -> list[Action]:
    """`path` begins at the root."""
    last = next(action for action in reversed(path) if action is not Action.HINT)
    # To end straight after a hint would give the SQL above it a second vote.
    barred = {*path, Action.END} if path[-1] is Action.HINT else set(path)
    return [action for action in _NEXT[last] if action not in barred]
