"""A result as the metrics see it: names, and rows of hashable Python values."""

import json
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from birdplay.db.result import Result
from birdplay.db.values import CAST_ERRORS, Row, caster


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: tuple[Row, ...]

    @classmethod
    def of(cls, result: Result) -> "Table | None":
        """None if the SQL failed."""
        if result.error:
            return None
        casters = [caster(oid) for oid in result.type_oids]
        rows = tuple(tuple(map(_value, casters, row)) for row in result.rows)
        return cls(tuple(result.names), rows)


def hashable(value: Any) -> Hashable:
    """An array or a JSON container stands as its JSON text, with sorted keys."""
    if isinstance(value, list | dict):
        return json.dumps(value, sort_keys=True, default=str, ensure_ascii=False)
    plain: Hashable = value
    return plain


def _value(cast: Callable[[str], Any], text: str | None) -> Hashable:
    try:
        return None if text is None else hashable(cast(text))
    except CAST_ERRORS:
        return text
