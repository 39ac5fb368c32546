"""Files of predictions: look at one, find its dataset, and grade it."""

import threading
from collections.abc import Callable
from pathlib import Path

from birdplay.errors import FileError, InputError
from birdplay.importing.other_tasks import kept_with
from birdplay.importing.predictions import read_predictions
from birdplay.importing.results import are_results, read_results, results_in
from birdplay.runs.matching import Predictions, match
from birdplay.runs.pairing import MismatchError
from birdplay.runs.prediction_file import Keys
from birdplay.runs.predictions import grade_predictions
from birdplay.runs.run import Run
from birdplay.runs.sql_field import candidates
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.selection import WHOLE, Selection
from birdplay.tasks.textfiles import storable
from birdplay.workspace.data.service import Datasets
from birdplay.workspace.home import PathLike
from birdplay.workspace.runs.fitting import FitsElsewhereError, Fitting, readable_datasets
from birdplay.workspace.runs.preview import Offer, Preview, known_tasks, of_results
from birdplay.workspace.runs.records import RunRecords
from birdplay.workspace.services import Services, new_id

_Progress = Callable[[int, int], object] | None


class Grading:
    def __init__(self, services: Services, runs: RunRecords) -> None:
        self._services, self._library, self._runs = services, services.library, runs

    def grade(
        self,
        dataset: str,
        path: PathLike,
        *,
        keys: Keys | None = None,
        phase: int | None = None,
        sql_field: str | None = None,
        selection: Selection = WHOLE,
        on_progress: _Progress = None,
        cancel: threading.Event | None = None,
    ) -> Run:
        """Grade a file of predictions and store the run, all or nothing."""
        path, runtime = Path(path), self._services.runtime
        with self._library.using(dataset) as source:
            try:
                fitting = Fitting(read_predictions(path), path, self._library)
                matched = _match(fitting, source, selection, keys, phase, sql_field)
            except InputError:
                if results_in(path):
                    problem = "these are results, which birdplay import-run reads."
                    raise FileError(path, problem) from None
                raise
            run, records = grade_predictions(
                new_id(), storable(path.name), runtime, source, matched, on_progress, cancel
            )
        self._services.runs.add([(run, records)])
        return self._runs.get(run.id)

    def preview(
        self,
        path: PathLike,
        dataset: str | None = None,
        *,
        keys: Keys | None = None,
        phase: int | None = None,
        sql_field: str | None = None,
    ) -> Preview:
        """Of predictions or results, with no SQL run. A blank `dataset` is none at all."""
        path = Path(path)
        source = self._library.open(dataset) if dataset else None
        if results := results_in(path):
            if dataset is None:
                found = [(known_tasks(results, each), each) for each in self._datasets()]
                count, best = max(found, key=lambda each: each[0])
                source = best if count else None
            return of_results(results, source)
        try:
            fitting = Fitting(read_predictions(path), path, self._library)
        except InputError:
            _require_no_results(path)
            raise
        if not (fields := candidates(fitting.file.entries)):
            _require_no_results(path)
        fit, best = fitting.datasets[0]
        other = fitting.other_tasks(*(each.name for _, each in fitting.datasets), above=fit)
        source = source or (best if fit else None if other else fitting.nearest())
        entries = [each for each in fitting.file.entries if not each.is_gap]
        seen = Preview(False, len(entries), source.name if source else None, sql_fields=fields)
        seen.has_keys = any(each.key for each in entries)
        if other:
            seen.offer = Offer(other.beside, other.path.name, len(other.dataset.tasks))
        if source:
            try:
                seen.add_matches(_match(fitting, source, WHOLE, keys, phase, sql_field), source)
            except InputError as error:
                said = (
                    error.said if isinstance(error, FitsElsewhereError) and error.other else error
                )
                seen.problem = str(said).replace(str(path), path.name)
        elif not seen.offer:
            seen.problem = (
                "They fit no dataset here. Import theirs on the Set-up page, "
                "or choose one to see why it does not fit."
            )
        return seen

    def import_offered(
        self, offer: Offer, *, on_progress: _Progress = None, cancel: threading.Event | None = None
    ) -> str:
        """Import the task file on the databases that it is kept with. Gives the dataset's name."""
        with self._library.using(offer.beside) as source:
            folder, taken = self._library.folder(source.name), self._library.names()
            for other in kept_with(source.name, folder, taken):
                if other.path.name == offer.task_file:
                    name = other.dataset.name
                    Datasets(self._services).import_dataset(
                        folder, name, tasks=other.path, on_progress=on_progress, cancel=cancel
                    )
                    return name
        raise InputError(f"{offer.beside} has no other task file {offer.task_file}.")

    def _datasets(self) -> list[Dataset]:
        return sorted(readable_datasets(self._library), key=lambda each: each.lineage is not None)


def _match(
    fitting: Fitting,
    dataset: Dataset,
    selection: Selection,
    keys: Keys | None,
    phase: int | None,
    sql_field: str | None,
) -> Predictions:
    file, path = fitting.file, fitting.path
    try:
        matched = match(file, path, dataset, selection.of(dataset), keys, phase, sql_field)
    except MismatchError as error:
        raise fitting.elsewhere(dataset, error) from None
    if not keys:
        fitting.require_no_better(dataset)
    return matched


def _require_no_results(path: Path) -> None:
    """Damaged results are no predictions either, and their own fault says more."""
    try:
        meant = are_results(path)
    except InputError:
        return
    try:
        if meant:
            read_results(path)
    except InputError as error:
        if path.is_dir():
            error.args = (f"Predictions are graded one file at a time. As results: {error}",)
        raise
