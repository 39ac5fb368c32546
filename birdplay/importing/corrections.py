"""Read a file of corrected or additional golds for a dataset's tasks."""

import tempfile
from pathlib import Path
from typing import Literal

from birdplay.errors import FileError, InputError
from birdplay.importing.gold_file import gold_in, unpacked
from birdplay.importing.predictions import read_predictions
from birdplay.importing.readers.reader import is_json
from birdplay.importing.readers.spider_questions import settled_by
from birdplay.importing.unpacking import Scratch
from birdplay.runs.matching import match
from birdplay.runs.prediction_file import PredictionFile, holds_sql, words_of
from birdplay.runs.regrading.records import AcceptedGold
from birdplay.runs.sql_field import is_gold
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import FollowUp, Task, Texts
from birdplay.tasks.task_file import TaskReference, some, unmatched_warnings
from birdplay.tasks.textfiles import (
    encoding_warnings,
    first_fields,
    read_records,
    storable,
    validate,
)

_CORRECTED = {"corrected", "correction", "correct", "fixed", "revised", "new"}
_Found = tuple[list[AcceptedGold], list[str]]


class _Line(TaskReference, FollowUp):
    """Of a file of tasks, of emailed gold, or of exported disputes."""

    follow_up: FollowUp | None = None
    phase: Literal[1, 2] = 1
    corrected_sql: Texts = ()
    annotator: str = ""
    reason: str = ""


def read_corrections(path: Path, dataset: Dataset) -> _Found:
    """The golds and the warnings. A task may come on several lines, with another gold on each."""
    with tempfile.TemporaryDirectory(prefix="birdplay-") as folder:
        scratch = Scratch(Path(folder))
        try:
            file = unpacked(path, scratch)
            golds, warnings = _read(file, dataset)
            return golds, list(map(storable, warnings))
        except InputError as error:
            error.args = (scratch.retold(str(error)),)
            raise


def proposed_gold(
    dataset: Dataset, task: Task, phase: int, sql: tuple[str, ...], source: str, reason: str = ""
) -> AcceptedGold:
    order = None
    if sql and (schema := dataset.described(task.selected_database).spider_schema):
        settled = settled_by(";".join(sql), schema)
        sql, order = tuple(settled["sol_sql"]), settled["conditions"]["order"]
    source, reason = storable(source), storable(reason.strip())
    sql = tuple(storable(text) for text in sql if text.strip())
    return AcceptedGold(
        task=task.key, phase=phase, sql=sql, source=source, reason=reason, order=order
    )


def _read(path: Path, dataset: Dataset) -> _Found:
    names = first_fields(path) if is_json(path) else set()
    if names & {"sol_sql", "corrected_sql", "follow_up"}:
        return _of_lines(path, dataset)
    if {"db_id", "question"} <= names:
        found, unmatched = gold_in(path, dataset)
        texts = {key: tuple(map(str, gold[("sol_sql",)])) for key, gold in found.items()}
        other = (
            f"Left out of {path.name}, since no task has their id and question: {some(unmatched)}."
        )
        warnings, phase = [*encoding_warnings(path), *[other] * bool(unmatched)], 1
    else:
        # Any other file of SQL by task, such as a spreadsheet, has the form of predictions.
        file = read_predictions(path)
        matched = match(file, path, dataset, dataset.tasks, sql_field=_field_of_gold(file, path))
        texts, phase = matched.by_task, matched.phase
        warnings = [each for each in matched.warnings if not each.startswith("What was graded")]
    golds = [proposed_gold(dataset, dataset.task(k), phase, e, path.name) for k, e in texts.items()]
    return [each for each in golds if each.sql], warnings


def _field_of_gold(file: PredictionFile, path: Path) -> str | None:
    """A correction is taken before the gold that stands beside it."""
    fields = (pair for entry in file.entries for pair in entry.fields.items())
    names = list(dict.fromkeys(name for name, texts in fields if any(map(holds_sql, texts))))
    corrected = [name for name in names if _CORRECTED & set(words_of(name))]
    if len(found := corrected or list(filter(is_gold, names)) or names) > 1:
        raise FileError(path, f"the gold could be {' or '.join(found)}. Call it corrected_sql.")
    return found[0] if found else None


def _of_lines(path: Path, dataset: Dataset) -> _Found:
    golds, unmatched, other_tests = [], [], []
    for number, record in read_records(path):
        line = validate(
            _Line, record | {"follow_up": record.get("follow_up") or None}, path, number
        )
        if not (task := dataset.index.resolve(line, path, number)):
            unmatched.append(line.instance_id)
        elif "corrected_sql" in map(str.lower, record):
            # Its sol_sql is the gold that is disputed.
            source = f"{line.annotator}’s dispute" if line.annotator else path.name
            sql = line.corrected_sql
            golds.append(proposed_gold(dataset, task, line.phase, sql, source, line.reason))
        else:
            for phase, goal in ((line.phase, line), (2, line.follow_up or FollowUp())):
                if goal.sol_sql:
                    sql, reason = goal.sol_sql, line.reason
                    golds.append(proposed_gold(dataset, task, phase, sql, path.name, reason))
                if (tests := task.phase(phase).tests) and goal.test_cases not in ((), tests):
                    other_tests.append(task.instance_id)
    if not golds:
        raise FileError(path, f"it has no gold for any task of {dataset.name}.")
    warnings = [*encoding_warnings(path), *unmatched_warnings(path, unmatched)]
    if other_tests:
        warnings.append(
            f"The test cases in {path.name} are code, and were not run. "
            f"To use them, regrade on a dataset that has them: {some(other_tests)}."
        )
    return golds, warnings
