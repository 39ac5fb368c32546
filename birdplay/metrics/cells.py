"""Count the cells that two lists of rows share, in each of SQLMorph's three ways."""

from collections import Counter
from collections.abc import Hashable, Sequence
from decimal import Decimal
from typing import Any, TypeVar

from birdplay.db.values import Row
from birdplay.metrics.greedy import greedy_pairs
from birdplay.metrics.scores import NotScoredError
from birdplay.settings import MAX_PAIRED_ROWS

_Item = TypeVar("_Item", bound=Hashable)


def in_whole_rows(gold: Sequence[Row], predicted: Sequence[Row]) -> int:
    return sum(len(row) * count for row, count in (Counter(gold) & Counter(predicted)).items())


def in_partial_rows(gold: Sequence[Row], predicted: Sequence[Row]) -> int:
    wanted, given = (
        [tuple(enumerate(row)) for row in sorted(rows, key=lambda row: list(map(_rank, row)))]
        for rows in _leftovers(gold, predicted)
    )
    return in_whole_rows(gold, predicted) + sum(pair.shared for pair in greedy_pairs(wanted, given))


def value_sets(rows: Sequence[Row]) -> list[frozenset[str]]:
    return [frozenset(map(str, row)) for row in rows]


def in_value_sets(gold: Sequence[frozenset[str]], predicted: Sequence[frozenset[str]]) -> int:
    wanted, given = _leftovers(gold, predicted)
    whole = sum(map(len, gold)) - sum(map(len, wanted))
    return whole + sum(pair.shared for pair in greedy_pairs(wanted, given, jaccard=True))


def _leftovers(gold: Sequence[_Item], predicted: Sequence[_Item]) -> list[list[_Item]]:
    """Each side in its order, once equal rows have been paired, the earliest first."""
    common = Counter(gold) & Counter(predicted)
    sides = []
    for rows in (gold, predicted):
        taken, left = common.copy(), []
        for row in rows:
            taken[row] -= 1
            if taken[row] < 0:
                left.append(row)
        sides.append(left)
    if len(sides[0]) * len(sides[1]) > MAX_PAIRED_ROWS**2:
        raise NotScoredError(f"Too many rows differ: the limit is {MAX_PAIRED_ROWS:,} a side.")
    return sides


def _rank(cell: Any) -> tuple[int, Any]:
    """NULL, numbers, text, bytes; then all else, whose kinds need not be comparable."""
    if cell is None:
        return 0, 0
    if isinstance(cell, int | float | Decimal) and cell == cell:
        return 1, cell
    if isinstance(cell, str | bytes):
        return (2 if isinstance(cell, str) else 3), cell
    if hasattr(cell, "total_seconds"):
        return 4, cell.total_seconds()
    return 5, str(cell)
