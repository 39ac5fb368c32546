"""Score a stored run against disputes, files of gold or a revised dataset."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from birdplay.errors import InputError
from birdplay.importing.corrections import proposed_gold, read_corrections
from birdplay.options import REGRADE_DATASET
from birdplay.runs.attempts import Record
from birdplay.runs.regrading.accepting import accept
from birdplay.runs.regrading.records import OWN_GOLD, AcceptedGold
from birdplay.runs.regrading.regraded_run import Regrading, tasks_in
from birdplay.runs.run import Run
from birdplay.session.actions import Mode
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.workspace.annotate.service import Annotations
from birdplay.workspace.home import PathLike
from birdplay.workspace.runs.records import RunRecords
from birdplay.workspace.services import Services, new_id


class Regrader:
    def __init__(self, services: Services, runs: RunRecords) -> None:
        self._services, self._library, self._runs = services, services.library, runs

    def regrade(
        self,
        run_id: str,
        dataset: str | None = None,
        *,
        disputes: bool = False,
        gold: PathLike | Sequence[PathLike] | None = None,
        keep_gold: bool = False,
        on_progress: Callable[[int, int], object] | None = None,
        cancel: threading.Event | None = None,
    ) -> Run:
        """Store the new run, all or nothing. By default the dataset is the run's, as it is now."""
        parent, runtime = self._runs.get(run_id), self._services.runtime
        # They are read at once, so that the parent may be removed meanwhile.
        if not (records := list(map(self._runs.record, parent.results))):
            raise InputError(f"The run {parent.id} has no results yet.")
        with self._library.using(dataset or self._own_dataset(parent)) as source:
            tasks = tasks_in(source, parent)
            keys = {task.key for task in tasks.values()}
            proposed, notes = self._disputed(source) if disputes else [], list[str]()
            if disputes and not any(each.task in keys for each in proposed):
                notes.append(f"Nobody has disputed a gold of this run’s tasks in {source.name}.")
            for path in [gold] if isinstance(gold, str | os.PathLike) else gold or ():
                golds, warnings = read_corrections(Path(path), source)
                proposed += golds
                notes += warnings
            if keep_gold:
                proposed += _earlier_golds(parent, records, tasks)
            last = parent.phase if parent.mode is Mode.SINGLE else 2
            wanted = (each for each in proposed if each.task in keys and each.phase <= last)
            accepted = accept(wanted, source, runtime.grader, keep_gold, cancel)
            regrading = Regrading(parent, self._runs.dataset_of(parent), source, accepted, runtime)
            run, found = regrading.run(new_id(), records, notes, on_progress, cancel)
        self._services.runs.add([(run, found)])
        return self._runs.get(run.id)

    def disputed_tasks(self, run: Run, dataset: str) -> int:
        """How many of the run's tasks have a corrected gold there."""
        source = self._library.open(dataset)
        keys = {task.key for task in tasks_in(source, run).values()}
        return len(keys & {each.task for each in self._disputed(source) if each.sql})

    def _disputed(self, dataset: Dataset) -> list[AcceptedGold]:
        tasks = {task.key: task for task in dataset.tasks}
        return [
            proposed_gold(dataset, task, e.phase, (e.sql,), f"{e.annotator}’s dispute", e.reason)
            for e in Annotations(self._services, dataset).disputes()
            if (task := tasks.get(f"{e.database}/{e.task}"))
        ]

    def _own_dataset(self, run: Run) -> str:
        if run.dataset in self._library.names():
            return run.dataset
        why = f"Its dataset {run.dataset} was removed" if run.dataset else "It has no dataset"
        raise InputError(f"{why}. Name one to regrade it on, with {REGRADE_DATASET}.")


def _earlier_golds(
    parent: Run, records: Sequence[Record], tasks: dict[str, Task]
) -> Iterator[AcceptedGold]:
    """Those that the parent accepted. The `tasks` are by its keys."""
    for attempt, transcript in records:
        if not ((task := tasks.get(attempt.key)) and (was := transcript.task)):
            continue
        for phase in range(1, min(task.phase_count, was.phase_count) + 1):
            own = AcceptedGold(task="", phase=phase, sql=was.phase(phase).gold, source=OWN_GOLD)
            for gold in [each for each in transcript.golds if each.phase == phase] or [own]:
                source = gold.source.replace(OWN_GOLD, f"The earlier gold of {parent.dataset}")
                if gold.sql:
                    yield gold.model_copy(update={"task": task.key, "source": source})
