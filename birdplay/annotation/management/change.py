"""A database before and after a gold, and what the request leaves free about the difference."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from birdplay.annotation.management.survey import NUMBER, Column, Object, Survey, Table, mentions
from birdplay.annotation.management.values import number
from birdplay.db.catalog import literal
from birdplay.db.lexer import VOLATILE
from birdplay.db.result import TextRow
from birdplay.tasks.checks import DEFAULT_PLACES, STORED_PLACES, Check
from birdplay.tasks.task import Conditions

LISTED_ROWS = 5_000
"""A table with more is compared by a checksum, so that a verdict stays quick."""
_WHO = re.compile(r"(?i)\b(current_user|current_role|session_user|user)\b")
_NOTHING = re.compile(r"(?i)\b(null|blank|exists?|unknown|no such|not found|missing|has no|none)\b")


@dataclass(frozen=True)
class Change:
    """A follow-up is compared with the state before phase 1, whose freedoms it inherits."""

    original: Survey
    start: Survey
    """The state from which this phase begins."""
    after: Survey
    again: Survey
    """After a second run of the same golds, which shows what the clock or chance decides."""
    request: str
    golds: str
    conditions: Conditions

    @cached_property
    def made(self) -> list[Object]:
        """The objects that were created or altered."""
        had = {*self.original.objects}
        return [each for each in self.after.objects if each not in had]

    @cached_property
    def dropped(self) -> list[Object]:
        left = {each[:2] for each in self.after.objects}
        had = dict.fromkeys([*self.original.objects, *self.start.objects])
        return [each for each in had if each[:2] not in left]

    @cached_property
    def reads_clock(self) -> bool:
        return is_volatile(self.after.with_routines(self.golds))

    @cached_property
    def reads_reals(self) -> bool:
        """Whether it works with single precision, in which equal formulas give unequal digits."""
        views = (each.definition for each in self.made if each.kind.endswith("view"))
        text = self.after.with_routines("\n".join([self.golds, *views]))
        return self.after.on_postgres and any(
            column.type == "real" and mentions(text, column.name)
            for table in self.after.tables.values()
            for column in table.columns
            if mentions(text, table.name)
        )

    def computing(self, title: str, query: str, **more: Any) -> Check:
        """A check of numbers that an answer works out."""
        options = {"places": self.places, "approximate": self.reads_reals} | more
        return Check.model_validate({"title": title, "query": query, **options})

    @property
    def places(self) -> int:
        """For the numbers that an answer works out."""
        asked = self.conditions.decimal
        return min(asked, STORED_PLACES) if asked >= 0 else DEFAULT_PLACES

    @property
    def speaks_of_nothing(self) -> bool:
        """Whether the request says what is to happen with what is missing. If not, anything may."""
        return bool(_NOTHING.search(self.request))

    def asked_for(self, objects: Iterable[Object]) -> list[Object]:
        """What the request does not name is taken for a helper, unless it names nothing."""
        names = [each.name for each in self.made] + [
            each.name
            for name, each in self.after.tables.items()
            if name not in self.original.tables
        ]
        any_named = any(mentions(self.request, each) for each in names)
        return [each for each in objects if mentions(self.request, each.name) or not any_named]

    def names_columns(self, table: Table) -> bool:
        return all(mentions(self.request, each.name) for each in table.columns)

    def is_new(self, table: Table, column: Column) -> bool:
        """Whether its name or its type is the gold's doing."""
        before = self.original.tables.get(table.sql_name)
        was = before and before.column(column.name)
        return not was or was.type != column.type

    def is_optional(self, table: Table, column: Column) -> bool:
        """Whether it only numbers the rows of a new table, and was not asked for."""
        is_new = table.sql_name not in self.original.tables
        return is_new and column.is_serial and not mentions(self.request, column.name)

    def literal(self, value: str | None, column: Column | None = None) -> str:
        if value is None:
            return "NULL"
        is_number = column and column.category == NUMBER and number(value) is not None
        return value if is_number else literal(value)

    def among(self, columns: Sequence[Column], rows: Iterable[TextRow]) -> str:
        """The condition that a row has one of these keys."""
        listed = [", ".join(map(self.literal, row, columns)) for row in rows]
        names = ", ".join(each.sql_name for each in columns)
        if len(listed) == 1 == len(columns):
            return f"{names} = {listed[0]}"
        if len(columns) == 1:
            return f"{names} IN ({', '.join(listed)})"
        tuples = ", ".join(f"({each})" for each in listed)
        return f"({names}) IN ({'VALUES ' * (not self.after.on_postgres)}{tuples})"

    def checksum(self, table: Table, columns: Sequence[Column], where: str = "") -> str:
        """A query for one row, which names the table and changes with any of these cells."""
        names = ", ".join(each.sql_name for each in columns)
        if not self.after.on_postgres:  # SQLite has no hash function.
            sums = (f"total({c.sql_name}) + total(length(quote({c.sql_name})))" for c in columns)
            total = " + ".join(sums) or "0"
        else:
            total = f"sum(hashtextextended(ROW({names})::text, 0))"
        label = f"{literal(table.name)} AS name, count(*) AS row_count, {total} AS checksum"
        return f"SELECT {label} FROM {table.sql_name}{clause(where)}"

    def in_utc(self, columns: Iterable[Column]) -> tuple[str, ...]:
        """What a checksum needs first, since a `timestamptz` is spelled in the session's zone."""
        zoned = self.after.on_postgres and any(re.search("with time|tstz", c.type) for c in columns)
        return ("SET LOCAL TIME ZONE 'UTC'",) * zoned


def is_volatile(sql: str) -> bool:
    """Whether it depends on the clock, on chance or on who runs it."""
    return bool(VOLATILE.search(sql) or _WHO.search(sql))


def select(table: Table, columns: Iterable[str], where: str = "") -> str:
    return f"SELECT {', '.join(columns) or 'count(*)'} FROM {table.sql_name}{clause(where)}"


def clause(where: str) -> str:
    return f"\nWHERE {where}" if where else ""
