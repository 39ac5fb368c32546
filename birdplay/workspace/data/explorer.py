"""Look into a database: its tables, their rows, and what a column holds."""

from dataclasses import dataclass

from birdplay.db import catalog
from birdplay.db.catalog import Table, quoted
from birdplay.db.examples import Examples, examples_in
from birdplay.db.grid import Grid
from birdplay.db.result import Limits, Result
from birdplay.errors import InputError
from birdplay.grading.runtime import Runtime
from birdplay.settings import MAX_GRID_BYTES
from birdplay.tasks.dataset import Database

_SAMPLE_ROWS = 50
_EXAMPLE_ROWS = 2_000
_COMMON_VALUES = 8
_LONGEST_VALUE = 200


@dataclass(frozen=True)
class Profile:
    rows: int
    nulls: int
    distinct: int
    common: list[tuple[str, int]]
    """The most frequent first."""
    range: tuple[str, str] | None
    """None if it has no values, or they have no order."""


@dataclass(frozen=True)
class Explorer:
    """A table that cannot be read in time, or at all, raises `InputError`."""

    database: Database
    _runtime: Runtime

    def tables(self) -> list[Table]:
        with self._runtime.sandboxes.open(self.database) as snapshot:
            tables = catalog.read_tables(snapshot, self.database.own_tables)
        return catalog.with_listed_keys(tables, self.database.spider_schema)

    def row_count(self, table: Table) -> int:
        return int(self._ask(f"SELECT count(*) FROM {table.quoted}").rows[0][0] or 0)

    def sample(self, table: Table) -> Grid:
        return Grid.of(
            self._ask(f"SELECT * FROM {table.quoted} LIMIT {_SAMPLE_ROWS + 1}"), _SAMPLE_ROWS
        )

    def examples(self, table: Table) -> dict[str, Examples]:
        """From its first rows, by column."""
        return examples_in(self._ask(f"SELECT * FROM {table.quoted} LIMIT {_EXAMPLE_ROWS}"))

    def profile(self, table: Table, column: str) -> Profile:
        # Some types, such as json, have neither an order nor an equality, but all have a text.
        name = f"t.{quoted(column)}"
        text, source = f"CAST({name} AS text)", f"FROM {table.quoted} t"
        if self.database.sqlite:
            text = (
                f"CASE typeof({name}) WHEN 'blob' THEN '\\x' || lower(hex({name})) ELSE {text} END"
            )
        counts = self._ask(f"SELECT count(*), count({text}), count(DISTINCT {text}) {source}")
        rows, filled, distinct = (int(cell or 0) for cell in counts.rows[0])
        common = self._ask(
            f"SELECT substr({text}, 1, {_LONGEST_VALUE}), count(*) {source} "
            f"WHERE {text} IS NOT NULL GROUP BY {text} ORDER BY 2 DESC, 1 LIMIT {_COMMON_VALUES}"
        )
        ends = self._run(f"SELECT min({name}), max({name}) {source}").rows
        least, greatest = (
            (cell or "")[:_LONGEST_VALUE] for cell in (ends[0] if ends else ("", ""))
        )
        return Profile(
            rows=rows,
            nulls=rows - filled,
            distinct=distinct,
            common=[(value or "", int(count or 0)) for value, count in common.rows],
            range=(least, greatest) if ends and filled else None,
        )

    def _ask(self, query: str) -> Result:
        if (result := self._run(query)).error:
            raise InputError(f"This cannot be read. {result.error}")
        return result

    def _run(self, query: str) -> Result:
        with self._runtime.sandboxes.open(self.database) as snapshot:
            return snapshot.run(
                [query], Limits(self._runtime.settings.sql_timeout, size=MAX_GRID_BYTES)
            )
