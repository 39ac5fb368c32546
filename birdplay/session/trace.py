"""A reference to the stored record of how a solver arrived at some SQL."""

from typing import Annotated, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field


class Trace(BaseModel):
    """It is stored with sessions and runs, so a field or a kind may be added but never changed."""

    model_config = ConfigDict(frozen=True)

    kind: Literal["tree", "pipeline"] = "tree"
    """The form of that record, which decides where it is kept and how it is drawn."""
    id: str


def _of_tree_id(given: object) -> object:
    return (Trace(id=given) if given else None) if isinstance(given, str) else given


StoredTrace = Annotated[
    Trace | None,
    BeforeValidator(_of_tree_id),
    Field(validation_alias=AliasChoices("trace", "tree")),
]
"""Older records hold a tree's id, or a blank, under `tree`."""
