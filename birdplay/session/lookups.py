"""What the tools that read a database's descriptions give. Deleted knowledge is never among it."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from birdplay.session.actions import Action, Tool
from birdplay.session.events import Observed
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import KnowledgeEntry, meanings_by_column
from birdplay.tasks.meanings import of_typed, typed_key
from birdplay.tasks.task import Task


@dataclass(frozen=True)
class Definition:
    """As much of a knowledge entry as an agent may see."""

    id: int
    knowledge: str
    description: str
    definition: str

    @classmethod
    def of(cls, entry: KnowledgeEntry) -> "Definition":
        return cls(entry.id, entry.knowledge, entry.description, entry.definition)


def visible_knowledge(database: Database, task: Task) -> list[Definition]:
    deleted = task.deleted_knowledge
    return [Definition.of(entry) for entry in database.knowledge if entry.id not in deleted]


def listed(entries: Iterable[Definition | KnowledgeEntry]) -> str:
    """For a prompt."""
    return "\n".join(f"- {e.knowledge}: {e.description} {e.definition}" for e in entries)


def column_of(action: Action) -> tuple[str, str]:
    return typed_key(action.args["table_name"], action.args["column_name"])


def unavailable(database: Database) -> dict[Tool, str]:
    """The tools that have nothing to work on if its data was not imported, with the reason."""
    held = {
        Tool.EXECUTE_SQL: None,
        Tool.SUBMIT_SQL: None,
        Tool.GET_SCHEMA: database.schema_text,
        Tool.GET_ALL_COLUMN_MEANINGS: database.meanings,
        Tool.GET_COLUMN_MEANING: database.meanings,
        Tool.GET_ALL_EXTERNAL_KNOWLEDGE_NAMES: database.knowledge,
        Tool.GET_ALL_KNOWLEDGE_DEFINITIONS: database.knowledge,
        Tool.GET_KNOWLEDGE_DEFINITION: database.knowledge,
    }
    reason = f"That needs the database {database.name}, which was not imported."
    return {} if database.has_data else {tool: reason for tool, e in held.items() if not e}


def look_up(action: Action, database: Database, task: Task) -> Observed:
    knowledge = visible_knowledge(database, task)
    found: object
    missing = ""
    match action.tool:
        case Tool.GET_SCHEMA:
            found = database.schema_text
        case Tool.GET_ALL_COLUMN_MEANINGS:
            found = database.meanings
        case Tool.GET_COLUMN_MEANING:
            found = of_typed(
                meanings_by_column(database.meanings),
                action.args["table_name"],
                action.args["column_name"],
            )
            missing = "No meaning is recorded for that column."
        case Tool.GET_ALL_EXTERNAL_KNOWLEDGE_NAMES:
            found = [entry.knowledge for entry in knowledge]
        case Tool.GET_ALL_KNOWLEDGE_DEFINITIONS:
            found = list(map(asdict, knowledge))
        case Tool.GET_KNOWLEDGE_DEFINITION:
            name = action.args["knowledge_name"].strip().casefold()
            found = next((asdict(e) for e in knowledge if e.knowledge.casefold() == name), None)
            # The same words for a deleted entry as for one that never was.
            missing = "The knowledge base has no entry of that name."
        case _:
            raise ValueError(f"{action.tool} is not a look-up.")
    if found is None:
        return Observed(action=action, observation=missing, failed=True)
    text = found if isinstance(found, str) else json.dumps(found, indent=2, ensure_ascii=False)
    return Observed(action=action, observation=text)
