"""Lay two results over each other: column by column, then row by row."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import psycopg

from birdplay.db.grid import Grid
from birdplay.db.result import Result
from birdplay.db.values import ANY_NUMBER_TYPE, MIXED_TYPE, Row
from birdplay.grading import strict
from birdplay.grading.columns import projected
from birdplay.settings import MAX_GRADED_ROWS, MAX_PAIRED_ROWS

_MOST_COLUMNS_PAIRED_BY_VALUES = 40
_Pairs = dict[int, int]
"""Positions in the answer, by positions in the gold."""


class Mark(StrEnum):
    SAME = "same"
    MOVED = "moved"
    CHANGED = "changed"
    MISSING = "missing"
    EXTRA = "extra"


class Column(NamedTuple):
    gold: int | None
    answer: int | None


class Line(NamedTuple):
    mark: Mark
    gold: int | None
    answer: int | None
    differing: tuple[Column, ...] = ()


@dataclass(frozen=True)
class Alignment:
    gold: Grid
    answer: Grid
    columns: tuple[Column, ...]
    lines: tuple[Line, ...]
    types: dict[Column, tuple[str, str]] = field(default_factory=dict)
    """Where a column's types differ: the answer's, and the gold's."""

    @cached_property
    def counts(self) -> Counter[Mark]:
        return Counter(line.mark for line in self.lines)

    @property
    def missing_columns(self) -> list[str]:
        return [self.gold.columns[g] for g, a in self.columns if g is not None and a is None]

    @property
    def extra_columns(self) -> list[str]:
        return [self.answer.columns[a] for g, a in self.columns if a is not None and g is None]

    @property
    def differing_columns(self) -> list[str]:
        found = {column for line in self.lines for column in line.differing}
        return [
            self.gold.columns[c.gold] for c in self.columns if c in found and c.gold is not None
        ]


def align(answer: Result, gold: Result, places: int | None, *, ordered: bool) -> Alignment:
    """Numbers are compared to `places`. A row counts as moved only if the order is to be kept."""
    grids = Grid.of(gold, MAX_GRADED_ROWS), Grid.of(answer, MAX_GRADED_ROWS)
    answer, gold = (replace(each, rows=each.rows[:MAX_GRADED_ROWS]) for each in (answer, gold))
    given, wanted = strict.canonical_pair(answer, gold, places)
    paired = _paired_columns(gold.names, answer.names, wanted, given)
    shared = [Column(*pair) for pair in sorted(paired.items())]
    in_answer = [paired[each] for each in sorted(paired)]
    wanted, given = projected(wanted, sorted(paired)), projected(given, in_answer)
    pairs = _paired_rows(wanted, given) if paired else {}
    in_place = _unmoved(pairs) if ordered else set(pairs)

    def line(ours: int | None, theirs: int | None) -> Line:
        if ours is None or theirs is None:
            return Line(Mark.EXTRA if ours is None else Mark.MISSING, ours, theirs)
        if wanted[ours] == given[theirs]:
            return Line(Mark.SAME if ours in in_place else Mark.MOVED, ours, theirs)
        cells = zip(shared, wanted[ours], given[theirs], strict=True)
        return Line(Mark.CHANGED, ours, theirs, tuple(c for c, a, b in cells if a != b))

    columns = (Column(*each) for each in _merged(paired, len(gold.names), len(answer.names)))
    lines = (line(*each) for each in _merged(pairs, len(wanted), len(given)))
    oids = ((Column(g, a), answer.type_oids[a], gold.type_oids[g]) for g, a in paired.items())
    types = {
        c: (_type_name(ours), _type_name(theirs)) for c, ours, theirs in oids if ours != theirs
    }
    return Alignment(*grids, tuple(columns), tuple(lines), types)


def _type_name(oid: int) -> str:
    if known := psycopg.postgres.types.get(oid):
        return known.regtype + "[]" * (oid == known.array_oid)
    return {ANY_NUMBER_TYPE: "number", MIXED_TYPE: "mixed"}.get(oid, "a type of its own")


