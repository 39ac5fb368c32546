"""One result of the study, the same on a page, in a report and in a terminal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import plotly.graph_objects as go

from birdplay.grading.verdict import Outcome
from birdplay.llm.usage import total
from birdplay.morph.study.records import Finding
from birdplay.reporting.facts import with_trial
from birdplay.reporting.morphs import solved
from birdplay.reporting.paper import with_table
from birdplay.reporting.plotting import bars
from birdplay.runs.attempt import Attempt, by_task
from birdplay.runs.failures import BLAMELESS
from birdplay.runs.run import Run

REQUEST = "How the request begins"
Trials = dict[str, list[Attempt]]
"""One system's attempts, by the key of their task."""


class Cell(NamedTuple):
    """Text that leads to one of its section's `parts`, or to a `case` on the Debug page."""

    text: str
    part: str = ""
    case: str = ""

    def __str__(self) -> str:
        return self.text


Row = Sequence[str | Cell]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Row]


class Bar(NamedTuple):
    value: float
    text: str
    part: str


@dataclass
class Section:
    title: str
    method: str
    advice: str = ""
    """What to do first. Blank once there is a result."""
    notes: list[str] = field(default_factory=list)
    tables: dict[str, Table] = field(default_factory=dict)
    charts: dict[str, go.Figure] = field(default_factory=dict)
    """Each mark's `customdata` is the name of a part, or blank if no task is behind it."""
    parts: dict[str, Table] = field(default_factory=dict)
    """The tasks behind the marks and the cells."""
    summary: dict[str, Any] = field(default_factory=dict)

    def add_part(self, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
        """Gives the name, or a blank if there is nothing to list."""
        if not (listed := list(rows)):
            return ""
        self.parts[name] = Table(header, listed)
        return name

    def add_bars(
        self, title: str, header: Sequence[str], marks: dict[str, Bar], colour: object, whole: int
    ) -> None:
        """With a `whole` of 1 they are shares, and with 0 the longest fills the chart."""
        values = {name: each.value for name, each in marks.items()}
        _, texts, parts = zip(*marks.values(), strict=True)
        figure = bars(values, texts, parts, colour, whole)
        if whole == 1:
            figure.update_xaxes(visible=True, range=[0, 1.15], tickformat=".0%")
        self.charts[title] = with_table(figure, header, values.items(), list(values))


def trials_of(runs: Iterable[Run]) -> Trials:
    """Without what says nothing of the system. If several runs tried a task, the first counts."""
    found: Trials = {}
    for run in runs:
        found = by_task(filter(_was_tried, run.results)) | found
    return found


def _was_tried(attempt: Attempt) -> bool:
    """A file of predictions may cover only some of its dataset."""
    is_missing = attempt.verdict and attempt.verdict.outcome is Outcome.MISSING
    return attempt.failure not in BLAMELESS and not is_missing


def outcome(attempt: Attempt, trials: int = 1) -> Cell:
    label = "Solved" if solved(attempt) else attempt.failure_label or "Failed"
    return Cell(with_trial(label, attempt, trials), case=attempt.case)


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def cost(findings: Sequence[Finding]) -> list[str]:
    """What the model took, and how often it could not be understood."""
    usage, unreadable = total(e.usage for e in findings), sum(e.unreadable for e in findings)
    lost = f" Replies that could not be read: {unreadable:,}." * bool(unreadable)
    return [f"The model took {usage}.{lost}"] if usage.calls else []
