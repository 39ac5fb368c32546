"""Convert each different cell once, however many comparisons need it.

A wrong answer is compared with its gold in several ways, and shares most of its cells with it.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any

from birdplay.db.values import MIXED_TYPE, Row

if TYPE_CHECKING:  # The process for test cases imports this file, and must start quickly.
    from birdplay.db.result import Result

Convert = Callable[[str], Any]


class _Converted(dict[str | None, Any]):
    def __init__(self, convert: Convert, known: dict[str | None, Any]) -> None:
        super().__init__(known)
        self._convert = convert

    def __missing__(self, text: str) -> Any:
        value = self._convert(text)
        if "NaN" not in text:  # Python takes a NaN to equal itself, though not another.
            self[text] = value
        return value


def texts_of(result: "Result") -> Sequence[Sequence[str | None]]:
    """Its cells by column."""
    if (found := result.memo.get("texts")) is None:
        found = list(zip(*result.rows, strict=True)) or [()] * len(result.names)
        result.memo["texts"] = found
    return found


def converted(
    result: "Result", position: int, way: Hashable, convert: Convert, gold: "Result | None" = None
) -> list[Any]:
    """A column, which is kept with the result. Cells that the `gold` has are taken from it.

    The `way` and the column's type must settle what `convert` does.
    """
    if (found := result.memo.get((way, "column", position))) is None:
        texts, oid = texts_of(result)[position], result.type_oids[position]
        if oid == MIXED_TYPE:  # There the number 1 and the text 1 are equal keys.
            found = [None if text is None else convert(text) for text in texts]
        else:
            known = (gold.memo if gold else {}).get((way, oid), {None: None})
            table = result.memo.setdefault((way, oid), _Converted(convert, known))
            found = list(map(table.__getitem__, texts))
        result.memo[way, "column", position] = found
    return found


def rows_of(columns: Sequence[Sequence[Any]], count: int) -> list[Row]:
    return list(zip(*columns, strict=True)) or [()] * count
