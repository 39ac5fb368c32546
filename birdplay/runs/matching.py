"""Find the SQL that a file of predictions gives for each task."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from birdplay.errors import InputError
from birdplay.llm.reply_text import find_sql
from birdplay.runs.pairing import Pairer, Pairing
from birdplay.runs.prediction_file import Keys, Prediction, PredictionFile, holds_sql
from birdplay.runs.sql_field import candidates, chosen_field
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task

# The official harness's only mark of follow-up SQL, as in sql_results_fu_debug.jsonl.
_FOLLOW_UP_NAME = re.compile(r"_fu(?![a-z])", re.IGNORECASE)
# Below this likeness to their gold, enough predictions are more likely mismatched than bad.
_UNLIKE, _ENOUGH = 0.3, 20


@dataclass(frozen=True)
class Predictions:
    tasks: Sequence[Task]
    """Those to grade."""
    by_task: dict[str, tuple[str, ...]]
    warnings: list[str]
    phase: int
    way: str
    """To follow “matched”, as in “by id”."""
    sql_field: str
    """Blank for a form without fields."""


def match(
    file: PredictionFile,
    path: Path,
    dataset: Dataset,
    tasks: Sequence[Task],
    keys: Keys | None = None,
    phase: int | None = None,
    sql_field: str | None = None,
) -> Predictions:
    """With no `phase`, the file's name tells it."""
    if phase not in (None, 1, 2):
        raise InputError(f"The phase must be 1 or 2, not {phase}.")
    if keys not in (None, *get_args(Keys)):
        raise InputError(f"The keys must be id or position, not {keys}.")
    follow_ups = any(task.phase_count == 2 for task in dataset.tasks)
    if phase == 2 and not follow_ups:
        raise InputError(f"No task of {dataset.name} has a follow-up, so there is no phase 2.")
    pairer = Pairer(file, path, dataset, tasks)
    pairing = pairer.pair(keys)
    name, said = chosen_field(file.entries, pairing.pairs, sql_field, path)
    by_task, taken_out = _answers(_texts(pairer, pairing, name))
    notes = [*file.notes, *pairing.notes, *said, *taken_out]
    if name != "pred_sqls" and (lists := sum(len(each) > 1 for each in by_task.values())):
        notes.append(
            f"Predictions that are lists of queries: {lists:,}. "
            "Each list was run as one answer, and not as candidates."
        )
    if len(pairing.likenesses) >= _ENOUGH and pairing.likeness < _UNLIKE:
        notes.append(
            "The predictions name few of the tables and columns that their gold does. "
            "They may be another dataset’s, or in another order."
        )
    if phase is None and follow_ups and _FOLLOW_UP_NAME.search(f"{path.parent.name}/{path.name}"):
        phase = 2
        notes.append(
            "The name of the file or its folder has _fu, so it was graded against the follow-ups."
        )
    return Predictions(tasks, by_task, notes, phase or 1, pairing.way, name)


def _texts(pairer: Pairer, pairing: Pairing, name: str) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[Prediction, tuple[str, ...]]] = {}
    others = set(candidates(pairer.file.entries)) - {name}
    for task, entry in pairing.pairs:
        # A field that never stands beside the chosen one is another spelling of it.
        if name and name not in entry.fields and _stands_in(entry, name, others, pairer.file):
            raise pairer.error(entry, f"the field {name} is missing.")
        texts = entry.fields.get(name, ()) if name else entry.sql
        first, earlier = found.setdefault(task.key, (entry, texts))
        if earlier != texts:
            where = f"{pairer.file.unit} {first.line}" if first.line else f"the key {first.key}"
            raise pairer.error(entry, f"{where} has other SQL for {task.key}.")
    return {key: texts for key, (_, texts) in found.items()}


def _stands_in(entry: Prediction, name: str, others: set[str], file: PredictionFile) -> bool:
    return any(
        any(map(holds_sql, entry.fields[other]))
        and not any(name in each.fields and other in each.fields for each in file.entries)
        for other in others & entry.fields.keys()
    )


def _answers(by_task: dict[str, tuple[str, ...]]) -> tuple[dict[str, tuple[str, ...]], list[str]]:
    """Without the fences, prose and reasoning around the SQL, and how many had each."""
    answers = {}
    wrapped = reasoned = unanswered = 0
    for key, texts in by_task.items():
        found = [find_sql(text) for text in texts]
        changed = [f for f, text in zip(found, texts, strict=True) if f.sql != text.strip()]
        answers[key] = tuple(each.sql for each in found if each.sql) if changed else texts
        unanswered += bool(changed) and not answers[key]
        if changed and answers[key]:
            reasoned += any(each.reasoning for each in changed)
            wrapped += any(each.is_enclosed or each.prose or not each.reasoning for each in changed)
    notes = {
        "The SQL of {} was taken out of a Markdown fence or other text.": wrapped,
        "The reasoning of {} was left out.": reasoned,
        "The SQL of {} is missing: there is only reasoning, or an empty fence.": unanswered,
    }
    return answers, [
        note.format(f"{count:,} prediction{'s' * (count > 1)}")
        for note, count in notes.items()
        if count
    ]
