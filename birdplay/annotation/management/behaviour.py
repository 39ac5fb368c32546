"""Propose checks that write first: for triggers, constraints, defaults and routines that write.

Many writes are tried after the gold. Those are kept that go otherwise than they did before it,
with a few that go as before, since an answer must not do too much either.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from birdplay.annotation.management import values
from birdplay.annotation.management.change import LISTED_ROWS, Change, is_volatile, select
from birdplay.annotation.management.routines import Routine
from birdplay.annotation.management.rows import TableChange
from birdplay.annotation.management.sample import READ_ROWS
from birdplay.annotation.management.survey import (
    MOMENT,
    NUMBER,
    TEXT,
    Column,
    Survey,
    Table,
    mentions,
)
from birdplay.annotation.management.trials import Place, Trial, chosen
from birdplay.annotation.management.writes import Write, Writer
from birdplay.tasks.checks import Check

_TRIED_WRITES = 120
_CALLS = 12
_NO_RULE = ("42", "SQLITE_ERROR", "2D000")
"""The errors of SQL that is not understood, and of a procedure that commits inside a check."""
_ASKS_FOR_RULES = re.compile(r"(?i)\b(must|never|unique|(primary|foreign) key|constraint|not null)")


@dataclass(frozen=True)
class _Trials:
    change: Change
    definition: str
    subject: Table | None
    """What is written to. None for a routine."""
    changes: dict[str, TableChange]

    @cached_property
    def tables(self) -> list[Table]:
        """Those on which the definition can have an effect."""
        name = self.subject and self.subject.sql_name
        return [
            each.table
            for each in self.changes.values()
            if each.table is self.subject
            or mentions(self.definition, each.table.name)
            or (
                mentions(self.definition, "on delete")
                and any(c.target and c.target[0] == name for c in each.table.columns)
            )
        ]

    def accepts(self, write: Write) -> bool:
        return not self.change.after.run("", *write.statements).error

    def checks(self, writes: Iterable[Write]) -> Iterator[Check]:
        trials = list(filter(None, map(self._trial, islice(writes, _TRIED_WRITES))))
        effects = {place for each in trials for place in each.effects}
        free = self._free(trials, effects)
        verbs = set[str]()
        for trial in chosen(trials):
            title, statements = trial.write.title, trial.write.statements
            if trial.refused:
                yield Check(title=f"{title} is refused", write=statements, fails=True)
                continue
            watched, verb = set(effects), trial.write.kind.split()[0]
            # A trigger can swallow the very write that fires it.
            if mentions(self.definition, "trigger") and verb not in verbs:
                verbs.add(verb)
                watched |= trial.written
            if not watched:
                yield Check(title=f"{title} is allowed", write=statements)
            for table in self.tables:
                if own := [c for c in table.columns if (table.sql_name, c.name) in watched]:
                    yield self._observing(trial.write, table, own, free)

    def _trial(self, write: Write) -> Trial | None:
        """None if it was refused already before phase 1, and so tells nothing."""
        change, statements = self.change, write.statements
        if (sums := self._sums(change.after, *statements)) is None:
            error = change.after.run("", *statements)
            if (error.sqlstate or "").startswith(_NO_RULE):
                return None
            was = change.start.run("", *statements).error
            if was == error.error and change.original.run("", *statements).error == was:
                return None
            return Trial(write, True, set(), set(), was != error.error)
        before = self._sums(change.start, *statements)
        changed = {at for at in sums.keys() - self._incidental if sums[at] != self._untouched[at]}
        written = {at for at in changed if self.subject and at[0] == self.subject.sql_name}
        effects = changed - written
        if before is not None:
            did = {at for at in before.keys() - self._incidental if before[at] != self._was[at]}
            effects |= {at for at in (written | did) & sums.keys() if sums[at] != before.get(at)}
        elif self.subject and self.subject.sql_name not in change.start.tables:
            effects = changed
        new = before is None or any(sums[at] != before.get(at) for at in effects)
        return Trial(write, False, effects, written, new)

    @cached_property
    def _incidental(self) -> set[Place]:
        """The subject's columns that the clock or a sequence fills, with no help from the gold."""
        own = self.changes.get(self.subject.sql_name) if self.subject else None
        free = (
            (each for each in own.free if not mentions(self.definition, each.name)) if own else ()
        )
        return {(own.table.sql_name, each.name) for each in free if own}

    @cached_property
    def _untouched(self) -> dict[Place, int]:
        return self._sums(self.change.after) or {}

    @cached_property
    def _was(self) -> dict[Place, int]:
        return self._sums(self.change.start) or {}

    def _sums(self, survey: Survey, *write: str) -> dict[Place, int] | None:
        tables = [own for each in self.tables if (own := survey.tables.get(each.sql_name))]
        return survey.checksums(tables, *write, where=self._within_reach)

    @cached_property
    def _within_reach(self) -> dict[str, str]:
        """Of a large subject, the rows that the writes go to, since each write reads them twice."""
        table, original = self.subject, self.change.original
        if not (table and table.sql_name in original.sizes and len(table.key) == 1):
            return {}
        (key,), own = table.key, original.tables[table.sql_name]
        large = original.sizes[own.sql_name] > LISTED_ROWS
        if not (large and key.category == NUMBER and key in own.key):
            return {}
        name = key.sql_name
        first = f"({select(own, [name])} ORDER BY 1 LIMIT 1 OFFSET {READ_ROWS - 1})"
        low, high = original.ask(select(own, [first, f"max({name})"])).rows[0]
        return {own.sql_name: f"{name} <= {low} OR {name} > {high}"}

    def _free(self, trials: Sequence[Trial], effects: set[Place]) -> set[Place]:
        """The columns whose values the clock, chance, a sequence or the user's name decides."""
        found, clock = set(), is_volatile(self.definition)
        for table in self.tables:
            for column in table.columns:
                at, filled = (table.sql_name, column.name), table is not self.subject
                if column.is_serial and not self.changes[table.sql_name].before:
                    found.add(at)
                numbered = column.is_serial or (table.key == [column] and not column.references)
                timed = _is_timed(column) or column.name.endswith("_by")
                if column in self.changes[table.sql_name].free or (
                    at in effects and ((filled and numbered) or (clock and timed))
                ):
                    found.add(at)
        for trial in values.spread([each for each in trials if each.effects], 3):
            first, second = (
                self._sums(each, *trial.write.statements) or {}
                for each in (self.change.after, self.change.again)
            )
            found |= {at for at in first if first[at] != second.get(at)}
        return found

    def _observing(self, write: Write, table: Table, own: list[Column], free: set[Place]) -> Check:
        change, title = self.change, f"{write.title} leaves {table.name} right"
        columns = [c for c in table.columns if c in own or c.primary_key]
        fixed = [c for c in columns if (table.sql_name, c.name) not in free]
        where = self._within_reach.get(table.sql_name, "")
        if change.after.sizes[table.sql_name] > LISTED_ROWS and not where:
            statements = (*write.statements, *change.in_utc(fixed))
            return Check(title=title, write=statements, query=change.checksum(table, fixed))
        shown = [each.shown for each in fixed]
        shown += [self._is_now(c) for c in own if c not in fixed and _is_timed(c)]
        return change.computing(title, select(table, shown, where), write=write.statements)

    def _is_now(self, column: Column) -> str:
        name = column.sql_name
        if self.change.after.on_postgres and column.category != MOMENT:
            return f"{name} IS NOT NULL AS is_set"
        if self.change.after.on_postgres:
            now = f"now()::{column.type}"
            return f"({name} BETWEEN {now} AND {now} + interval '1 minute') IS TRUE AS is_now"
        return f"coalesce(abs(julianday(date({name})) - julianday(date('now'))) <= 1, 0) AS is_now"


