"""What an agent can do, and what each tool costs in a-Interact."""

from enum import StrEnum
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from birdplay.errors import FileError, InputError
from birdplay.tasks.textfiles import explain, read_records, validate


class Mode(StrEnum):
    AGENTIC = "a"
    CONVERSATIONAL = "c"
    SINGLE = "single"
    """One submission to the clear query, with no session."""

    @property
    def label(self) -> str:
        return "Single turn" if self is Mode.SINGLE else f"{self.value}-Interact"


SESSION_MODES = (Mode.AGENTIC, Mode.CONVERSATIONAL)


class Tool(StrEnum):
    SUBMIT_SQL = "submit_sql"
    ASK_USER = "ask_user"
    EXECUTE_SQL = "execute_sql"
    GET_SCHEMA = "get_schema"
    GET_ALL_COLUMN_MEANINGS = "get_all_column_meanings"
    GET_ALL_KNOWLEDGE_DEFINITIONS = "get_all_knowledge_definitions"
    GET_COLUMN_MEANING = "get_column_meaning"
    GET_ALL_EXTERNAL_KNOWLEDGE_NAMES = "get_all_external_knowledge_names"
    GET_KNOWLEDGE_DEFINITION = "get_knowledge_definition"
    GIVE_UP = "give_up"


PRICES = {
    Tool.SUBMIT_SQL: 3.0,
    Tool.ASK_USER: 2.0,
    Tool.EXECUTE_SQL: 1.0,
    Tool.GET_SCHEMA: 1.0,
    Tool.GET_ALL_COLUMN_MEANINGS: 1.0,
    Tool.GET_ALL_KNOWLEDGE_DEFINITIONS: 1.0,
    Tool.GET_COLUMN_MEANING: 0.5,
    Tool.GET_ALL_EXTERNAL_KNOWLEDGE_NAMES: 0.5,
    Tool.GET_KNOWLEDGE_DEFINITION: 0.5,
    Tool.GIVE_UP: 0.0,
}
TOOL_LABELS: dict[str, str] = {
    Tool.ASK_USER: "Asked",
    Tool.GIVE_UP: "Ended",
    Tool.SUBMIT_SQL: "Submitted SQL",
    Tool.EXECUTE_SQL: "Ran SQL",
    Tool.GET_SCHEMA: "Read the schema",
    Tool.GET_ALL_COLUMN_MEANINGS: "Read every column’s meaning",
    Tool.GET_COLUMN_MEANING: "Looked up a column",
    Tool.GET_ALL_EXTERNAL_KNOWLEDGE_NAMES: "Listed the knowledge base",
    Tool.GET_ALL_KNOWLEDGE_DEFINITIONS: "Read every definition",
    Tool.GET_KNOWLEDGE_DEFINITION: "Looked up a term",
}
ARGUMENTS = {
    Tool.SUBMIT_SQL: ("sql",),
    Tool.ASK_USER: ("question",),
    Tool.EXECUTE_SQL: ("sql",),
    Tool.GET_COLUMN_MEANING: ("table_name", "column_name"),
    Tool.GET_KNOWLEDGE_DEFINITION: ("knowledge_name",),
}


class Action(BaseModel):
    model_config = ConfigDict(frozen=True)

    tool: Tool
    args: dict[str, str] = {}

    @classmethod
    def of(cls, tool: str, **args: str) -> "Action":
        try:
            return cls.model_validate({"tool": tool, "args": args})
        except ValidationError as error:
            raise InputError(explain(error)) from None

    @field_validator("tool", mode="before")
    @classmethod
    def _any_case(cls, tool: Any) -> Any:
        return tool.strip().lower() if isinstance(tool, str) else tool

    @field_validator("args", mode="before")
    @classmethod
    def _null_is_none(cls, args: Any) -> Any:
        return {} if args is None else args

    @model_validator(mode="after")
    def _has_its_arguments(self) -> Self:
        expected = ARGUMENTS.get(self.tool, ())
        if set(self.args) != set(expected):
            wanted = f"the args {' and '.join(expected)}" if expected else "no args"
            raise ValueError(f"{self.tool} takes {wanted}; it was given {list(self.args)}")
        for value in self.args.values():
            value.encode()  # Half a surrogate pair could not be stored.
        return self


def read_script(path: Path) -> list[Action]:
    """A file with one `{"tool", "args"}` a line."""
    actions = [validate(Action, record, path, line) for line, record in read_records(path)]
    if not actions:
        raise FileError(path, "the file holds no actions.")
    return actions
