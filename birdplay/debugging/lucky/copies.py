"""Make new rows from real ones, with keys of their own."""

from collections import Counter
from collections.abc import Iterator

from birdplay.debugging.lucky.fields import Field
from birdplay.debugging.lucky.focus import Focus
from birdplay.debugging.lucky.rows import Cell, Row, matching
from birdplay.debugging.lucky.schema import Key
from birdplay.debugging.lucky.values import Kind
from birdplay.settings import MAX_WITNESS_ROWS

_GENERATIONS = 2


class Copier:
    """For one set of changes, within which no two copies get the same key."""

    def __init__(self, focus: Focus, *, distinct: bool = False, turn: int = 0) -> None:
        """`distinct` copies also differ in what the queries show, sort by or group by.

        `turn` chooses which column of a key of several is the one to differ.
        """
        self._focus, self._distinct, self._turn = focus, distinct, turn
        self._serials: Counter[Field] = Counter()
        self._parents: dict[tuple[Field, str], Iterator[Cell]] = {}

    def copy(self, original: Row, changed: Row | None = None) -> Row:
        """What `changed` has of its own is kept."""
        row, clues = changed or original, self._focus.clues
        for field in clues.fields if self._distinct else ():
            compared = clues.constants.get(field) or clues.peers.get(field)
            free = field.relation is row.relation and not compared and not _is_key(field)
            if free and field.get(row) == field.get(original):
                row = field.put(row, self._another(field, row))
        for key in row.relation.keys:
            if row.at(key) == original.at(key) and None not in row.at(key):
                row = self._with_new_key(row, key)
        return row

    def family(
        self, original: Row, breadth: int, changed: Row | None = None, depth: int = _GENERATIONS
    ) -> list[Row]:
        """A copy, and copies of up to `breadth` of the rows of each table that refer to it."""
        rows = [row := self.copy(original, changed)]
        joined = self._focus.clues.peers
        for link in self._focus.clues.links if depth else ():
            if link.parent is row.relation and Field(link.child, link.columns[0]) in joined:
                for child in self._focus.children(original, link, breadth):
                    moved = child.but(dict(zip(link.columns, row.at(link.key), strict=True)))
                    if moved != child and len(rows) <= MAX_WITNESS_ROWS:
                        rows += self.family(child, breadth, moved, depth - 1)
        return rows

    def _another(self, field: Field, row: Row) -> Cell:
        if field.relation.link_from(field.position):
            return self._unused(field) or field.get(row)
        self._serials[field] += 1
        domain = self._focus.domain(field, row)
        return domain.another(field.get(row), self._serials[field]) or field.get(row)

    def _with_new_key(self, row: Row, key: Key) -> Row:
        relation, constants = row.relation, self._focus.clues.constants
        fields = [Field(relation, n) for n in reversed(key) if n not in relation.generated]
        fields.sort(key=lambda f: (bool(constants.get(f)), bool(relation.link_from(f.position))))
        if not fields:
            return row
        field = fields[self._turn % len(fields)]
        if relation.link_from(field.position):
            rest = tuple(n for n in key if n != field.position)
            among = matching(relation, rest, row.at(rest)) or "1 = 1"
            return field.put(row, self._unused(field, among))
        if self._focus.domain(field, row).kind in (Kind.NUMBER, Kind.MOMENT):
            return field.put(
                row, self._another(field, field.put(row, self._focus.extremes(field)[1]))
            )
        return field.put(row, self._another(field, row))

    def _unused(self, field: Field, among: str = "1 = 1") -> Cell:
        if (field, among) not in self._parents:
            self._parents[field, among] = iter(self._focus.unused(field, among))
        return next(self._parents[field, among], None)


def _is_key(field: Field) -> bool:
    relation = field.relation
    return any(field.position in key for key in (*relation.keys, relation.generated))
