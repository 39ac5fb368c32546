"""Find the dataset that a file of predictions was made for."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import get_args

from birdplay.errors import InputError
from birdplay.importing.library import Library
from birdplay.importing.other_tasks import OtherTasks, kept_with
from birdplay.options import NAME, TASKS
from birdplay.runs.pairing import MismatchError, Pairer, Pairing
from birdplay.runs.prediction_file import Keys, PredictionFile, names_in
from birdplay.tasks.dataset import Dataset

# Likeness to the gold decides. The shares of the file and of the dataset that match break ties.
_MATCHED, _COVERED = 0.1, 0.03
_CHANCE, _FAR_BETTER, _MOST_NAMES = 0.08, 0.15, 0.5


class FitsElsewhereError(MismatchError):
    """The predictions are for another dataset, or for a task file that could become one."""

    def __init__(self, said: str, dataset: str, other: OtherTasks | None) -> None:
        self.said, self.dataset, self.other = said, dataset, other
        self.fit, advice = f"They fit the dataset {dataset}.", ""
        if other:
            origin = f"the folder that {other.beside} was imported from"
            self.fit = f"They fit {other.path.name}, another task file of {origin}."
            advice = f" Import {other.folder} with {TASKS(str(other.path))} and {NAME(dataset)}."
        InputError.__init__(self, f"{said} {self.fit}{advice}")


def readable_datasets(library: Library) -> Iterator[Dataset]:
    for name in library.names():
        with contextlib.suppress(InputError):
            yield library.open(name)


@dataclass
class Fitting:
    file: PredictionFile
    path: Path
    library: Library

    def fit(self, dataset: Dataset) -> float:
        """0 if the file cannot be paired with its tasks, and at most a little over 1."""
        pairer, fits = Pairer(self.file, self.path, dataset, dataset.tasks), [0.0]
        try:
            return self._fit(pairer.pair(None), dataset)
        except MismatchError:
            return 0
        except InputError:  # It asks what the keys are, so each answer is tried.
            for keys in get_args(Keys):
                with contextlib.suppress(InputError):
                    fits.append(self._fit(pairer.pair(keys), dataset))
        return max(fits)

    def _fit(self, pairing: Pairing, dataset: Dataset) -> float:
        entries = [each for each in self.file.entries if not each.is_gap]
        # A length or a number fits many datasets, so some names must agree as well.
        is_named = any(each.key and not each.key.isdecimal() for each in entries)
        if pairing.likenesses and fmean(pairing.likenesses) < _CHANCE and not is_named:
            return 0
        matched = len(pairing.pairs)
        share = (sum(pairing.likenesses) + _MATCHED * matched) / max(len(entries), matched)
        return share + _COVERED * matched / len(dataset.tasks)

    @cached_property
    def datasets(self) -> list[tuple[float, Dataset]]:
        """The best first. Of equals, a mutation's source comes before its variants."""
        fits = [(self.fit(each), each) for each in readable_datasets(self.library)]
        return sorted(fits, key=lambda each: (-each[0], each[1].lineage is not None))

    def nearest(self) -> Dataset | None:
        """Where none fits, as when a line is lost: of those with its names, the closest in size."""
        entries = [each for each in self.file.entries if not each.is_gap]
        names = {name for entry in entries for each in entry.names for name in each}
        near = []
        for _, dataset in self.datasets:
            golds = names_in(" ".join(sql for task in dataset.tasks for sql in task.sol_sql))
            near += [dataset] * (len(names & golds) > _MOST_NAMES * len(names))
        return min(near, key=lambda each: abs(len(each.tasks) - len(entries)), default=None)

    def other_tasks(self, *names: str, above: float = 0) -> OtherTasks | None:
        """The task file kept with one of these datasets that fits best, if it fits `above` that."""
        taken = self.library.names()
        kept = (each for n in names for each in kept_with(n, self.library.folder(n), taken))
        fits = [(self.fit(each.dataset), each) for each in kept]
        fit, best = max(fits, key=lambda each: each[0], default=(0, None))
        return best if fit > above else None

    def elsewhere(self, dataset: Dataset, error: MismatchError) -> MismatchError:
        """The error, with the place where the predictions do fit, if there is one."""
        fit, best = self.datasets[0]
        if other := self.other_tasks(dataset.name, above=fit):
            return FitsElsewhereError(str(error), other.dataset.name, other)
        if fit and best.name != dataset.name:
            return FitsElsewhereError(str(error), best.name, None)
        if not fit and any(task.has_evidence for task in dataset.tasks):
            error.args = (f"{error} If they answer another file of questions, import that file.",)
        return error

    def require_no_better(self, dataset: Dataset) -> None:
        """Mini-Dev's positions are all ids of dev.json, so bare keys match the wrong questions."""
        is_short = len(self.file.entries) < len(dataset.tasks)
        if is_short and self.other_tasks(dataset.name, above=self.fit(dataset) + _FAR_BETTER):
            said = f"its keys are ids of {dataset.name}, but its SQL answers other questions."
            raise self.elsewhere(dataset, MismatchError(self.path, said))
