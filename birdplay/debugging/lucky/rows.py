"""Rows, changes to them, and the SQL that makes and checks those changes."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from birdplay.db import catalog
from birdplay.db.result import TextRow
from birdplay.db.values import BytesText, NumberText
from birdplay.debugging.lucky.schema import Key, Relation
from birdplay.tasks.dataset import Dialect

Cell = str | None
NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
_NUMERIC_TYPE = re.compile(r"(smallint|integer|bigint|numeric)\b(?!.*\[)")
_WITHOUT_EQUALITY = ("json", "xml", "point", "polygon")


@dataclass(frozen=True)
class Row:
    relation: Relation
    cells: TextRow

    def at(self, key: Key) -> TextRow:
        return tuple(self.cells[n] for n in key)

    def but(self, cells: Mapping[int, Cell]) -> "Row":
        return Row(self.relation, tuple(cells.get(n, old) for n, old in enumerate(self.cells)))

    @property
    def key(self) -> Key:
        """The columns that a statement finds it by."""
        key, columns = self.relation.primary_key, self.relation.columns
        if key and None not in self.at(key):
            return key
        return tuple(n for n, each in enumerate(columns) if each.type not in _WITHOUT_EQUALITY)

    @property
    def where(self) -> str:
        return matching(self.relation, self.key, self.at(self.key))


@dataclass(frozen=True)
class Change:
    before: Row | None
    after: Row | None

    @property
    def row(self) -> Row:
        row = self.before or self.after
        assert row
        return row

    @property
    def assigned(self) -> dict[int, Cell]:
        """What an update sets."""
        if not (self.before and self.after):
            return {}
        pairs = enumerate(zip(self.before.cells, self.after.cells, strict=True))
        return {n: new for n, (old, new) in pairs if old != new}


Changes = tuple[Change, ...]


def inserts(rows: Iterable[Row]) -> Changes:
    return tuple(Change(None, row) for row in rows)


def merged(changes: Iterable[Change]) -> Changes:
    """With one change for each row."""
    kept: list[Change] = []
    for change in changes:
        earlier = [n for n, each in enumerate(kept) if each.after and each.after == change.before]
        if earlier:
            kept[earlier[0]] = Change(kept[earlier[0]].before, change.after)
        else:
            kept.append(change)
    return tuple(each for each in kept if each.before != each.after)


def literal(relation: Relation, position: int, cell: Cell) -> str:
    if cell is None:
        return "NULL"
    if isinstance(cell, BytesText):
        return f"X'{cell[2:]}'"
    bare = isinstance(cell, NumberText)
    if relation.dialect is Dialect.POSTGRES:
        bare = bool(_NUMERIC_TYPE.match(relation.columns[position].type))
    return cell if bare and NUMBER.fullmatch(cell) else catalog.literal(cell)


def matching(relation: Relation, key: Key, cells: TextRow) -> str:
    return " AND ".join(
        f"{relation.columns[n].sql_name} {'IS' if cell is None else '='} "
        + literal(relation, n, cell)
        for n, cell in zip(key, cells, strict=True)
    )


def statements(changes: Changes) -> tuple[str, ...]:
    """Like changes that follow each other share a statement."""
    alike = groupby(changes, lambda c: (c.row.relation, not c.before, not c.after, c.assigned))
    return tuple(_statement(list(group)) for _, group in alike)


def _statement(changes: Sequence[Change]) -> str:
    first, rows = changes[0], [change.row for change in changes]
    relation = first.row.relation
    table, names = relation.table.sql_name, [column.sql_name for column in relation.columns]
    if not first.before:
        given = [n for n in range(len(names)) if n not in relation.generated]
        values = (", ".join(literal(relation, n, row.cells[n]) for n in given) for row in rows)
        return (
            f"INSERT INTO {table} ({', '.join(names[n] for n in given)}) "
            f"{'OVERRIDING SYSTEM VALUE ' * relation.has_identity}VALUES ({'), ('.join(values)})"
        )
    where = " OR ".join(row.where for row in rows)
    if len(rows) > 1 and all(len(r.key) == 1 and None not in r.at(r.key) for r in rows):
        (n,) = first.row.key
        where = f"{names[n]} IN ({', '.join(literal(relation, n, r.cells[n]) for r in rows)})"
    if not first.after:
        return f"DELETE FROM {table} WHERE {where}"
    sets = (f"{names[n]} = {literal(relation, n, cell)}" for n, cell in first.assigned.items())
    return f"UPDATE {table} SET {', '.join(sets)} WHERE {where}"


def preconditions(change: Change) -> Iterator[str]:
    """What must hold before it, so that it changes one row and breaks no key.

    The engine cannot be left to it: SQLite refuses every write near a foreign key that is badly
    declared, Spider lists keys that its files lack, and a cascade would change rows unseen.
    """

    def count(relation: Relation, where: str) -> str:
        return f"(SELECT count(*) FROM {relation.table.sql_name} WHERE {where})"

    def moved(row: Row | None, other: Row | None, key: Key) -> TextRow:
        if not row or None in row.at(key) or (other and other.at(key) == row.at(key)):
            return ()
        return row.at(key)

    old, new, relation = change.before, change.after, change.row.relation
    if old:
        yield f"{count(relation, old.where)} = 1"
    for link in relation.children:
        if cells := moved(old, new, link.key):
            yield f"{count(link.child, matching(link.child, link.columns, cells))} = 0"
    for link in relation.parents:
        if cells := moved(new, old, link.columns):
            yield f"{count(link.parent, matching(link.parent, link.key, cells))} > 0"
    for key in relation.identifying:
        if cells := moved(new, old, key):
            yield f"{count(relation, matching(relation, key, cells))} = 0"
    for n in relation.primary_key:
        if new and new.cells[n] is None and not (old and old.cells[n] is None):
            yield "1 = 0"  # SQLite would take it.
