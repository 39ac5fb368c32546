"""The official record of a task that is being written, which may still lack its fields."""

from birdplay.annotation.draft_fields import PATHS
from birdplay.annotation.label import Group
from birdplay.grading.rules.strict import Strict
from birdplay.tasks import fields
from birdplay.tasks.task import Task, WrittenAnswer
from birdplay.tasks.textfiles import Record

STRICT = Strict.name
UNWRITTEN = "(No request yet.)"
BLANK_PHASE: Record = {
    "query": "",
    "sol_sql": [],
    "external_knowledge": [],
    "test_cases": [],
    "category": "Query",
    "conditions": {"decimal": -1, "distinct": False, "order": False},
}


def blank_record(database: str, instance_id: str) -> Record:
    """With every field that the official harness reads."""
    return {
        "instance_id": instance_id,
        "selected_database": database,
        "amb_user_query": "",
        **BLANK_PHASE,
        "preprocess_sql": [],
        "clean_up_sqls": [],
        "user_query_ambiguity": {Group.CRITICAL.value: [], Group.HARMLESS.value: []},
        Group.KNOWLEDGE.value: [],
        "scoring": STRICT,
    }


def scored_strictly(record: Record) -> Record:
    """Unless it names a rule. The official one is only for the benchmark's own golds."""
    if not fields.get(record, PATHS["scoring"]):
        fields.put(record := dict(record), PATHS["scoring"], STRICT)
    return record


def task_of(record: Record) -> Task:
    """A task must have a request, so one that is still unwritten gets a stand-in."""
    vague, clear = (str(fields.get(record, PATHS[name]) or "") for name in ("vague", "clear"))
    if not (vague or clear).strip():
        fields.put(record := dict(record), PATHS["vague"], UNWRITTEN)
    return Task.model_validate(record)


def answer_records(answers: tuple[WrittenAnswer, ...]) -> list[Record]:
    written = (each for each in answers if each.questions or each.answer.strip())
    return [each.model_dump(mode="json", exclude_defaults=True) for each in written]


def fill(record: Record, blank: Record, above: tuple[str, ...] = ()) -> None:
    """Add the fields that it lacks."""
    for name, value in blank.items():
        if isinstance(value, dict):
            fill(record, value, (*above, name))
        elif fields.get(record, (*above, name)) is None:
            fields.put(record, (*above, name), value)
