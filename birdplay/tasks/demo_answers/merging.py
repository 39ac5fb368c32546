"""Give each of the demo's tasks its written answers, from the JSON files beside this one.

An answer there says what it is `for`: `cafe_1` is both phases of that task, and `cafe_1/2` is one.
"""

import json
from collections import defaultdict
from functools import cache
from pathlib import Path

from birdplay.tasks import fields, layout
from birdplay.tasks.textfiles import Record

FOLDER = Path(__file__).parent
_DEMO_TASKS = FOLDER.parent / "demo" / layout.TASKS_FILE


def with_demo_answers(record: Record, path: Path) -> Record:
    """The record of a task in that file. One of any other file than the demo's stays as it is."""
    if path != _DEMO_TASKS:
        return record
    record, name = dict(record), record["instance_id"]
    first, second = (_answers()[name] + _answers()[f"{name}/{phase}"] for phase in (1, 2))
    fields.put(record, ["written_answers"], [dict(each) for each in first])
    # Only the first phase has labelled ambiguities.
    second = [{"questions": each["questions"], "answer": each["answer"]} for each in second]
    fields.put(record, ["follow_up", "written_answers"], second)
    return record


@cache
def _answers() -> dict[str, list[Record]]:
    found = defaultdict(list)
    for path in sorted(FOLDER.glob("*.json")):
        for answer in json.loads(path.read_bytes()):
            for name in answer.pop("for"):
                found[name].append(answer)
    return found
