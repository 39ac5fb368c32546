"""Propose the checks of the tables' rows: those that the gold writes, and all the others."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from birdplay.annotation.management.change import LISTED_ROWS, Change, is_volatile, select
from birdplay.annotation.management.survey import NUMBER, Column, Survey, Table, mentions
from birdplay.annotation.management.values import number
from birdplay.db.result import TextRow
from birdplay.settings import MAX_GRADED_ROWS
from birdplay.tasks.checks import STORED_PLACES, Check

_LISTED_KEYS = 200


@dataclass(frozen=True)
class TableChange:
    change: Change
    table: Table

    @cached_property
    def before(self) -> Table | None:
        return self.change.original.tables.get(self.table.sql_name)

    @cached_property
    def written(self) -> list[Column]:
        """The columns that are new, or whose values are not as they were."""
        was = self.before and self.change.original.checksums([self.before])
        if self._sums == was:
            return [each for each in self.table.columns if self.change.is_new(self.table, each)]
        return self._differing(was or {}) or list(self.table.columns)

    @cached_property
    def free(self) -> list[Column]:
        """The columns in which a right answer may leave other values than the gold."""
        found = [each for each in self.table.columns if is_volatile(each.default)]
        if self.written:
            found += self._differing(self.change.again.checksums([self.table]) or {})
            found += [each for each in self.written if self._days_from_now(each) is not None]
            found += filter(self._is_numbered, self.table.columns)
            found += filter(self._refers_to_free, self.written)
        return [each for each in self.table.columns if each in found]

    @property
    def fixed(self) -> list[Column]:
        return [each for each in self.table.columns if each not in self.free]

    @property
    def is_anonymous(self) -> bool:
        """Whether it is new, and an answer may call its columns what it likes."""
        return not (self.before or self.free or self.change.names_columns(self.table))

    def checks(self) -> Iterator[Check]:
        table, where = self.table, self._where
        if self.is_anonymous and self._size <= LISTED_ROWS:
            title = f"{table.name} has the right rows"
            yield self.change.computing(title, select(table, "*"), any_column_order=True)
        elif not where and (kept := self._beside_inexact):
            columns = [each for each in self.fixed if each not in kept]
            yield self.check(f"{table.name} has the right rows", columns, "", clocks=True)
            yield self.check(f"{table.name} keeps its other values", table.key + kept, "")
        elif not where:
            yield self.check(f"{table.name} has the right rows", self.fixed, "", clocks=True)
        else:
            columns = self.fixed
            if not self._inserted and self._updated:
                columns = [each for each in columns if each.primary_key or each in self._updated]
            elif not self._inserted:
                columns = table.key
            yield self.check(f"The right rows of {table.name} {self._verb}", columns, where, True)
            others = [each for each in self.fixed if each.primary_key or each not in columns]
            if len(others) > len(table.key) and self._touched:
                yield self.check("Those rows keep their other values", others, where)
            rest = f"NOT ({where})"
            old = [each for each in table.columns if not is_volatile(each.default)]
            yield self.check(f"The other rows of {table.name} stay as they are", old, rest)

    def check(self, title: str, columns: list[Column], where: str, clocks: bool = False) -> Check:
        change, table = self.change, self.table
        count = change.after.ask(select(table, (), where)).rows[0][0]
        computed = any(change.is_new(table, each) for each in columns)
        if int(count or 0) > (MAX_GRADED_ROWS if computed else LISTED_ROWS):
            query = change.checksum(table, columns, where)
            return Check(title=title, write=change.in_utc(columns), query=query)
        shown = [each.shown for each in columns]
        loose = (c for c in self.free if c in self.written and not change.is_optional(table, c))
        shown += map(self._loosely, loose if clocks else ())
        query, inexact = select(table, shown, where), clocks and change.reads_reals
        if computed:
            return change.computing(title, query)
        return Check(title=title, query=query, places=STORED_PLACES, approximate=inexact)

    @property
    def _beside_inexact(self) -> list[Column]:
        """The columns that must stay exactly, while those that are written may be a little off."""
        key = self.table.key
        if not (self.change.reads_reals and key) or any(each in self.free for each in key):
            return []
        return [each for each in self.fixed if each not in (*key, *self.written)]

    def _loosely(self, column: Column) -> str:
        """What still holds of a value that the clock, chance or a sequence decides."""
        name, days = column.sql_name, self._days_from_now(column)
        old_rows_count = self.before and not self._where and len(self._touched) < self._size
        if days is None or old_rows_count:  # Their dates would come near today's one day.
            return f"{name} IS NOT NULL AS is_set"
        if self.change.after.on_postgres:
            ahead = f"{name}::date - current_date"
        else:
            ahead = f"julianday(date({name})) - julianday(date('now'))"
        slack = 1 if abs(days) < 28 else 3  # Time zones differ, and so do months.
        return f"{ahead} BETWEEN {days - slack} AND {days + slack} AS on_time"

    def _days_from_now(self, column: Column) -> int | None:
        """If the gold gives it one date, which it has from the clock."""
        change = self.change
        triggers = (e.definition for e in change.after.objects if e.table == self.table.sql_name)
        code = column.default + change.after.with_routines(" ".join(triggers))
        if not (change.reads_clock or is_volatile(code)):
            return None
        at = self.table.columns.index(column)
        old = {None, *(row[at] for row in self._was)}
        days = {(row[at] or "")[:10] for row in self._touched if row[at] not in old}
        if len(days) != 1 or (day := days.pop()) in change.golds:
            return None
        with contextlib.suppress(ValueError):
            return (date.fromisoformat(day) - date.today()).days if "-" in day else None
        return None

    def _is_numbered(self, column: Column) -> bool:
        """Whether new rows took the next free numbers, which they may do in any order."""
        alone = self.table.key == [column] and not column.references
        if column.category != NUMBER or not (alone or column.is_serial):
            return False
        at = self.table.columns.index(column)
        old = {row[at] for row in self._was}
        new = {row[at] or "" for row in self._touched if row[at] not in old}
        if not new or not all(each.isdecimal() for each in new):
            return False
        if all(mentions(self.change.golds, n) and mentions(self.change.request, n) for n in new):
            return False
        first = max((int(each) for each in old if each and each.isdecimal()), default=0) + 1
        follows = bool(old) and new == set(map(str, range(first, first + len(new))))
        is_row_id = not self.change.after.on_postgres and column.type == "integer"
        return column.is_serial or follows or (is_row_id and str(first) in new and not old)

    def _refers_to_free(self, column: Column) -> bool:
        table = column.target and self.change.after.tables.get(column.target[0])
        if not (table and column.target and (key := table.column(column.target[1]))):
            return False
        parent = TableChange(self.change, table)
        return bool(parent.written) and parent._is_numbered(key)

    def _differing(self, sums: dict[tuple[str, str], int]) -> list[Column]:
        places = (((self.table.sql_name, each.name), each) for each in self.table.columns)
        return [each for at, each in places if self._sums.get(at) != sums.get(at)]

    @cached_property
    def _sums(self) -> dict[tuple[str, str], int]:
        return self.change.after.checksums([self.table]) or {}

    @property
    def _size(self) -> int:
        return self.change.after.sizes[self.table.sql_name]

    @cached_property
    def _was(self) -> list[TextRow]:
        """With NULL in the columns that it lacked."""
        return self._rows(self.change.original) if self.before else []

    @cached_property
    def _now(self) -> list[TextRow]:
        return self._rows(self.change.after)

    def _rows(self, survey: Survey) -> list[TextRow]:
        own = survey.tables[self.table.sql_name]
        names = (c.sql_name if own.column(c.name) else "NULL" for c in self.table.columns)
        # Of a very large table, the end is where the new rows are.
        key = [f"{each.sql_name} DESC" for each in own.key]
        order = f" ORDER BY {', '.join(key)}" if key else ""
        if self._size > MAX_GRADED_ROWS and not self.change.reads_clock:
            order += f" LIMIT {LISTED_ROWS}"
        return list(survey.ask(select(own, names) + order).rows)

    @cached_property
    def _touched(self) -> list[TextRow]:
        return list((Counter(self._now) - Counter(self._was)).elements())

    def _keys(self, rows: list[TextRow]) -> dict[TextRow, TextRow]:
        places = [self.table.columns.index(each) for each in self.table.key]
        return {tuple(row[at] for at in places): row for row in rows}

    @cached_property
    def _inserted(self) -> bool:
        return bool(self._keys(self._touched).keys() - self._keys(self._was).keys())

    @cached_property
    def _deleted(self) -> list[TextRow]:
        now = self._keys(self._now)
        return [key for key in self._keys(self._was) if key not in now]

    @cached_property
    def _updated(self) -> list[Column]:
        was = self._keys(self._was)
        pairs = [(was[key], row) for key, row in self._keys(self._touched).items() if key in was]
        columns = enumerate(self.table.columns)
        return [each for at, each in columns if any(old[at] != new[at] for old, new in pairs)]

    @property
    def _verb(self) -> str:
        done = {"inserted": self._inserted, "updated": self._updated, "deleted": self._deleted}
        return "are " + " or ".join(verb for verb, any_ in done.items() if any_)

    @cached_property
    def _where(self) -> str:
        """The rows that the gold writes. Blank if they are most, or no key tells them apart."""
        key, was = self.table.key, self._keys(self._was)
        keys = [*self._keys(self._touched), *self._deleted][::-1]
        reshaped = any(self.change.is_new(self.table, each) for each in self.table.columns)
        if not (key and was and keys) or reshaped or len(self._now) < self._size:
            return ""
        if not any(each in self.free for each in key):
            few = len(keys) <= _LISTED_KEYS and len(keys) < len(was) + self._inserted * len(keys)
            return self.change.among(key, keys) if few else ""
        old = [each for each in keys if each in was]
        if len(key) > 1 or key[0].category != NUMBER or len(old) > _LISTED_KEYS:
            return ""
        last = number(next(iter(was))[0])
        if last is None or any((number(e[0]) or last) <= last for e in keys if e not in was):
            return ""
        return f"{key[0].sql_name} > {last}" + f" OR {self.change.among(key, old)}" * bool(old)


def of_other_tables(change: Change, tables: list[TableChange]) -> Iterator[Check]:
    """For those that the gold leaves alone."""
    same = [each for each in tables if not each.written]
    if not change.after.on_postgres:
        for each in same:
            yield each.check(f"{each.table.name} stays as it is", each.fixed, "")
    elif same:
        yield Check(
            title=f"The {'other ' * (len(same) < len(tables))}tables keep their rows",
            write=change.in_utc(column for each in same for column in each.fixed),
            query="\nUNION ALL ".join(change.checksum(each.table, each.fixed) for each in same),
        )
