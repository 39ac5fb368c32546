"""Make what the scripted user knows of a phase, once for all the sessions that play it."""

from functools import lru_cache
from typing import TYPE_CHECKING

from birdplay.db.result import Limits
from birdplay.db.sandboxes import Sandboxes
from birdplay.tasks.dataset import Database
from birdplay.tasks.task import Task

if TYPE_CHECKING:
    from birdplay.players.users.scripted.user import ScriptedUser

_SAMPLE = Limits(seconds=30, rows=1_000)
_MOST_VALUES = 40
_LONGEST_VALUE = 40


def script_of(task: Task, database: Database, phase: int, sandboxes: Sandboxes) -> "ScriptedUser":
    from birdplay.players.users.scripted.user import ScriptedUser  # sqlglot is slow to import.

    def sample(table: str) -> dict[str, list[str]]:
        if table not in (samples := _samples(database.dumps_digest)):
            samples[table] = few_values(sandboxes, database, table)
        return samples[table]

    if phase not in (made := _scripts(task.model_dump_json(), hash(repr(database)))):
        made[phase] = ScriptedUser(task, database, phase, sample if database.has_data else None)
    return made[phase]


def few_values(sandboxes: Sandboxes, database: Database, table: str) -> dict[str, list[str]]:
    """What the first rows hold, in each column that has only a few short values."""
    name = table.replace('"', '""')
    with sandboxes.open(database) as snapshot:
        result = snapshot.query(f'SELECT * FROM "{name}" LIMIT {_SAMPLE.rows}', _SAMPLE)
    columns = (
        {(cell or "").strip() for cell in cells} - {""} for cells in zip(*result.rows, strict=True)
    )
    return {
        column: sorted(values)
        for column, values in zip(result.names, columns, strict=False)
        if len(values) <= _MOST_VALUES and all(len(each) <= _LONGEST_VALUE for each in values)
    }


@lru_cache(maxsize=64)
def _scripts(task: str, database: int) -> dict[int, "ScriptedUser"]:
    return {}


@lru_cache(maxsize=64)
def _samples(dumps_digest: str) -> dict[str, dict[str, list[str]]]:
    return {}
