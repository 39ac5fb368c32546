"""One annotator's version of a task, read from and written over the official record."""

from enum import StrEnum
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from birdplay.annotation.label import Group, Label
from birdplay.errors import InputError
from birdplay.tasks import fields
from birdplay.tasks.readings import one_text, several_texts
from birdplay.tasks.task import FollowUp, Task
from birdplay.tasks.textfiles import Record

_OF_A_PHASE = {
    "gold": ("sol_sql",),
    "order": ("conditions", "order"),
    "distinct": ("conditions", "distinct"),
    "decimal": ("conditions", "decimal"),
    "knowledge": ("external_knowledge",),
}
_PATHS = {
    "clear": ("query",),
    "vague": ("amb_user_query",),
    **_OF_A_PHASE,
    "scoring": ("scoring",),
    "next_request": ("follow_up", "query"),
    "next_type": ("follow_up", "type"),
    **{f"next_{name}": ("follow_up", *path) for name, path in _OF_A_PHASE.items()},
}
_TITLES = {
    "gold": "gold SQL",
    "order": "order condition",
    "distinct": "distinct condition",
    "decimal": "decimal places",
    "knowledge": "knowledge needed",
}
TITLES = {
    "clear": "the clear request",
    "vague": "the ambiguous request",
    **{name: f"the {title}" for name, title in _TITLES.items()},
    "scoring": "the scoring rule",
    "next_request": "the follow-up",
    "next_type": "the follow-up’s type",
    **{f"next_{name}": f"the follow-up’s {title}" for name, title in _TITLES.items()},
}
"""The fields that are written to the task's record, in plain words."""
_UNWRITTEN = "(No request yet.)"
_BLANK_PHASE: Record = {
    "query": "",
    "sol_sql": [],
    "external_knowledge": [],
    "test_cases": [],
    "category": "Query",
    "conditions": {"decimal": -1, "distinct": False, "order": False},
}


class Status(StrEnum):
    TO_DO = "to do"
    DRAFT = "draft"
    DONE = "done"
    SKIPPED = "skipped"


class Draft(BaseModel):
    """It is stored, so a field may be added but never changed. `next_` is the follow-up's."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    clear: str = ""
    vague: str = ""
    gold: str = ""
    order: bool = False
    distinct: bool = False
    decimal: int = -1
    knowledge: tuple[int | str, ...] = ()
    scoring: str = ""
    next_request: str = ""
    next_type: str = ""
    next_gold: str = ""
    next_order: bool = False
    next_distinct: bool = False
    next_decimal: int = -1
    next_knowledge: tuple[int | str, ...] = ()
    labels: tuple[Label, ...] = ()
    status: Status = Status.TO_DO
    offered: tuple[Label, ...] = ()
    """What a model has suggested. None of it counts."""
    dismissed: tuple[str, ...] = ()
    """The ids of the suggestions that were taken or turned down."""
    dispute_reason: str = ""
    dispute_sql: str = ""
    dispute_phase: Literal[1, 2] = 1

    @classmethod
    def of(cls, record: Record) -> Self:
        task = task_of(record)
        follow_up = task.follow_up or FollowUp()
        vague = "" if task.amb_user_query == _UNWRITTEN else task.amb_user_query
        found: dict[str, Any] = {"clear": task.query, "vague": vague}
        for prefix, goal in (("", task), ("next_", follow_up)):
            own = goal.conditions.model_dump(include={"order", "distinct", "decimal"})
            own |= {"gold": one_text(goal.sol_sql), "knowledge": goal.external_knowledge}
            found |= {prefix + name: value for name, value in own.items()}
        request = found["vague"] or found["clear"]
        listed = [(each, group) for group in Group for each in fields.get(record, group.path) or ()]
        labels = (
            Label.of(*each, request, found["gold"], str(number))
            for number, each in enumerate(listed, 1)
        )
        return cls(
            **found,
            scoring=task.scoring,
            next_request=follow_up.query,
            next_type=follow_up.type,
            labels=tuple(labels),
        )

    @property
    def request(self) -> str:
        return self.vague or self.clear

    def label(self, id_: str) -> Label:
        for each in self.labels:
            if each.id == id_:
                return each
        raise InputError("That ambiguity is no longer there.")

    def but(self, **changes: Any) -> Self:
        """Its labels follow their words and snippets."""
        changed = self.model_copy(update=changes)
        placed = {
            name: tuple(each.placed(changed.request, changed.gold) for each in labels)
            for name, labels in (("labels", changed.labels), ("offered", changed.offered))
        }
        return changed.model_copy(update=placed)

    def layer_over(self, base: "Draft") -> Record:
        """What is stored. A text that was left alone follows the dataset, if that is replaced."""
        same = {name for name in _PATHS if getattr(self, name) == getattr(base, name)}
        return self.model_dump(mode="json", exclude=same)

    def under(self, layer: Record) -> "Draft":
        return Draft.model_validate(self.model_dump() | layer).but() if layer else self

    def as_record(self, source: Record) -> Record:
        """The source, with only what differs from it written anew."""
        record, was = dict(source), Draft.of(source)
        if self.next_request.strip() and not was.next_request.strip():
            _fill(record, {"follow_up": {**_BLANK_PHASE, "type": ""}})
        for name, path in _PATHS.items():
            if (value := getattr(self, name)) != getattr(was, name):
                value = several_texts(value) if name.endswith("gold") else value
                fields.put(record, path, list(value) if isinstance(value, tuple) else value)
        key = fields.key_of(record, "follow_up")
        if not self.next_request.strip() and record.get(key) != source.get(key):
            del record[key]
        if was.scoring and not self.scoring:
            del record[fields.key_of(record, "scoring")]
            _fill(record, blank_record("", ""))
        lists = {
            group: [e.as_record(self.request, self.gold) for e in self.labels if e.group is group]
            for group in Group
        }
        if any(each != (fields.get(source, group.path) or []) for group, each in lists.items()):
            for group, each in lists.items():
                fields.put(record, group.path, each)
        return record

    @property
    def unfinished(self) -> str | None:
        """Why it cannot be exported, if it cannot."""
        if not self.request.strip():
            return "It has no request yet."
        if any(not each.term.strip() for each in self.labels if not each.record):
            return "An ambiguity has no term."
        return None


def blank_record(database: str, instance_id: str) -> Record:
    """With every field that the official harness reads."""
    return {
        "instance_id": instance_id,
        "selected_database": database,
        "amb_user_query": "",
        **_BLANK_PHASE,
        "preprocess_sql": [],
        "clean_up_sqls": [],
        "user_query_ambiguity": {Group.CRITICAL.value: [], Group.HARMLESS.value: []},
        Group.KNOWLEDGE.value: [],
    }


def task_of(record: Record) -> Task:
    """A task must have a request, so one that is still unwritten gets a stand-in."""
    vague, clear = (str(fields.get(record, _PATHS[name]) or "") for name in ("vague", "clear"))
    if not (vague or clear).strip():
        fields.put(record := dict(record), _PATHS["vague"], _UNWRITTEN)
    return Task.model_validate(record)


def _fill(record: Record, blank: Record, above: tuple[str, ...] = ()) -> None:
    """Add the fields that it lacks."""
    for name, value in blank.items():
        if isinstance(value, dict):
            _fill(record, value, (*above, name))
        elif fields.get(record, (*above, name)) is None:
            fields.put(record, (*above, name), value)
