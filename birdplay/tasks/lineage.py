"""What a mutated dataset, and each of its tasks, say of where they come from."""

from contextlib import suppress
from enum import StrEnum

from pydantic import BaseModel, ConfigDict, ValidationError

from birdplay.tasks.task import Task

ORIGIN_FIELD = "morph"
TEMPLATE, RULES = "template", "rules"
"""Who wrote a text or a name, where no model did."""


class Variant(StrEnum):
    """The two buckets of an expansion, and the four variants of a renaming, by SQLMorph's names."""

    KEPT = "kept"
    DISCARDED = "discarded"
    BOTH = "new_nl_new_sql"
    SCHEMA = "original_nl_new_sql"
    QUESTION = "new_nl_original_sql"
    ORIGINAL = "original_nl_original_sql"

    @property
    def label(self) -> str:
        return {
            Variant.KEPT: "Kept expansions",
            Variant.DISCARDED: "Expansions that repeat a shape",
            Variant.BOTH: "Schema and question abbreviated",
            Variant.SCHEMA: "Schema abbreviated",
            Variant.QUESTION: "Question abbreviated",
            Variant.ORIGINAL: "Nothing abbreviated",
        }[self]

    def dataset(self, name: str) -> str:
        """What it is called, in the mutation of that `name`."""
        return name if self in (Variant.KEPT, Variant.BOTH) else f"{name}-{self.name.lower()}"


EXPANSIONS = (Variant.KEPT, Variant.DISCARDED)
RENAMINGS = (Variant.BOTH, Variant.SCHEMA, Variant.QUESTION, Variant.ORIGINAL)


class Lineage(BaseModel):
    """It is stored, so a field may be added but never changed."""

    model_config = ConfigDict(frozen=True)

    source: str
    mutation: str
    variant: Variant


class Root(BaseModel):
    """The task that a variant goes back to, through any number of mutations."""

    key: str
    terms: list[str]
    """The terms of its ambiguities, in their order."""


def root_of(task: Task) -> Root:
    """A task is its own root if no mutation made it, or if its ambiguities have since changed."""
    with suppress(ValidationError, KeyError, TypeError):
        root = Root.model_validate(getattr(task, ORIGIN_FIELD, {})["root"])
        if len(root.terms) == len(task.ambiguities):
            return root
    return Root(key=task.key, terms=[each.term for each in task.ambiguities])


def origin(source: str, task: Task, variant: Variant) -> dict[str, object]:
    """What a variant of this task holds in its `ORIGIN_FIELD`."""
    return {
        "source": source,
        "task": task.instance_id,
        "variant": variant.value,
        "root": root_of(task).model_dump(),
    }


def question_by(task: Task) -> str:
    """`template`, `rules` or a model, if a mutation reworded the task."""
    held = getattr(task, ORIGIN_FIELD, None)
    return str(held.get("question_by") or "") if isinstance(held, dict) else ""


def wording_label(by: str) -> str:
    """What to tell whoever reads such a request."""
    known = {"": "", TEMPLATE: "Template question", RULES: "Abbreviated by rules"}
    return known.get(by, f"Reworded by {by}")
