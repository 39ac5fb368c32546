"""The ids that Management tasks have in exports.

BIRD-Interact's evaluator runs a task's test cases only if its id holds `_M_`. A task keeps its own
id here, since sessions, runs and labels are stored by it.
"""

import re
from collections.abc import Iterable

from birdplay.tasks.task import Task
from birdplay.tasks.textfiles import Record

OWN_ID_FIELD = "birdplay_id"
"""Holds the task's own id, in an exported record whose id is another."""
_MARK = "_M_"


def official_ids(tasks: Iterable[tuple[str, str, bool]]) -> dict[str, str]:
    """Of each database, id and whether it is Management: the ids that differ, by the task's key."""
    listed = list(dict.fromkeys(tasks))
    taken, ids = {own for _, own, _ in listed}, {}
    for database, own, is_management in listed:
        if is_management and _MARK not in own:
            rest = re.sub(rf"^({re.escape(database)}_)?(M_)?", "", own, flags=re.IGNORECASE)
            official = f"{database}{_MARK}{rest}"
            while official in taken:
                official += "_"
            taken.add(official)
            ids[f"{database}/{own}"] = official
    return ids


def ids_of(tasks: Iterable[Task]) -> dict[str, str]:
    return official_ids((t.selected_database, t.instance_id, t.is_management) for t in tasks)


def with_own_id(record: Record) -> Record:
    """An exported record as it was before its export. Any other is left as it is."""
    if not (record.get(OWN_ID_FIELD) and _MARK in str(record.get("instance_id"))):
        return record
    kept = {name: value for name, value in record.items() if name != OWN_ID_FIELD}
    return kept | {"instance_id": record[OWN_ID_FIELD]}
