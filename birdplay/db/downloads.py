"""A result as JSON or CSV, with no digit lost."""

import json
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from birdplay.db import values
from birdplay.db.grid import Grid
from birdplay.db.result import Result

_LIKE_A_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
# Money, dates, timestamps and intervals: the server words them, and may begin with a minus.
_SIGNED_TYPES = frozenset({790, 1082, 1114, 1184, 1186})
_JSON_TYPES = frozenset({114, 3802})
_PLAIN_NUMBER = re.compile(r"-?(\d+\.?\d*([eE][-+]?\d+)?|Infinity|inf)")


def as_json(result: Result) -> dict[str, Any]:
    """Rows are lists, since columns may share a name."""
    return {
        "columns": result.names,
        "rows": [list(map(_json_cell, result.type_oids, row)) for row in result.rows],
        "truncated": result.truncated,
    }


def as_csv(result: Result) -> bytes:
    grid = Grid.of(result)
    return csv_of(grid.columns, grid.rows, [oid not in _SIGNED_TYPES for oid in result.type_oids])


def csv_of(
    header: Sequence[str], rows: Iterable[Sequence[str | None]], guarded: Sequence[bool] = ()
) -> bytes:
    """NULL is an empty field, and an empty text is `""`. The mark tells Excel that it is UTF-8.

    In the `guarded` columns, by default all, what looks like a formula is made inert.
    """
    guarded = guarded or [True] * len(header)
    lines = [",".join(_csv_cell(name, True) for name in header)]
    lines += [",".join(map(_csv_cell, row, guarded)) for row in rows]
    return "\r\n".join([*lines, ""]).encode("utf-8-sig")


def _csv_cell(text: str | None, guarded: bool) -> str:
    """Python's writer cannot tell NULL from an empty text before 3.12."""
    if text is None or _PLAIN_NUMBER.fullmatch(text):
        return text or ""
    inert = "'" + text if guarded and _LIKE_A_FORMULA.match(text) else text
    return '"' + inert.replace('"', '""') + '"'


def _json_cell(type_oid: int, text: str | None) -> Any:
    """A JSON value where one holds the cell exactly, and otherwise PostgreSQL's own text."""
    if text is None:
        return None
    try:
        if type_oid in _JSON_TYPES:
            return json.loads(text, parse_float=lambda digits: _exact(Decimal(digits)))
        return _exact(values.caster(type_oid)(text))
    except (*values.CAST_ERRORS, TypeError):
        return text


def _exact(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_exact, value))
    if isinstance(value, Decimal):
        number = float(value) if "." in str(value) else int(value)
        if Decimal(repr(number)) != value:
            raise ValueError("More digits than a JSON number keeps.")
        return number
    json.dumps(value, allow_nan=False)
    return value
