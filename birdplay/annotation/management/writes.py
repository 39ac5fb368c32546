"""Writes to try on a table, which may fire its triggers or run into its constraints."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import chain, islice, permutations, zip_longest
from typing import NamedTuple

from birdplay.annotation.management import values
from birdplay.annotation.management.change import clause, select
from birdplay.annotation.management.sample import FEW, READ_ROWS, Row, Sample
from birdplay.annotation.management.survey import NUMBER, TEXT, Column, mentions

_BULK_ROWS = 60
_COLUMNS = 5
_DATA_VALUES = 6
_COMPARED = r'"?\)*(?:::[\w ]+)?\s*[<>!=]+\s*\(*(?:\w+\.)?"?'


class Write(NamedTuple):
    kind: str
    """Those of one kind and outcome tell the same."""
    title: str
    statements: tuple[str, ...]
    edge: tuple[str, Decimal] | None = None
    """What is set to a number that was chosen to be near a limit, and that number."""

    @property
    def family(self) -> str:
        return " ".join(self.kind.split()[:2])


@dataclass(frozen=True)
class Writer(Sample):
    accepts: Callable[[Write], bool]

    def writes(self) -> Iterator[Write]:
        """The most telling come first."""
        rows, first = self.kinds, self.kinds[0] if self.kinds else {}
        yield from self._in_bulk()
        for n, row in enumerate(rows or [{}]):
            yield from self._inserts(f"insert copy {n}", row, {})
        if not self._has_trigger:
            yield from self._inserts("insert bare", first, {}, bare=True)
        if not rows or not self.table.key:
            for write in self._inserts("insert twice", {}, {}):
                yield Write(write.kind, "Inserting the same row twice", write.statements * 2)
        for row in rows:
            yield self._delete("delete one", [row])
        for column in self._columns:
            yield from self._at_the_limit(column)
        for column, other in permutations(self._columns, 2):
            yield from self._level_with(column, other)
        for column in self.table.columns if self._has_trigger else ():
            yield from self._under_each_parent(column, first)
        # The columns take turns, since there may be no time for all their values.
        pools = ([(column, *each) for each in self._pool(column)] for column in self._columns)
        for column, kind, value in filter(None, chain.from_iterable(zip_longest(*pools))):
            near = kind.startswith("edge") and column.category == NUMBER
            edge = (column.name, Decimal(value or 0)) if near else None
            for write in self._inserts(f"insert {kind} {column.name}", first, {column: value}):
                yield write._replace(edge=edge)
            others = [row for row in rows if row[column] != value]
            if self._may_update(column):
                for n, row in enumerate(others[: 3 if kind.startswith("like") else 1]):
                    text = self.change.literal(value, column)
                    yield self._update(f"update {kind} {n}", column, text, [row])

    def _in_bulk(self) -> Iterator[Write]:
        """Every row of a small table, so that a rare kind is among them."""
        if not self.rows:
            return
        rows = values.spread(self.rows, _BULK_ROWS) if len(self.rows) >= READ_ROWS else None
        yield self._delete("delete all", rows)
        if not self._has_trigger:
            return
        for column in filter(self._may_update, self._columns):
            name = column.sql_name
            yield self._update("update same", column, name, rows)
            if column.category == NUMBER and not column.references:
                yield self._update("update all 1", column, f"{name} + 1", rows)
                yield self._update("update all 2", column, f"round({name} / 2)", rows)
            for n, value in enumerate(values.spread(self.seen(column), 2)):
                text = self.change.literal(value, column)
                yield self._update(f"update every {n}", column, text, rows)
        others = (c for c in self.table.columns if c not in self._columns and self.seen(c))
        for column in islice(filter(self._may_update, filter(self._is_writable, others)), 1):
            text = self.change.literal(self.seen(column)[0], column)
            yield self._update("update other", column, text, rows)

    def _under_each_parent(self, column: Column, like: Row) -> Iterator[Write]:
        """One of each kind that the trigger tells apart, which may have no rows here yet."""
        parent = column.target and self.change.after.tables.get(column.target[0])
        if not (parent and column.target and mentions(self.definition, parent.name)):
            return
        read = [c for c in parent.columns if mentions(self.definition, c.name)]
        folded = (f"lower(trim({c.sql_name}))" if c.category == TEXT else c.sql_name for c in read)
        few = [each for each in folded if len(self.distinct(parent.sql_name, each)) <= FEW]
        few += [f"{each.sql_name} IS NULL" for each in read if each.nullable]
        query = f"{select(parent, [f'min({column.target[1]})'])} GROUP BY {', '.join(few)}"
        found = self.change.after.run(f"{query} ORDER BY 1").rows if few else ()
        for n, (value,) in enumerate(found[:FEW]):
            for write in self._inserts(f"insert parent {n}", like, {column: value}):
                yield write
                if mentions(self.definition, "delete"):
                    where = self.change.among([column], [(value,)])
                    both = (*write.statements, f"DELETE FROM {self.table.sql_name} WHERE {where}")
                    yield Write(f"delete parent {n}", f"{write.title} and deleting it", both)

    def _at_the_limit(self, column: Column) -> Iterator[Write]:
        """The greatest number that is allowed and the next, where that depends on other data."""
        if column.category != NUMBER or column.references or not self._has_trigger:
            return
        for n, row in enumerate(values.spread(self.rows, 3)):

            def updates(number: str, row: Row = row, n: int = n) -> list[Write]:
                return [self._update(f"update limit {n}", column, number, [row])]

            def inserts(number: str, row: Row = row, n: int = n) -> list[Write]:
                return list(self._inserts(f"insert limit {n}", row, {column: number}))

            yield from self._bisected(updates, values.number(row[column]) or Decimal(0), column)
            yield from self._bisected(inserts, Decimal(1), column) if not n else ()

    def _level_with(self, column: Column, other: Column) -> Iterator[Write]:
        """On and beside another column's value, where the definition compares the two."""
        one, two = (rf"(?<!\w){re.escape(each.name)}(?!\w)" for each in (column, other))
        compared = re.search(rf"(?i){one}{_COMPARED}{two}", self.definition)
        row = next((each for each in self.rows if each[column] and each[other]), None)
        for steps in (-1, 0, 1) if compared and row else ():
            if row and (value := values.beside(column, row[other] or "", steps)):
                kind, text = f"level {other.name} {steps}", self.change.literal(value, column)
                inserts = self._inserts(f"insert {kind}", row, {column: value})
                edge = f"{column.name} {other.name}", Decimal(steps)
                for write in (*inserts, self._update(f"update {kind}", column, text, [row])):
                    yield write._replace(edge=edge)

    def _bisected(
        self, writes: Callable[[str], list[Write]], low: Decimal, column: Column
    ) -> list[Write]:
        def allowed(number: Decimal) -> bool:
            return all(map(self.accepts, writes(format(number, "f"))))

        high, step = self.greatest(column), values.step_of(column)
        if allowed(high) or not allowed(low):
            return []
        while high - low > step and low < (middle := ((low + high) / 2).quantize(step)) < high:
            low, high = (middle, high) if allowed(middle) else (low, middle)
        pairs = ((each, write) for each in (low, high) for write in writes(format(each, "f")))
        return [write._replace(edge=(write.kind, each)) for each, write in pairs]

    def _pool(self, column: Column) -> Iterator[tuple[str, str | None]]:
        """Each value with its kind. A trigger is spared those that a request seldom settles."""
        seen, is_rule = self.seen(column), not self._has_trigger
        may_be_null = column.nullable or self.newly_required(column)
        if may_be_null and (is_rule or self.change.speaks_of_nothing):
            yield "null", None
        folds = re.search(r"(?i)\b(lower|upper|nocase|ilike)\b|~\*", self.definition)
        if column.category == TEXT and folds:
            own = (row[column] or "" for row in reversed(self.kinds))
            yield from (("case", each.swapcase()) for each in islice(filter(None, own), 1))
        for each in dict.fromkeys(values.edges(column, self.definition)):
            if not column.references and (is_rule or not each.startswith("-")):
                yield f"edge {each}", each
        for n, row in enumerate(self.kinds if self._is_unique else ()):
            if row[column] is not None:
                yield f"like {n}", row[column]
        if column.category == NUMBER and is_rule:
            yield from (("small", "0"), ("small", "-1"), ("large", str(self.greatest(column))))
        elif column.category == TEXT and is_rule:
            yield "unknown", "zz"
        for n, each in enumerate(values.spread(seen, _DATA_VALUES if len(seen) > FEW else FEW)):
            yield f"seen {n * (len(seen) <= FEW)}", each
        shapes = {re.sub(r"\d", "9", re.sub(r"[^\W\d]+", "a", each)): each for each in seen}
        for n, each in enumerate(list(shapes.values())[:_DATA_VALUES]):
            yield from [(f"shape {n}", each)] * (column.category == TEXT and len(seen) > FEW)

    def _update(self, kind: str, column: Column, value: str, rows: list[Row] | None) -> Write:
        """With no `rows`, of all."""
        where = self.where(rows) if rows else ""
        sql = f"UPDATE {self.table.sql_name} SET {column.sql_name} = {value}{clause(where)}"
        title = f"Setting {column.name} = {value} in {self._said(rows)}"
        return Write(f"{kind} {column.name}", title, (sql,))

    def _delete(self, kind: str, rows: list[Row] | None) -> Write:
        sql = f"DELETE FROM {self.table.sql_name}{clause(self.where(rows) if rows else '')}"
        return Write(kind, f"Deleting {self._said(rows)}", (sql,))

    def _said(self, rows: list[Row] | None) -> str:
        if rows and len(rows) == 1 and self.table.key:
            return f"row {'/'.join(str(rows[0][each]) for each in self.table.key)}"
        return "some rows" if rows else "every row"

    def _inserts(self, kind: str, like: Row, given: Row, bare: bool = False) -> Iterator[Write]:
        """One, or none if no key is free. A `bare` one leaves out all that it can."""
        row: dict[Column, str | None] = {}
        is_new = self.table.sql_name not in self.change.original.tables
        for column in self.table.columns:
            optional = bool(column.default or column.nullable) and not column.primary_key
            unasked = bare or column in self.free or self.is_added(column)
            left_out = optional and (unasked or (is_new and column.default))
            if not (column.generated or left_out or (is_new and column.is_serial)):
                row[column] = like.get(column) or self.any_value(column, like)
        if (key := self.free_key(row | dict(given), given)) is not None:
            row = {c: v for c, v in (row | key | dict(given)).items() if not c.generated}
            names = ", ".join(each.sql_name for each in row)
            cells = ", ".join(self.change.literal(value, column) for column, value in row.items())
            rest = f"({names})\nVALUES ({cells})" if row else "DEFAULT VALUES"
            said = (f"a row with {c.name} = {self.change.literal(v, c)}" for c, v in given.items())
            plain = f"a row like {self._said([like])}" if like else "a row"
            title = f"Inserting {next(said, 'only what is required' if bare else plain)}"
            yield Write(kind, title, (f"INSERT INTO {self.table.sql_name} {rest}",))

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

    def _may_update(self, column: Column) -> bool:
        """A request for a trigger seldom says what moving a row to another parent does."""
        name = re.escape(column.name)
        moves = re.search(rf"(?i)(old\.|\bof ){name} *(<>|!=|is distinct|on )", self.definition)
        return not (column.references and self._has_trigger) or bool(moves)

    @cached_property
    def _has_trigger(self) -> bool:
        return mentions(self.definition, "trigger")

    @cached_property
    def _is_unique(self) -> bool:
        return mentions(self.definition, "unique") or mentions(self.definition, "exclude")
