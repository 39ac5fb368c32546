"""Read Spider's questions as tasks."""

import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from birdplay.errors import FileError
from birdplay.grading.rules.registry import why_unknown
from birdplay.grading.rules.spider import Spider, repaired, sorts
from birdplay.metrics.spider.hardness import hardness
from birdplay.metrics.spider.parser import parse
from birdplay.metrics.spider.words import UnreadableError
from birdplay.tasks.bird_sql import read_gold
from birdplay.tasks.spider_schema import SpiderSchema
from birdplay.tasks.task import FileRecord, Name, Task
from birdplay.tasks.task_file import TaskFile, some
from birdplay.tasks.textfiles import Record, explain, read_records

_PARSED = re.compile(r"sql|\w+_toks\w*")
"""The fields that only repeat the question or the gold, cut into pieces."""
_SYNONYMS = "SpiderSynQuestion"


class Question(FileRecord):
    db_id: Name
    question: Name
    query: str = ""
    scoring: str = ""


def read_questions(path: Path) -> Iterator[Question]:
    """A fault is named by its position, since all of the questions are one JSON value."""
    for position, (_, record) in enumerate(read_records(path)):
        try:
            question = Question.model_validate({"question": record.get(_SYNONYMS), **record})
        except ValidationError as error:
            raise FileError(path, f"in question {position}, {explain(error)}") from None
        if problem := why_unknown(question.scoring):
            raise FileError(path, f"in question {position}, {problem}")
        yield question


def as_tasks(
    questions: list[Question],
    schemas: dict[str, SpiderSchema],
    gold: Path | None,
    scoring: str,
) -> TaskFile:
    golds = gold and read_gold(gold, [each.db_id for each in questions])
    file, unreadable = TaskFile(), []
    for position, question in enumerate(questions):
        sql = golds[position] if golds else question.query
        settled = settled_by(sql, schemas.get(question.db_id.lower()))
        if settled["sol_sql"] and not settled["difficulty_tier"]:
            unreadable.append(str(position))
        extra = (question.model_extra or {}).items()
        record = {
            **{name: value for name, value in extra if _is_kept(name.strip().lower())},
            "instance_id": str(position),
            "selected_database": question.db_id,
            "query": question.question,
            **settled,
            "category": "Query",
            "scoring": (question.scoring.strip() or scoring.strip() or Spider.name).lower(),
            "evidence": "",  # It marks a plain question, of which there is nothing more to know.
        }
        task = Task.model_validate(record)
        file.tasks[task.key], file.records[task.key] = task, record
    if unreadable:
        file.warnings.append(
            "Spider’s evaluator cannot parse the gold of these tasks, so they have no difficulty, "
            f"and only their own text is an exact match: {some(unreadable)}."
        )
    return file


def _is_kept(field: str) -> bool:
    """One that is named like a field of our tasks would be taken for that."""
    return field not in Task.model_fields and not _PARSED.fullmatch(field)


def settled_by(gold: str, schema: SpiderSchema | None) -> Record:
    """The fields of a task that follow from its gold, which may be blank."""
    sql = repaired(gold).strip()
    try:
        difficulty = hardness(parse(sql, schema.tables if schema else None)).capitalize()
    except UnreadableError:
        difficulty = ""
    return {
        "sol_sql": [sql] if sql else [],
        "conditions": {"order": sorts(sql)},
        "difficulty_tier": difficulty,
    }
