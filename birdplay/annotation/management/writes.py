"""Writes to try on a table, which may fire its triggers or run into its constraints."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from birdplay.annotation.management import values
from birdplay.annotation.management.change import Change, select
from birdplay.annotation.management.survey import NUMBER, TEXT, Column, Table, mentions

Row = Mapping[Column, str | None]
_READ_ROWS = 2_000
_KINDS_OF_ROW = 6
_BULK_ROWS = 60
_COLUMNS = 5
_DATA_VALUES = 6
_FEW = 8
_LARGE = Decimal(100_000)
_HALVINGS = 30


class Write(NamedTuple):
    kind: str
    """Writes of one kind that have the same outcome tell much the same."""
    title: str
    statements: tuple[str, ...]


@dataclass(frozen=True)
class Writer:
    change: Change
    table: Table
    definition: str
    """Of all that the gold has attached to the table."""
    free: list[Column]
    accepts: Callable[[Write], bool]

    def writes(self) -> Iterator[Write]:
        """The most telling come first."""
        rows, columns = self._kinds, self._columns
        yield from self._in_bulk()
        for row in rows or [{}]:
            yield from self._inserts(row, {}, "Inserting a row")
        yield from self._inserts(rows[0] if rows else {}, {}, "Inserting a bare row", bare=True)
        for column in columns:
            yield from self._at_the_limit(column)
        for column in columns:
            for kind, value in self._pool(column):
                said = f"{column.name} = {self.change.literal(value, column)}"
                first = rows[0] if rows else {}
                for write in self._inserts(first, {column: value}, f"Inserting a row with {said}"):
                    yield write._replace(kind=f"insert {column.name} {kind}")
                for n, row in enumerate(rows[: _KINDS_OF_ROW if kind.startswith("like") else 2]):
                    if row[column] != value:
                        write = self._update(column, self.change.literal(value, column), [row])
                        yield write._replace(kind=f"{write.kind} {kind} {n * (kind[:4] == 'like')}")
        for row in rows:
            yield self._delete([row])
        if not rows or not self.table.key:
            for write in self._inserts({}, {}, "Inserting the same row twice"):
                yield Write("twice", write.title, write.statements * 2)

    def _in_bulk(self) -> Iterator[Write]:
        if not (rows := values.spread(self._rows, _BULK_ROWS)):
            return
        for column in self._columns:
            name = column.sql_name
            if column.category == NUMBER and not column.references:
                sums = (f"{name} + 1", f"{name} - 1")
                for n, write in enumerate(self._update(column, each, rows) for each in sums):
                    yield write._replace(kind=f"bulk {write.kind} {n}")
            for value in values.spread(self._seen(column), 2 if column.category == NUMBER else 3):
                write = self._update(column, self.change.literal(value, column), rows)
                yield write._replace(kind=f"bulk {write.kind} {value}")
            yield self._update(column, name, rows)._replace(kind=f"bulk same {name}")
        yield self._delete(rows)._replace(kind="bulk delete")
        others = [c for c in self.table.columns if self._is_writable(c) and c not in self._columns]
        for column in others[:1]:
            for value in self._seen(column)[:1]:
                write = self._update(column, self.change.literal(value, column), rows)
                yield write._replace(kind="bulk other")

    def _at_the_limit(self, column: Column) -> Iterator[Write]:
        """The greatest number that a row takes and the next, where that depends on other data."""
        if column.category != NUMBER or column.references or not self._has_trigger:
            return
        step = values.step_of(column)
        for n, row in enumerate(values.spread(self._rows, 4)):

            def write(number: Decimal, row: Row = row) -> Write:
                return self._update(column, format(number, "f"), [row])

            low, high = Decimal(row[column] or 0), self._greatest(column)
            if not low.is_finite() or self.accepts(write(high)) or not self.accepts(write(low)):
                continue
            for _ in range(_HALVINGS):
                if high - low > step:
                    middle = ((low + high) / 2).quantize(step)
                    low, high = (middle, high) if self.accepts(write(middle)) else (low, middle)
            for each in (low, high):
                yield write(each)._replace(kind=f"limit {column.name} {n}")

    def _greatest(self, column: Column) -> Decimal:
        if size := re.search(r"\((\d+), ?(\d+)\)", column.type):
            return min(_LARGE, Decimal(10) ** (int(size[1]) - int(size[2])) - 1)
        return Decimal(32_000) if column.type == "smallint" else _LARGE

    def _pool(self, column: Column) -> Iterator[tuple[str, str | None]]:
        """Each value with its kind."""
        if column.nullable or self._newly_required(column):
            yield "null", None
        for each in dict.fromkeys(values.edges(column, self.definition)):
            if not column.references:
                yield f"edge {each}", each
        for n, row in enumerate(self._kinds):
            if row[column] is not None and self._is_unique:
                yield f"like {n}", row[column]
        seen = self._seen(column)
        shapes = {re.sub(r"\d", "9", re.sub(r"[^\W\d]+", "a", each)): each for each in seen}
        for n, each in enumerate(values.spread(seen, _DATA_VALUES if len(seen) > _FEW else _FEW)):
            yield f"seen {n * (len(seen) <= _FEW)}", each
        for shape, each in list(shapes.items())[:_DATA_VALUES] if column.category == TEXT else ():
            yield f"shape {shape}", each
        if column.category == NUMBER:
            yield from (("small", "0"), ("small", "-1"), ("large", str(self._greatest(column))))
        elif column.category == TEXT:
            yield "unknown", "zz"
            if seen and mentions(self.definition, "lower") | mentions(self.definition, "upper"):
                yield "case", seen[0].swapcase()

    def _update(self, column: Column, value: str, rows: list[Row]) -> Write:
        name, many = self.table.sql_name, len(rows) > 1
        sql = f"UPDATE {name} SET {column.sql_name} = {value}\nWHERE {self._where(rows)}"
        where = f"in {len(rows)} rows" if many else f"where {self._where(rows)}"
        return Write(f"update {column.name}", f"Setting {column.name} = {value} {where}", (sql,))

    def _delete(self, rows: list[Row]) -> Write:
        sql = f"DELETE FROM {self.table.sql_name} WHERE {self._where(rows)}"
        what = f"{len(rows)} rows" if len(rows) > 1 else f"the row where {self._where(rows)}"
        return Write("delete", f"Deleting {what}", (sql,))

    def _inserts(self, like: Row, given: Row, title: str, bare: bool = False) -> Iterator[Write]:
        """One, or none if no key is free. A `bare` one leaves out all that it can."""
        row: dict[Column, str | None] = {}
        for column in self.table.columns:
            optional = bool(column.default or column.nullable) and not column.primary_key
            unasked = bare or not like or column in self.free or self._is_added(column)
            if not column.generated and not (optional and unasked):
                row[column] = like.get(column) or self._any_value(column, like)
        if (key := self._free_key(row)) is not None:
            row = {c: v for c, v in (row | key | dict(given)).items() if not c.generated}
            names = ", ".join(each.sql_name for each in row)
            cells = ", ".join(self.change.literal(value, column) for column, value in row.items())
            rest = f"({names})\nVALUES ({cells})" if row else "DEFAULT VALUES"
            yield Write(title, title, (f"INSERT INTO {self.table.sql_name} {rest}",))

    def _any_value(self, column: Column, like: Row) -> str | None:
        if like and column.nullable:
            return like[column]
        known = self._targets(column) or list(values.edges(column, self.definition))[2:3]
        return known[0] if known else values.made_up(column)

    def _free_key(self, row: Row) -> dict[Column, str | None] | None:
        """Also for the columns that were unique before, so that only the gold's rules refuse."""
        found = {c: self._fresh(c) for c in row if self._was_unique(c) and not c.references}
        if not (key := [each for each in self.table.key if each in row]):
            return found
        if own := [each for each in key if not each.references]:
            return found | {own[-1]: self._fresh(own[-1])}
        taken = {tuple(each[c] for c in key) for each in self._rows}
        for column in key:
            for value in self._targets(column):
                if tuple(value if c is column else row[c] for c in key) not in taken:
                    return found | {column: value}
        return None

    def _fresh(self, column: Column) -> str | None:
        seen = self._seen(column)
        if column.category == NUMBER:
            return str(int(max(map(Decimal, seen), default=0)) + 1_000)
        if column.category == TEXT:
            return f"~{seen[0][1:]}" if seen else "a"
        return values.made_up(column)

    def _targets(self, column: Column) -> list[str]:
        if not column.target:
            return []
        return self._distinct(*column.target)

    def _seen(self, column: Column) -> list[str]:
        return self._distinct(self.table.sql_name, column.sql_name)

    def _distinct(self, table: str, name: str) -> list[str]:
        if (table, name) not in self._known:
            query = f"SELECT DISTINCT {name} FROM {table} WHERE {name} IS NOT NULL ORDER BY 1"
            self._known[table, name] = [row[0] or "" for row in self.change.after.run(query).rows]
        return self._known[table, name]

    @cached_property
    def _known(self) -> dict[tuple[str, str], list[str]]:
        return {}

    def _where(self, rows: list[Row]) -> str:
        key = self.table.key or [c for c in self.table.columns if c not in self.free][:1]
        return self.change.among(key, dict.fromkeys(tuple(r[c] for c in key) for r in rows))

    @cached_property
    def _rows(self) -> list[Row]:
        """Those that every right answer has under the same key."""
        table, key = self.table, ", ".join(each.sql_name for each in self.table.key) or "1"
        order = f" ORDER BY {key} LIMIT {_READ_ROWS}"
        found = self.change.after.run(select(table, (c.sql_name for c in table.columns)) + order)
        rows: list[Row] = [dict(zip(table.columns, each, strict=True)) for each in found.rows]
        if any(each in self.free for each in table.key):
            old = set(self.change.original.run(select(table, [key]) + order).rows)
            return [row for row in rows if tuple(row[each] for each in table.key) in old]
        return rows

    @cached_property
    def _kinds(self) -> list[Row]:
        """Rows that differ in what the definition looks at."""
        looked_at = [each for each in self.table.columns if mentions(self.definition, each.name)]
        few = [each for each in looked_at if len(self._seen(each)) <= _FEW]
        kinds: dict[tuple[object, ...], list[Row]] = {}
        for row in self._rows:
            kind = tuple(row[each] if each in few else row[each] is None for each in looked_at)
            kinds.setdefault(kind, []).append(row)
        pairs = [rows[n] for n in (0, -1) for rows in kinds.values() if len(rows) > -n]
        return pairs[:_KINDS_OF_ROW]

    @cached_property
    def _columns(self) -> list[Column]:
        """Those that the definition looks at, and the ones from which those are generated."""
        text, columns = self.definition, self.table.columns
        text += " ".join(c.default for c in columns if c.generated and mentions(text, c.name))
        writable = list(filter(self._is_writable, columns))
        found = [each for each in writable if mentions(text, each.name)] or writable[:1]
        return sorted(found, key=lambda each: bool(each.references))[:_COLUMNS]

    def _is_writable(self, column: Column) -> bool:
        return not (column.generated or column.primary_key or column in self.free)

    def _is_added(self, column: Column) -> bool:
        before = self.change.original.tables.get(self.table.sql_name)
        return bool(before and not before.column(column.name))

    def _newly_required(self, column: Column) -> bool:
        before = self.change.original.tables.get(self.table.sql_name)
        was = before and before.column(column.name)
        return not was or was.nullable

    def _was_unique(self, column: Column) -> bool:
        own = (e.definition for e in self.change.original.objects if e.table == self.table.sql_name)
        lines = (line for each in own for line in each.split(",\n"))
        return any(mentions(each, "unique") and mentions(each, column.name) for each in lines)

    @cached_property
    def _has_trigger(self) -> bool:
        return mentions(self.definition, "trigger")

    @cached_property
    def _is_unique(self) -> bool:
        return mentions(self.definition, "unique") or mentions(self.definition, "exclude")
