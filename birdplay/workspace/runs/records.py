"""Read, compare, report and export the stored runs, which needs no server and no player."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from birdplay.db.catalog import Table
from birdplay.debugging.answer_columns import answer_columns
from birdplay.debugging.explanation import ExplainedAttempt
from birdplay.errors import InputError
from birdplay.importing.library import Library
from birdplay.reporting.comparison import Comparison
from birdplay.runs import export
from birdplay.runs.attempt import Attempt
from birdplay.runs.attempts import Record
from birdplay.runs.conversations import Conversations
from birdplay.runs.run import Run
from birdplay.runs.subset import earning, subset
from birdplay.runs.summary import UNPAID
from birdplay.runs.transcript import Transcript
from birdplay.session.events import Event, Started
from birdplay.session.view import agent_view
from birdplay.store.explanations import StoredExplanations
from birdplay.store.file import StoreFile
from birdplay.store.labels import load_labels
from birdplay.store.runs import Header, StoredRuns
from birdplay.store.sessions import StoredLog
from birdplay.tasks.benchmark import has_official_name
from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.selection import WHOLE, Selection
from birdplay.tasks.task import Task
from birdplay.workspace.data.official_gold import gold_is_withheld
from birdplay.workspace.runs.exports import Export, format_named

_WITHHELD = (
    "An export of this run holds answers to BIRD-Interact’s tasks, whose gold its authors keep "
    "from crawlers. Do not publish it."
)


class RunRecords:
    def __init__(
        self, store: StoreFile, library: Library, stored: StoredRuns | None = None
    ) -> None:
        self._store, self._library = store, library
        self._stored = stored or StoredRuns(store)
        self._explained = StoredExplanations(store, library)

    def all(self) -> list[Run]:
        """The newest first."""
        return self._read(self._stored.ids())

    def on_dataset(self, digest: str) -> list[Run]:
        """The newest first, of those on the dataset with that digest. No other is read."""
        return self._read(self._stored.ids(digest=digest))

    def headers(self) -> list[Header]:
        """The newest first. They are much quicker to read than the runs."""
        return self._stored.headers()

    def unfinished(self, headers: Sequence[Header]) -> list[Run]:
        """Every run of each group that has tasks left."""
        groups = {each.run.group for each in headers if each.is_unfinished}
        return self.whole(each.run for each in headers if each.run.group in groups)

    def whole(self, headers: Iterable[Run]) -> list[Run]:
        """With their results. One that has been removed meanwhile is left out."""
        return self._read(each.id for each in headers)

    def get(self, run_id: str) -> Run:
        if run := self._stored.get(run_id):
            return self._explained.with_gists(run)
        raise InputError(f"There is no run {run_id}.")

    def dataset_of(self, run: Run) -> Dataset | None:
        """As it was when it judged the run. None if it has been removed or replaced."""
        known = run.dataset in self._library.names()
        return self._library.as_it_was(run.dataset, run.dataset_digest) if known else None

    def subset(self, run: Run, selection: Selection) -> Run:
        return run if selection == WHOLE else subset(run, selection, self.dataset_of(run))

    def explanations(self, run: Run) -> dict[str, ExplainedAttempt]:
        """Those that are stored, by case. No SQL is run."""
        return self._explained.of_run(run)

    def compare(self, run: Run, other: Run) -> Comparison:
        return Comparison.of(run, other, self._task_of)

    def record(self, attempt: Attempt) -> Record:
        if not attempt.session:
            return Record(attempt, self._stored.transcript(attempt.case))
        started, events = self._log(attempt.session)
        return Record(attempt, Transcript.of_session(events, agent_view(started, events, None)))

    def sentences(self, run: Run) -> dict[str, str]:
        """By case, what is stored of each failure and each lucky pass."""
        found = self.explanations(run).items()
        return {case: each.sentence for case, each in found if each.lucky or not each.passed}

    def export(
        self, run: Run, format: str = "adk", *, min_reward: float | None = None, suffix: str = ""
    ) -> Export:
        """In one of the `FORMATS`. The `suffix` is the file's, if it is not the format's own."""
        chosen = format_named(format)
        kept = run if min_reward is None else earning(run, min_reward)
        found = chosen.export(self, kept, suffix.removeprefix(".") or chosen.suffix)
        warnings = self.gold_warning(kept), UNPAID * (not run.comparable), *found.warnings
        return replace(found, warnings=list(filter(None, warnings)))

    def gold_warning(self, run: Run) -> str | None:
        """Tables and reports quote the gold, and in any format an answer that passes is as good."""
        names = set(filter(has_official_name, {e.database for e in run.results if e.gradable}))
        withheld = (gold_is_withheld(each, self.dataset_of(run), self._library) for each in names)
        return _WITHHELD if any(withheld) else None

    def conversations(self, run: Run) -> Conversations:
        return Conversations(run, self.dataset_of(run), self._events, self._tables)

    def as_adk(self, run: Run) -> bytes:
        return export.as_adk(run, map(self.record, run.results))

    def as_csv(self, run: Run) -> bytes:
        found = self.explanations(run)
        answers = {
            each.case: answer_columns(run, self.record(each), found.get(each.case))
            for each in run.results
        }
        return export.as_csv(run, load_labels(self._store), answers)

    def as_html(self, run: Run, comparison: Comparison | None = None) -> bytes:
        from birdplay.reporting.html_report import html_report  # Plotly is slow to import.

        others, labels = self.on_dataset(run.digest), load_labels(self._store)
        return html_report(run, others, labels, comparison, self.sentences(run))

    def _read(self, ids: Iterable[str]) -> list[Run]:
        return list(map(self._explained.with_gists, filter(None, map(self._stored.get, ids))))

    def _task_of(self, attempt: Attempt) -> Task | None:
        """As it was when it was attempted. Unlike `record`, this replays no session."""
        if attempt.session:
            return self._log(attempt.session)[0].task
        return self._stored.transcript(attempt.case).task

    def _tables(self, database: Database) -> Sequence[Table]:
        raise NotImplementedError("A catalogue is read only by a workspace.")

    def _events(self, session: str) -> list[Event]:
        return [entry.event for entry in StoredLog(self._store, session).read()]

    def _log(self, session: str) -> tuple[Started, list[Event]]:
        events = self._events(session)
        assert isinstance(events[0], Started)
        return events[0], events
