"""Compare results without the noise of floats and the order of tied rows."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import isclose

from birdplay.db.result import Result, TextRow
from birdplay.db.values import ANY_NUMBER_TYPE, NUMBER_TYPES, REAL_TYPE, NumberText
from birdplay.debugging.lucky.rows import NUMBER, Cell

_NOISE, _REAL_NOISE = 1e-8, 1e-4


def levelled(given: Result, wanted: Result) -> tuple[Result, Result]:
    """Numbers get one type, and those that differ only by rounding get one spelling."""
    noise = _REAL_NOISE if REAL_TYPE in (*given.type_oids, *wanted.type_oids) else _NOISE
    numbers = sorted({(float(c), c) for each in (wanted, given) for c in _numbers(each)})
    firsts: list[tuple[float, str]] = []
    for value, text in numbers:
        if not firsts or not isclose(value, firsts[-1][0], rel_tol=noise, abs_tol=_NOISE):
            firsts.append((value, NumberText(text)))

    def spelled(cell: Cell, is_number: bool) -> Cell:
        if cell is None or not (is_number or isinstance(cell, NumberText)):
            return cell
        if not NUMBER.fullmatch(cell) or (cell.isdecimal() and float(cell) * noise > 1):
            return cell  # Large ids are exact.
        return firsts[bisect_left(firsts, (float(cell), "~")) - 1][1]

    def level(result: Result) -> Result:
        kinds = [oid in NUMBER_TYPES for oid in result.type_oids]
        columns = tuple(
            column._replace(type_oid=ANY_NUMBER_TYPE) if is_number else column
            for column, is_number in zip(result.columns or (), kinds, strict=True)
        )
        rows = tuple(tuple(map(spelled, row, kinds)) for row in result.rows)
        return replace(result, columns=columns, rows=rows)

    return level(given), level(wanted)


def _numbers(result: Result) -> set[str]:
    return {
        cell
        for row in result.rows
        for cell, oid in zip(row, result.type_oids, strict=True)
        if cell and (oid in NUMBER_TYPES or isinstance(cell, NumberText)) and NUMBER.fullmatch(cell)
    }


def is_whole(result: Result) -> bool:
    return not (result.error or result.truncated)


def alike(one: Result, other: Result) -> bool:
    if Counter(one.rows) == Counter(other.rows):
        return True
    one, other = levelled(one, other)
    return Counter(one.rows) == Counter(other.rows)


def tied_runs(least: Result, greatest: Result) -> list[slice]:
    """The runs of rows that are tied. One ends where both orders have had the same rows."""
    runs, start = [], 0
    owed: Counter[TextRow] = Counter()
    least, greatest = levelled(least, greatest)
    for end, (one, other) in enumerate(zip(least.rows, greatest.rows, strict=True), 1):
        for row, step in ((one, 1), (other, -1)):
            owed[row] += step
            if not owed[row]:
                del owed[row]
        if not owed:
            runs.append(slice(start, end))
            start = end
    return runs


def sorted_within(result: Result, ties: Sequence[slice]) -> Result:
    def key(row: TextRow) -> list[str]:
        """A rule may take the columns in any order, and may round."""
        cells = [f"{float(c):.2f}" if isinstance(c, NumberText) else str(c) for c in row]
        return sorted(cells) + cells

    return replace(result, rows=tuple(r for run in ties for r in sorted(result.rows[run], key=key)))
