"""A table's rows and values, as the material for writes that are tried on it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from birdplay.annotation.management import values
from birdplay.annotation.management.change import LISTED_ROWS, Change, select
from birdplay.annotation.management.survey import NUMBER, TEXT, Column, Table, mentions

Row = Mapping[Column, str | None]
READ_ROWS = 2_000
FEW = 8
"""A column with no more different values than this sorts the rows into kinds."""
_KINDS_OF_ROW = 6
_LARGE = Decimal(100_000)


@dataclass(frozen=True)
class Sample:
    change: Change
    table: Table
    definition: str
    """Of all that the gold has attached to the table."""
    free: list[Column]

    def any_value(self, column: Column, like: Row) -> str | None:
        if like and column.nullable:
            return like[column]
        lines = (each for each in self.definition.splitlines() if mentions(each, column.name))
        edges = list(values.edges(column, " ".join(lines)))
        # Next to a rule's first constant, a value is likely to be allowed.
        known = self.targets(column) or edges[2 * (column.category == NUMBER) :]
        return known[0] if known else values.made_up(column)

    def free_key(self, row: Row, given: Row) -> dict[Column, str | None] | None:
        """Also for the columns that were unique before, so that only the gold's rules refuse."""
        found = {c: self.fresh(c) for c in row if self._was_unique(c) and not c.references}
        if not (key := [each for each in self.table.key if each in row]):
            return found
        if own := [each for each in key if not each.references]:
            return found | {own[-1]: self.fresh(own[-1])}
        taken = {tuple(each[c] for c in key) for each in self.rows}
        for column in (each for each in key if each not in given):
            for value in self.targets(column):
                if tuple(value if c is column else row[c] for c in key) not in taken:
                    return found | {column: value}
        return None

    def fresh(self, column: Column) -> str | None:
        if column.category == NUMBER:
            greatest = self.change.after.run(select(self.table, [f"max({column.sql_name})"])).rows
            return str(int((greatest and values.number(greatest[0][0])) or 0) + 1_000)
        if column.category == TEXT:
            seen = self.seen(column)
            return f"~{seen[0][1:]}" if seen else "a"
        return values.made_up(column)

    def targets(self, column: Column) -> list[str]:
        if not column.target:
            return []
        return self.distinct(*column.target)

    def seen(self, column: Column) -> list[str]:
        return self.distinct(self.table.sql_name, column.sql_name)

    def distinct(self, table: str, name: str) -> list[str]:
        if (table, name) not in self._known:
            query = f"SELECT DISTINCT {name} FROM {table} WHERE {name} IS NOT NULL ORDER BY 1"
            rows = self.change.after.run(f"{query} LIMIT {LISTED_ROWS}").rows
            self._known[table, name] = [row[0] or "" for row in rows]
        return self._known[table, name]

    @cached_property
    def _known(self) -> dict[tuple[str, str], list[str]]:
        return {}

    def where(self, rows: list[Row]) -> str:
        key = self.table.key or [c for c in self.table.columns if c not in self.free][:1]
        return self.change.among(key, dict.fromkeys(tuple(r[c] for c in key) for r in rows))

    @cached_property
    def rows(self) -> list[Row]:
        """Those that every right answer has under the same key."""
        table, key = self.table, ", ".join(each.sql_name for each in self.table.key) or "1"
        order = f" ORDER BY {key} LIMIT {READ_ROWS}"
        found = self.change.after.run(select(table, (c.sql_name for c in table.columns)) + order)
        rows: list[Row] = [dict(zip(table.columns, each, strict=True)) for each in found.rows]
        if any(each in self.free for each in table.key):
            old = set(self.change.original.run(select(table, [key]) + order).rows)
            return [row for row in rows if tuple(row[each] for each in table.key) in old]
        return rows

    @cached_property
    def kinds(self) -> list[Row]:
        """Rows that differ in what the definition looks at."""
        looked_at = [each for each in self.table.columns if mentions(self.definition, each.name)]
        few = [each for each in looked_at if len(self.seen(each)) <= FEW]
        kinds: dict[tuple[object, ...], list[Row]] = {}
        for row in self.rows:
            kind = tuple(row[each] if each in few else row[each] is None for each in looked_at)
            kinds.setdefault(kind, []).append(row)
        pairs = [rows[n] for n in (0, -1) for rows in kinds.values() if len(rows) > -n]
        return pairs[:_KINDS_OF_ROW]

    def is_added(self, column: Column) -> bool:
        before = self.change.original.tables.get(self.table.sql_name)
        return bool(before and not before.column(column.name))

    def newly_required(self, column: Column) -> bool:
        before = self.change.original.tables.get(self.table.sql_name)
        was = before and before.column(column.name)
        return not was or was.nullable

    def _was_unique(self, column: Column) -> bool:
        own = (e.definition for e in self.change.original.objects if e.table == self.table.sql_name)
        lines = (line for each in own for line in each.split(",\n"))
        return any(mentions(each, "unique") and mentions(each, column.name) for each in lines)

    def greatest(self, column: Column) -> Decimal:
        if size := re.search(r"\((\d+), ?(\d+)\)", column.type):
            return min(_LARGE, Decimal(10) ** (int(size[1]) - int(size[2])) - 1)
        return Decimal(32_000) if column.type == "smallint" else _LARGE
