"""Spell SQLite's values as PostgreSQL would. There a type belongs to a cell, not to a column."""

from collections.abc import Sequence
from typing import Any

from birdplay.db import values
from birdplay.db.result import Column, TextRow

_TYPES: dict[frozenset[type], int] = {
    frozenset(): values.TEXT_TYPE,
    frozenset({str}): values.TEXT_TYPE,
    frozenset({int}): 20,
    frozenset({float}): 701,
    frozenset({bytes}): 17,
    frozenset({int, float}): values.ANY_NUMBER_TYPE,
}


def as_text(
    names: Sequence[str], rows: Sequence[Sequence[Any]]
) -> tuple[tuple[Column, ...], tuple[TextRow, ...]]:
    columns = []
    for index, name in enumerate(names):
        kinds = frozenset(type(row[index]) for row in rows if row[index] is not None)
        columns.append(Column(name, _TYPES.get(kinds, values.MIXED_TYPE)))
    return tuple(columns), tuple(tuple(map(_text, row)) for row in rows)


def _text(value: Any) -> str | None:
    if isinstance(value, bytes):
        return values.BytesText(f"\\x{value.hex()}")
    return values.NumberText(repr(value)) if isinstance(value, int | float) else value
