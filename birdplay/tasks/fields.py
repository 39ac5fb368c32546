"""Reach into a record whose keys may be in any letter case, and keep their spelling."""

from collections.abc import Callable, Sequence
from typing import Any

from birdplay.tasks.textfiles import Record


def get(record: Record, path: Sequence[str]) -> Any:
    """None where anything on the way is missing."""
    found = record.get(key_of(record, path[0]))
    return get(found if isinstance(found, dict) else {}, path[1:]) if path[1:] else found


def put(record: Record, path: Sequence[str], value: Any) -> None:
    """The records on the way are copied, so only the outermost changes."""
    key = key_of(record, path[0])
    if path[1:]:
        inner = dict(found) if isinstance(found := record.get(key), dict) else {}
        put(inner, path[1:], value)
        value = inner
    record[key] = value


def change(record: Record, path: Sequence[str], rewrite: Callable[[str], str]) -> None:
    """The text there, or each of a list of texts. Anything else stays, and so does a gap."""
    if isinstance(found := get(record, path), str):
        put(record, path, rewrite(found))
    elif isinstance(found, list):
        put(record, path, [rewrite(each) if isinstance(each, str) else each for each in found])


def key_of(record: Record, name: str) -> str:
    return next((key for key in reversed(record) if key.strip().lower() == name), name)
