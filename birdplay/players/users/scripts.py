"""Make what the scripted user knows of a phase, once for all the sessions that play it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from birdplay.db.catalog import quoted
from birdplay.db.result import Limits, Result
from birdplay.db.sandboxes import Sandboxes
from birdplay.grading.runtime import Runtime
from birdplay.tasks.dataset import Database
from birdplay.tasks.task import Task

if TYPE_CHECKING:
    from sqlglot import exp

    from birdplay.players.users.scripted.user import ScriptedUser

_SAMPLE = Limits(seconds=30, rows=1_000)
_MOST_VALUES = 40
_LONGEST_VALUE = 40


def script_of(task: Task, database: Database, phase: int, runtime: Runtime) -> "ScriptedUser":
    from birdplay.players.users.scripted.user import ScriptedUser  # sqlglot is slow to import.

    if phase not in (made := _scripts(task.model_dump_json(), database.fingerprint)):
        data = _Data(database, runtime.sandboxes) if database.has_data else None
        made[phase] = ScriptedUser(task, database, phase, data)
    return made[phase]


@dataclass(frozen=True)
class _Data:
    database: Database
    sandboxes: Sandboxes

    def values(self, table: str) -> dict[str, list[str]]:
        """What the first rows hold, in each column that has only a few short values."""
        if table not in (known := _values(self.database.dumps_digest)):
            result = self._query(f"SELECT * FROM {quoted(table)} LIMIT {_SAMPLE.rows}")
            columns = zip(*result.rows, strict=True)
            held = ({(cell or "").strip() for cell in cells} - {""} for cells in columns)
            known[table] = {
                column: sorted(values)
                for column, values in zip(result.names, held, strict=False)
                if len(values) <= _MOST_VALUES and all(len(e) <= _LONGEST_VALUE for e in values)
            }
        return known[table]

    def rows(self, query: "exp.Select") -> Sequence[Sequence[str | None]]:
        result = self._query(query.sql(self.database.dialect.value))
        return () if result.truncated else result.rows

    def _query(self, sql: str) -> Result:
        with self.sandboxes.open(self.database) as snapshot:
            return snapshot.query(sql, _SAMPLE)


@lru_cache(maxsize=64)
def _scripts(task: str, database: int) -> dict[int, "ScriptedUser"]:
    return {}


@lru_cache(maxsize=64)
def _values(dumps_digest: str) -> dict[str, dict[str, list[str]]]:
    return {}
