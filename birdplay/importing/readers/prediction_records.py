"""Predictions as JSON records, one for each task, as BIRD-Interact's harness writes them."""

from dataclasses import replace
from typing import Any

from birdplay.errors import InputError
from birdplay.importing.readers.prediction_entries import is_id, is_known, of_records
from birdplay.importing.readers.reader import GivenFile
from birdplay.runs.prediction_file import PredictionFile, words_of
from birdplay.tasks.textfiles import Record

_WRAPPERS = {"predictions", "preds", "results", "outputs", "queries", "sqls", "data", "items"}


class PredictionRecords:
    label = "JSON or JSON Lines with a record for each task"

    def recognises(self, file: GivenFile) -> bool:
        items, _ = items_of(file)
        if not (records := [item for _, item in items if isinstance(item, dict)]):
            return False
        return len(items) > 1 or any(map(is_known, records[0])) or _is_keyed(records[0])

    def read(self, file: GivenFile) -> PredictionFile:
        items, unit = items_of(file)
        for number, item in items:
            if not isinstance(item, dict | None):
                raise InputError(f"{file.path}, {unit} {number}: expected a JSON object, in {{ }}.")
        if len(items) == 1 and _is_keyed(whole := items[0][1]):
            found = of_records([(0, each or {}) for each in whole.values()], unit)
            keyed = zip(whole, found.entries, strict=True)
            entries = [replace(e, key=e.key or key.strip(), is_gap=False) for key, e in keyed]
            return replace(found, entries=entries)
        found = of_records([(number, item or {}) for number, item in items], unit)
        if any(each.key for each in found.entries):
            return found
        # Unlike an empty line, an empty record was written on purpose.
        return replace(found, entries=[replace(each, is_gap=False) for each in found.entries])


def items_of(file: GivenFile) -> tuple[list[tuple[int, Any]], str]:
    """The file's lines, or the items of its one list, each with its number; and which they are."""
    if len(file.values) != 1:
        return file.values, "line"
    ((_, whole),) = file.values
    if isinstance(whole, dict):
        whole = _unwrapped(whole)
    if isinstance(whole, list):
        return list(enumerate(whole, 1)), "item"
    return [(file.values[0][0], whole)], "line"


def _unwrapped(whole: Record) -> Any:
    """The list in {"model": …, "predictions": […]}, or the rows of pandas' columns."""
    is_numbered = all(isinstance(each, dict) and "0" in each for each in whole.values())
    has_columns = all(isinstance(each, dict | list) for each in whole.values())
    if has_columns and any(map(is_known if is_numbered else is_id, whole)):
        columns = {n: v if isinstance(v, dict) else dict(enumerate(v)) for n, v in whole.items()}
        places = dict.fromkeys(place for column in columns.values() for place in column)
        return [{name: column.get(place) for name, column in columns.items()} for place in places]
    inner = [
        value
        for name, value in whole.items()
        if isinstance(value, dict | list) and value
        if "".join(words_of(name)) in _WRAPPERS
        or (isinstance(value, list) and _holds_records(value))
    ]
    return inner[0] if len(inner) == 1 and not any(map(is_id, whole)) else whole


def _holds_records(items: list[Any]) -> bool:
    return isinstance(items[0], dict) and any(map(is_known, items[0]))


def _is_keyed(whole: Record) -> bool:
    """Whether it is {"7": {"sql": …}}, and not one record."""
    records = [each for each in whole.values() if each is not None]
    return all(isinstance(each, dict) for each in records) and any(
        is_known(name) for each in records for name in each
    )
