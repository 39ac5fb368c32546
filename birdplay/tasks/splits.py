"""Split a dataset by database, so that a test meets no schema that training has seen."""

import hashlib

from birdplay.errors import InputError
from birdplay.tasks.dataset import Dataset

SPLITS = ("train", "test")


def databases_of(dataset: Dataset, split: str, test_share: float) -> list[str]:
    """It depends only on the databases' names and the share. Each side has at least one."""
    if split not in SPLITS:
        raise InputError(f"The split must be train or test, not {split!r}.")
    if not 0 < test_share < 1:
        raise InputError(f"The test share must be between 0 and 1, not {test_share}.")
    names = {task.selected_database for task in dataset.tasks}
    if len(names) < 2:
        raise InputError(
            f"{dataset.name} cannot be split by database, since its tasks are all on one. "
            "Name the tasks of each side instead."
        )
    drawn = sorted(names, key=lambda name: hashlib.sha256(name.encode()).digest())
    tested = min(max(round(test_share * len(drawn)), 1), len(drawn) - 1)
    return sorted(drawn[:tested] if split == "test" else drawn[tested:])
