"""What some rows of a table hold: example values of each column, and of each JSON field."""

import json
from collections.abc import Iterator

from birdplay.db.result import Result

FieldPath = tuple[str, ...]
"""The keys that lead to a JSON field. With none, it is the column itself."""
Examples = dict[FieldPath, list[str]]
_VALUES = 3
_LONGEST_VALUE = 40


def examples_in(result: Result) -> dict[str, Examples]:
    """By column. JSON counts whatever the column's type, since SQLite keeps it as text."""
    found: dict[str, Examples] = {name: {} for name in result.names}
    for row in result.rows:
        for name, cell in zip(result.names, row, strict=True):
            for path, value in _leaves(_parsed(cell), ()):
                known = found[name].setdefault(path, [])
                if value and len(known) < _VALUES and value[:_LONGEST_VALUE] not in known:
                    known.append(value[:_LONGEST_VALUE])
    return found


def _parsed(cell: str | None) -> object:
    try:
        return json.loads(cell) if cell and cell.lstrip()[:1] in ("{", "[") else cell
    except (ValueError, RecursionError):
        return cell


def _leaves(value: object, path: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    """The objects in an array share their fields."""
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _leaves(each, (*path, name))
    elif isinstance(value, list) and any(isinstance(each, dict) for each in value):
        for each in value:
            yield from _leaves(each, path)
    elif value is None or isinstance(value, str):
        yield path, value or ""
    else:
        yield path, json.dumps(value, ensure_ascii=False)
