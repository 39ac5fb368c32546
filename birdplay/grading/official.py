"""The official comparison of two results, faults included."""

import json
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial
from typing import TYPE_CHECKING, Any

from birdplay.db.values import CAST_ERRORS, Row, caster
from birdplay.grading.conversions import Convert, converted, rows_of

if TYPE_CHECKING:  # The process for test cases imports this file, and must start quickly.
    from birdplay.db.result import Result

COMPARED_ROWS = 10_000
_HUNDREDTH = Decimal("0.01")
# Python's default precision, under which a numeric of 27 digits cannot be rounded.
_CONTEXT = Context(prec=28, rounding=ROUND_HALF_UP)


def normalise(rows: Iterable[Sequence[Any]]) -> list[Row]:
    """Raises where the official grader does: on an array of numerics or of dates, say."""
    return [tuple(_cell(value) for value in row) for row in rows]


def comparable(result: "Result", gold: "Result | None" = None) -> list[Row]:
    """The rows that count, normalised. Empty if that fails, since neither can ever match."""
    result = result.first(COMPARED_ROWS)
    try:
        columns = [
            converted(result, position, "official", partial(_of_text, caster(oid)), gold)
            for position, oid in enumerate(result.type_oids)
        ]
        return rows_of(columns, len(result.rows))
    except (*CAST_ERRORS, TypeError):
        return []


def matches(answer: list[Row], gold: list[Row], *, ordered: bool) -> bool:
    if not answer or not gold:
        return False
    return answer == gold if ordered else set(answer) == set(gold)


def _of_text(cast: Convert, text: str) -> Any:
    return _cell(cast(text))


def _cell(value: Any) -> Any:
    if isinstance(value, date):
        return value.strftime("%Y-%m-%d")
    if isinstance(value, list | dict):
        return json.dumps(_rounded(value), sort_keys=True)
    return _rounded(value)


def _rounded(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 2)
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, Decimal):
        return value.quantize(_HUNDREDTH, context=_CONTEXT)
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return value