def _paired_columns(
    gold: Sequence[str], answer: Sequence[str], wanted: Sequence[Row], given: Sequence[Row]
) -> _Pairs:
    """By their values and names. If as many are left on both sides, those pair in order."""
    by_values = wanted and given and max(len(gold), len(answer)) <= _MOST_COLUMNS_PAIRED_BY_VALUES
    tallies = [[Counter(cells) for cells in zip(*rows, strict=True)] for rows in (wanted, given)]

    def similarity(g: int, a: int) -> float:
        common = (tallies[0][g] & tallies[1][a]).total() if by_values else 0
        share = common / (min(len(wanted), len(given)) or 1)
        return share + 0.6 * (gold[g].casefold() == answer[a].casefold())

    candidates = [
        (-score, g != a, g, a)
        for g in range(len(gold))
        for a in range(len(answer))
        if (score := similarity(g, a)) >= 0.5
    ]
    pairs: _Pairs = {}
    for *_, g, a in sorted(candidates):
        if g not in pairs and a not in pairs.values():
            pairs[g] = a
    left, free = _unpaired(pairs, len(gold), len(answer))
    return pairs | (dict(zip(left, free, strict=True)) if len(left) == len(free) else {})


def _paired_rows(wanted: Sequence[Row], given: Sequence[Row]) -> _Pairs:
    """Pair equal rows, then nearly equal ones, then those that share a key or most of their cells.

    If that pairs none, and both sides have as many rows, they are paired by position.
    """
    from birdplay.metrics.greedy import greedy_pairs  # NumPy is slow to import.

    pairs = _equal_rows(dict(enumerate(wanted)), dict(enumerate(given)))
    left, free = _unpaired(pairs, len(wanted), len(given))
    pairs |= _equal_rows({n: _loose(wanted[n]) for n in left}, {n: _loose(given[n]) for n in free})
    left, free = _unpaired(pairs, len(wanted), len(given))
    if left and free and max(len(left), len(free)) <= MAX_PAIRED_ROWS:
        columns = enumerate(zip(*wanted, strict=True))
        keys = [n for n, cells in columns if len(set(cells)) == len(cells)]
        ours, theirs = [wanted[n] for n in left], [given[n] for n in free]
        tokens = ([list(enumerate(row)) for row in rows] for rows in (ours, theirs))
        for g, a, shared in greedy_pairs(*tokens):
            if shared * 2 > len(ours[g]) or any(ours[g][k] == theirs[a][k] for k in keys):
                pairs[left[g]] = free[a]
        left, free = _unpaired(pairs, len(wanted), len(given))
    return pairs | ({n: n for n in left} if left == free and not pairs else {})


def _equal_rows(wanted: dict[int, Row], given: dict[int, Row]) -> _Pairs:
    waiting: dict[Row, deque[int]] = defaultdict(deque)
    for position, row in given.items():
        waiting[row].append(position)
    return {n: waiting[row].popleft() for n, row in wanted.items() if waiting.get(row)}


def _loose(row: Row) -> Row:
    """Without type, letter case, padding or all but one decimal place."""

    def loose(text: str) -> str:
        try:
            return f"{float(text):.1f}"
        except ValueError:
            return text.strip().casefold()

    return tuple(None if cell is None else loose(str(cell)) for cell in row)


def _unpaired(pairs: _Pairs, gold: int, answer: int) -> tuple[list[int], list[int]]:
    taken = set(pairs.values())
    return [n for n in range(gold) if n not in pairs], [n for n in range(answer) if n not in taken]


def _unmoved(pairs: _Pairs) -> set[int]:
    """The rows that have the same place on both sides, and the most that keep in order with them.

    If none has, places are counted again without the rows that only one side has.
    """
    ranks = zip(sorted(pairs), sorted(pairs.values()), strict=True)
    fixed = sorted(g for g, a in pairs.items() if g == a) or [g for g, a in ranks if pairs[g] == a]
    theirs = [pairs[g] for g in fixed]
    between = {g: a for g, a in pairs.items() if bisect_left(fixed, g) == bisect_left(theirs, a)}
    return _in_order(between)


def _in_order(pairs: _Pairs) -> set[int]:
    """The most pairs that are in the same order on both sides."""
    ends: list[int] = []
    before: dict[int, int | None] = {}
    for position in sorted(pairs):
        length = bisect_left(ends, pairs[position], key=pairs.__getitem__)
        before[position] = ends[length - 1] if length else None
        ends[length : length + 1] = [position]
    kept, last = set(), ends[-1] if ends else None
    while last is not None:
        kept.add(last)
        last = before[last]
    return kept


def _merged(pairs: _Pairs, gold: int, answer: int) -> Iterator[tuple[int | None, int | None]]:
    """In the gold's order. An item that only the answer has stays after its predecessor."""
    taken = set(pairs.values())

    def extras(position: int) -> Iterator[tuple[None, int]]:
        while position < answer and position not in taken:
            yield None, position
            position += 1

    yield from extras(0) if pairs else ()
    for position in range(gold):
        yield position, pairs.get(position)
        yield from extras(pairs[position] + 1) if position in pairs else ()
    yield from () if pairs else extras(0)
