"""The formats in which a run is exported, for the command line, Python and the Dashboard."""

import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from birdplay.errors import InputError, did_you_mean
from birdplay.runs.atif import trajectory
from birdplay.runs.attempt import Attempt
from birdplay.runs.attempts import Record
from birdplay.runs.chat import chat_example
from birdplay.runs.conversations import Conversations
from birdplay.runs.run import Run
from birdplay.tasks.textfiles import jsonl

if TYPE_CHECKING:
    from birdplay.workspace.runs.records import RunRecords

_Documents = Sequence[tuple[Attempt, dict[str, Any]]]


@dataclass(frozen=True)
class Export:
    content: bytes
    attempts: Sequence[Attempt]
    """Those that it holds, in its order."""
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class OfRun:
    """A format that holds any run whole."""

    label: str
    suffix: str
    write: Callable[["RunRecords", Run], bytes]

    def refusal(self, runs: "RunRecords", run: Run) -> str | None:
        return None

    def export(self, runs: "RunRecords", run: Run, suffix: str) -> Export:
        return Export(self.write(runs, run), run.results)


@dataclass(frozen=True)
class OfConversations:
    """A format with a document for each attempt. Its prompts may need a database's catalogue."""

    label: str
    suffix: str
    document: Callable[[Conversations, Record], dict[str, Any]]
    """An `InputError` says why the attempt gives none."""
    join: Callable[[_Documents, str], bytes]
    """It is given the suffix of the file."""

    def refusal(self, runs: "RunRecords", run: Run) -> str | None:
        """Why no attempt of the run gives a document, or None if one does."""
        reasons = Counter[str]()
        if next(self._documents(runs, run, reasons), None):
            return None
        return " ".join(reasons) or "No task has been played yet."

    def export(self, runs: "RunRecords", run: Run, suffix: str) -> Export:
        if refusal := self.refusal(runs, run):
            raise InputError(f"The run {run.id} has nothing to export in this format. {refusal}")
        documents = list(self._documents(runs, run, reasons := Counter[str]()))
        count = len(run.results)
        return Export(
            self.join(documents, suffix),
            [attempt for attempt, _ in documents],
            [f"Left out {n:,} of {count:,} attempts. {why}" for why, n in reasons.items()],
        )

    def _documents(
        self, runs: "RunRecords", run: Run, reasons: Counter[str]
    ) -> Iterator[tuple[Attempt, dict[str, Any]]]:
        conversations = runs.conversations(run)
        for attempt in run.results:
            try:
                yield attempt, self.document(conversations, runs.record(attempt))
            except InputError as error:
                reasons[str(error)] += 1


def _lines(documents: _Documents, _: str) -> bytes:
    return jsonl(each for _, each in documents)


def _by_suffix(documents: _Documents, suffix: str) -> bytes:
    """ATIF has no document for several: Phoenix takes a list, and Inspect Scout a folder."""
    if suffix == "jsonl":
        return _lines(documents, suffix)
    if suffix != "zip":
        return json.dumps([each for _, each in documents], indent=1).encode()
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for attempt, document in documents:
            task = re.sub(r"\W+", "-", attempt.task, flags=re.ASCII)[:80]
            name = f"{task}-{attempt.trial}-{attempt.case}.json".lstrip("-")
            archive.writestr(name, json.dumps(document, indent=1))
    return file.getvalue()


Format = OfRun | OfConversations
FORMATS: dict[str, Format] = {
    "html": OfRun("Report (HTML)", "html", lambda runs, run: runs.as_html(run)),
    "adk": OfRun("ADK format (JSON)", "json", lambda runs, run: runs.as_adk(run)),
    "csv": OfRun("Table (CSV)", "csv", lambda runs, run: runs.as_csv(run)),
    "atif": OfConversations("Trajectories (ATIF)", "zip", trajectory, _by_suffix),
    "chat": OfConversations("Chats for fine-tuning (JSONL)", "jsonl", chat_example, _lines),
}


def format_named(name: str) -> Format:
    if found := FORMATS.get(name.strip().lower()):
        return found
    nearest = did_you_mean(name, FORMATS)
    raise InputError(f"The format must be one of {', '.join(FORMATS)}, not {name!r}.{nearest}")
