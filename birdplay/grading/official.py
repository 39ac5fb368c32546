"""The official comparison of two results, faults included."""

import json
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from birdplay.db.values import CAST_ERRORS, Row, python_rows

COMPARED_ROWS = 10_000
_HUNDREDTH = Decimal("0.01")
# Python's default precision, under which a numeric of 27 digits cannot be rounded.
_CONTEXT = Context(prec=28, rounding=ROUND_HALF_UP)


def normalise(rows: Iterable[Sequence[Any]]) -> list[Row]:
    """Raises where the official grader does: on an array of numerics or of dates, say."""
    return [tuple(_cell(value) for value in row) for row in rows]


def comparable(type_oids: Iterable[int], rows: Sequence[Sequence[str | None]]) -> list[Row]:
    """The rows that count, normalised. Empty if that fails, since neither can ever match."""
    try:
        return normalise(python_rows(type_oids, rows[:COMPARED_ROWS]))
    except (*CAST_ERRORS, TypeError):
        return []


def matches(answer: list[Row], gold: list[Row], *, ordered: bool) -> bool:
    if not answer or not gold:
        return False
    return answer == gold if ordered else set(answer) == set(gold)


def _cell(value: Any) -> Any:
    if isinstance(value, date):
        return value.strftime("%Y-%m-%d")
    if isinstance(value, list | dict):
        return json.dumps(_rounded(value), sort_keys=True)
    return _rounded(value)


def _rounded(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 2)
    if isinstance(value, Decimal):
        return value.quantize(_HUNDREDTH, context=_CONTEXT)
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return value
