"""Find what else names the tasks, in a file of predictions whose ids are absent or name none."""

import re
from collections.abc import Iterator
from dataclasses import replace

from birdplay.runs.prediction_file import Prediction, only_count

_SPELLED_OUT = re.compile(r"(?:q|question|task|request)?[ _#-]*0*(\d+)", re.IGNORECASE)


def with_other_keys(entries: list[Prediction]) -> Iterator[tuple[list[Prediction], str]]:
    """The entries under each other set of distinct keys, with what is to be said of it."""
    columns = {"": [each.key for each in entries]} | {
        name: [each.other_keys.get(name, "") for each in entries] for name in entries[0].other_keys
    }
    for name, given in columns.items():
        keys = [found[1] if (found := _SPELLED_OUT.fullmatch(key)) else key for key in given]
        is_counter = only_count(keys) and not entries[0].key
        if all(keys) and len(set(keys)) == len(keys) and keys != columns[""] and not is_counter:
            said = f"{name} was taken for the id." if name else f"{given[0]} was read as {keys[0]}."
            yield [replace(each, key=key) for each, key in zip(entries, keys, strict=True)], said