def of_tables(change: Change, changes: dict[str, TableChange]) -> Iterator[Check]:
    has_trigger = any(each.kind == "trigger" for each in change.made)
    for name, table in change.after.tables.items():
        own = changes.get(name)
        # A table that comes with a trigger is its log, and one with rows was made for those.
        only_rows = change.after.sizes.get(name) and not _ASKS_FOR_RULES.search(change.request)
        is_filled = own and not own.before and (has_trigger or only_rows)
        attached = any(e.table == name and e.kind == "trigger" for e in change.made)
        if not (definition := _attached_to(change, table)) or (is_filled and not attached):
            continue
        if own or attached:
            trials = _Trials(change, definition, table, changes)
            writer = Writer(change, table, definition, own.free if own else [], trials.accepts)
            yield from trials.checks(writer.writes())


def of_routine(routine: Routine, changes: dict[str, TableChange]) -> Iterator[Check]:
    """For one that writes."""
    calls = [*values.spread(routine.arguments, _CALLS), *routine.absent]
    writes = (
        Write(f"call it {n}", f"Calling {sql.partition(' ')[2]}", (sql,))
        for n, sql in enumerate(map(routine.call, calls))
    )
    trials = _Trials(routine.change, routine.text, None, changes)
    checks = list(trials.checks(writes))
    yield from checks
    answered = [each.write[0] for each in checks if not each.fails and not routine.is_procedure]
    for call in values.spread(list(dict.fromkeys(answered)), 2):
        first, second = (routine.change.after.run(call).rows for _ in range(2))
        if first == second != (("",),) and "return" in routine.change.request.lower():
            title = f"{call.removeprefix('SELECT ')} returns the right value"
            yield routine.change.computing(title, call)


def _attached_to(change: Change, table: Table) -> str:
    """The rules that are new or gone on the table. A follow-up must keep phase 1's."""

    def rules(survey: Survey) -> set[str]:
        found = {
            survey.with_routines(each.definition)
            for each in survey.objects
            if each.table == table.sql_name
            and (each.kind in ("trigger", "constraint") or mentions(each.definition, "unique"))
        }
        found |= {
            each.definition
            for each in survey.objects
            if f"REFERENCES {table.sql_name}(" in each.definition and "ON DELETE" in each.definition
        }
        own = survey.tables.get(table.sql_name)
        return found | {
            f"{c.name} {c.default} {'required' * (not c.nullable)}"
            for c in (own.columns if own else ())
            if c.default or c.generated or not c.nullable
        }

    original, start, now = map(rules, (change.original, change.start, change.after))
    return "\n".join(sorted((now ^ original) | (now ^ start)))


def _is_timed(column: Column) -> bool:
    """SQLite keeps times as text."""
    return column.category == MOMENT or (column.category == TEXT and column.name.endswith("_at"))
