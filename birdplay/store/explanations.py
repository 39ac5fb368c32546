"""The explanations of runs. One is given out only while its task's gold is as it was."""

import contextlib
import hashlib

from birdplay.debugging.explanation import ExplainedAttempt
from birdplay.errors import InputError
from birdplay.importing.library import Library
from birdplay.runs.gist import Gist
from birdplay.runs.run import Run
from birdplay.store.file import StoreFile
from birdplay.tasks.dataset import Dataset


class StoredExplanations:
    """Safe for many threads. They outlive their dataset, as their run does."""

    def __init__(self, store: StoreFile, library: Library) -> None:
        self._store = store
        self._library = library
        self._read: dict[str, tuple[object, Run, Run]] = {}

    def put(self, run: Run, dataset: Dataset, found: ExplainedAttempt) -> None:
        """Nothing happens if the run has been removed meanwhile."""
        key = f"{found.database}/{found.task}"
        self._store.write(
            "REPLACE INTO explanations SELECT ?, id, ?, ?, ?, ? FROM runs WHERE id = ?",
            found.case,
            key,
            gold_digest(dataset, key),
            found.gist.model_dump_json(exclude_defaults=True),
            found.model_dump_json(exclude_defaults=True),
            run.id,
        )

    def of_run(self, run: Run) -> dict[str, ExplainedAttempt]:
        """By case."""
        bodies = self._current(run, "body")
        return {case: ExplainedAttempt.model_validate_json(body) for case, body in bodies.items()}

    def of_case(self, run: Run, case: str) -> ExplainedAttempt | None:
        body = self._current(run, "body", case).get(case)
        return ExplainedAttempt.model_validate_json(body) if body else None

    def with_gists(self, run: Run) -> Run:
        """The run, in which each attempt that has been explained has its `gist`."""
        last = self._store.value("SELECT max(rowid) FROM explanations WHERE run = ?", run.id)
        if last is None:
            return run
        dataset = self._dataset(run)
        state, known = (last, dataset and dataset.digest), self._read.get(run.id)
        if known is None or known[0] != state or known[1] is not run:
            gists = {c: Gist.model_validate_json(g) for c, g in self._current(run, "gist").items()}
            results = (
                each.model_copy(update={"gist": gists[each.case]}) if each.case in gists else each
                for each in run.results
            )
            known = state, run, run.model_copy(update={"results": tuple(results)})
            self._read[run.id] = known
        return known[2]

    def _current(self, run: Run, column: str, case: str = "") -> dict[str, str]:
        rows = self._store.read(
            f"SELECT attempt, task, digest, {column} FROM explanations "
            f"WHERE {'attempt' if case else 'run'} = ?",
            case or run.id,
        )
        dataset = self._dataset(run) if rows else None
        keys = {key for _, key, *_ in rows}  # A task's trials share its digest.
        digests = {key: dataset and gold_digest(dataset, key) for key in keys}
        return {
            attempt: text
            for attempt, key, digest, text in rows
            if dataset is None or digest == digests[key]
        }

    def _dataset(self, run: Run) -> Dataset | None:
        with contextlib.suppress(InputError):
            return self._library.open(run.dataset)
        return None


def gold_digest(dataset: Dataset, key: str) -> str:
    """Of all that a task's verdict rests on. Blank if the dataset lacks the task."""
    if not (task := dataset.index.find(key)):
        return ""
    database = dataset.find_database(task.selected_database)
    parts = task.model_dump_json(exclude_defaults=True), database and database.dumps_digest
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
