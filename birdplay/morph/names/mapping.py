"""What each name of one database becomes."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from birdplay.db.catalog import Table
from birdplay.morph.parsing import folded
from birdplay.morph.records import Rename
from birdplay.tasks.dataset import Dialect

Columns = list[tuple[str, str]]
"""Each folded name, with its new name, which is blank if it stays."""


@dataclass(frozen=True)
class MappedTable:
    schema: str
    name: str
    new: str
    columns: Columns


class Mapping:
    def __init__(
        self,
        dialect: Dialect,
        renames: Sequence[Rename],
        before: Sequence[Table],
        after: Sequence[Table] = (),
    ) -> None:
        """A view's columns are not renamed, but SQLite lets them follow, as `after` shows."""
        self.dialect = dialect
        self.renames = [each for each in renames if each.changes]
        given = {(each.table, each.column): each.new for each in self.renames}
        views = {table.sql_name: table for table in after if table.is_view}
        self.tables: list[MappedTable] = []
        for table in before:
            now = views.get(table.sql_name, table)
            for old, new in zip(table.columns, now.columns, strict=False):
                if old.name != new.name:
                    given[table.sql_name, old.name] = new.name
            columns = [
                (folded(each.name, dialect), given.get((table.sql_name, each.name), ""))
                for each in table.columns
            ]
            name, new_name = folded(table.name, dialect), given.get((table.sql_name, ""), "")
            self.tables.append(MappedTable(table.schema, name, new_name, columns))
        self._owners: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for mapped in self.tables:
            for column, new_column in mapped.columns:
                self._owners[column.lower()].append((mapped.name.lower(), new_column))

    def table(self, name: str, schema: str = "") -> MappedTable | None:
        found = [t for t in self.tables if t.name == name and schema in ("", t.schema)]
        return min(found, key=lambda table: table.schema != "public", default=None)

    def table_by_word(self, word: str) -> str:
        return next((t.new for t in self.tables if t.name.lower() == word.lower()), "")

    def column_by_word(self, word: str, *contexts: str) -> str:
        """A column's new name, with no scope to go by.

        If its tables give it different new names, the first context that names one decides.
        """
        owners = self._owners.get(word.lower(), [])
        for context in contexts if len({new for _, new in owners}) > 1 else ():
            for table, new in owners:
                if re.search(rf"(?i)(?<!\w){re.escape(table)}(?!\w)", context):
                    return new
        return next((new for _, new in owners if new), "")
