"""A BIRD-Interact task, with the field names of the official files. Unknown fields are kept."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    field_validator,
    model_validator,
)

from birdplay.tasks.checks import Check, checks_in

_DIFFICULTIES = {
    "simple": 0,
    "easy": 0,
    "moderate": 1,
    "medium": 1,
    "challenging": 2,
    "hard": 2,
    "extra": 3,
}
_PLAIN_KINDS = {
    "null": "missing values",
    "sort": "the order of the rows",
    "decimal": "rounding",
    "distinct": "duplicates",
    "join": "unmatched rows",
    "rank": "ties",
    "divide_zero": "division by zero",
}


def _as_list(value: Any) -> Any:
    """The files give one item bare and several in a list; a blank one stands for none."""
    items = value if isinstance(value, list | tuple) else [value]
    return [item for item in items if not isinstance(item, str) or item.strip()]


Texts = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Ids = Annotated[tuple[int, ...], BeforeValidator(_as_list)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class FileRecord(BaseModel):
    """A record of a dataset's file, where null means the same as leaving the field out."""

    model_config = ConfigDict(extra="allow", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy_known_fields(cls, record: Any) -> Any:
        if not isinstance(record, dict):
            return record
        tidy = {}
        for name, value in record.items():
            known = name.strip().lower()
            if known not in cls.model_fields:
                tidy[name] = value
            elif value is not None:
                tidy[known] = value
        return tidy


class Reading(FileRecord):
    """Another thing that a term could mean."""

    meaning: str
    sql_snippet: str


class Ambiguity(FileRecord):
    term: str = ""
    sql_snippet: str = ""
    is_mask: bool = False
    type: str = ""
    deleted_knowledge: Ids = ()
    clarification: str = ""
    readings: tuple[Reading, ...] = ()

    @property
    def kind(self) -> str:
        """The type without its suffix, such as `schema_linking`."""
        return self.type.strip().lower().removesuffix("_ambiguity")

    @property
    def heading(self) -> tuple[str, str]:
        """Its term and its kind, for people. The term "null" of the kind `null` is put in words."""
        if self.term.strip().lower() in ("", self.kind) and self.kind in _PLAIN_KINDS:
            return _PLAIN_KINDS[self.kind], ""
        return self.term, self.kind


class QueryAmbiguities(FileRecord):
    critical_ambiguity: tuple[Ambiguity, ...] = ()
    non_critical_ambiguity: tuple[Ambiguity, ...] = ()


class WrittenAnswer(FileRecord):
    """What the scripted user says, word for word, to a question like one of these."""

    questions: Texts = ()
    answer: str = ""
    term: str = ""
    """The labelled ambiguity that it settles, if any."""


class Conditions(FileRecord):
    decimal: int = -1
    distinct: bool = False
    order: bool = False


class _Goal(FileRecord):
    """The fields that a task and its follow-up share."""

    query: str = ""
    sol_sql: Texts = ()
    test_cases: Texts = ()
    external_knowledge: Annotated[tuple[int | str, ...], BeforeValidator(_as_list)] = ()
    category: str = ""
    conditions: Conditions = Conditions()
    written_answers: tuple[WrittenAnswer, ...] = ()


class FollowUp(_Goal):
    type: str = ""


@dataclass(frozen=True)
class Phase:
    """What one phase asks for, and how it is judged."""

    request: str
    gold: tuple[str, ...]
    conditions: Conditions
    knowledge_ids: tuple[int, ...]
    tests: tuple[str, ...]
    """The test cases that judge the phase; with none, results are compared."""

    @property
    def checks(self) -> tuple[Check, ...]:
        """Its test cases as data, if they all stand for check queries."""
        return checks_in(self.tests)

    @property
    def code(self) -> tuple[str, ...]:
        """Its test cases, if they must be run as Python and so need trust."""
        return () if self.checks else self.tests

    written_answers: tuple[WrittenAnswer, ...] = ()


class Task(_Goal):
    instance_id: Name
    selected_database: Name
    amb_user_query: str = ""
    user_query_ambiguity: QueryAmbiguities = QueryAmbiguities()
    knowledge_ambiguity: tuple[Ambiguity, ...] = ()
    preprocess_sql: Texts = ()
    clean_up_sqls: Texts = ()
    follow_up: FollowUp | None = None
    difficulty_tier: str = ""
    scoring: str = ""
    """A rule's name in any letter case, or blank for the database's default."""

    @model_validator(mode="before")
    @classmethod
    def _other_spelling(cls, record: Any) -> Any:
        if isinstance(record, dict) and record.get("clean_up_sql"):
            return {
                **record,
                "clean_up_sqls": record.get("clean_up_sqls") or record["clean_up_sql"],
            }
        return record

    @field_validator("follow_up", "user_query_ambiguity", mode="before")
    @classmethod
    def _blank_is_empty(cls, value: Any) -> Any:
        return {} if value in ("", []) else value

    @model_validator(mode="after")
    def _has_a_request(self) -> Self:
        if not self.request.strip():
            raise ValueError("the task has neither amb_user_query nor query")
        return self

    @property
    def key(self) -> str:
        """`database/id`, because an id alone may repeat across databases."""
        return f"{self.selected_database}/{self.instance_id}"

    @property
    def request(self) -> str:
        """What the agent is first told."""
        return self.amb_user_query or self.query

    @property
    def has_evidence(self) -> bool:
        """Whether it is a plain question in BIRD-SQL's format, whose evidence may still be blank.

        One that was made interactive has none, for that would give its ambiguities away.
        """
        return hasattr(self, "evidence") and not self.amb_user_query

    @property
    def is_management(self) -> bool:
        return _is_management(self.category)

    @property
    def ambiguities(self) -> tuple[Ambiguity, ...]:
        return self.costly_ambiguities + self.user_query_ambiguity.non_critical_ambiguity

    @property
    def costly_ambiguities(self) -> tuple[Ambiguity, ...]:
        """The critical and knowledge ambiguities, whose number sets the budget."""
        return self.user_query_ambiguity.critical_ambiguity + self.knowledge_ambiguity

    @property
    def deleted_knowledge(self) -> frozenset[int]:
        return frozenset(id_ for each in self.ambiguities for id_ in each.deleted_knowledge)

    @property
    def phase_count(self) -> int:
        return 2 if self.follow_up and self.follow_up.query.strip() else 1

    def phase(self, number: int) -> Phase:
        goal = self.follow_up if number == 2 and self.follow_up else self
        return Phase(
            request=self.request if goal is self else goal.query,
            gold=goal.sol_sql,
            conditions=goal.conditions,
            knowledge_ids=tuple(int(k) for k in goal.external_knowledge if str(k).isdecimal()),
            tests=goal.test_cases if _is_management(goal.category or self.category) else (),
            written_answers=goal.written_answers,
        )


def easiest_first(name: str) -> tuple[int, str]:
    """A key that sorts difficulties from easy to hard, and then any other names by the alphabet."""
    return _DIFFICULTIES.get(name.lower(), len(_DIFFICULTIES)), name


def _is_management(category: str) -> bool:
    return category.strip().lower() == "management"
