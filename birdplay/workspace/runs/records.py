"""Read, compare and report the stored runs, which needs no server and no player."""

from birdplay.errors import InputError
from birdplay.reporting.comparison import Comparison
from birdplay.runs.run import Attempt, Run
from birdplay.session.events import Started
from birdplay.store.file import StoreFile
from birdplay.store.labels import load_labels
from birdplay.store.runs import StoredRuns
from birdplay.store.sessions import StoredLog
from birdplay.tasks.task import Task


class RunRecords:
    def __init__(self, store: StoreFile, stored: StoredRuns | None = None) -> None:
        self._store = store
        self._stored = stored or StoredRuns(store)

    def all(self) -> list[Run]:
        """The newest first."""
        return list(filter(None, map(self._stored.get, self._stored.ids())))

    def get(self, run_id: str) -> Run:
        if run := self._stored.get(run_id):
            return run
        raise InputError(f"There is no run {run_id}.")

    def compare(self, run: Run, other: Run) -> Comparison:
        return Comparison.of(run, other, self._task_of)

    def as_html(self, run: Run, comparison: Comparison | None = None) -> bytes:
        from birdplay.reporting.html_report import html_report  # Plotly is slow to import.

        return html_report(run, self.all(), load_labels(self._store), comparison)

    def _task_of(self, attempt: Attempt) -> Task | None:
        """As it was when it was attempted."""
        if not attempt.session:
            return self._stored.transcript(attempt.case).task
        events = (entry.event for entry in StoredLog(self._store, attempt.session).read())
        return next((event.task for event in events if isinstance(event, Started)), None)
