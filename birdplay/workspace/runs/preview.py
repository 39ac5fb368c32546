"""What a file would give, shown before it is graded or imported."""

from dataclasses import dataclass, field
from typing import NamedTuple

from birdplay.grading.obstacles import obstacles_of
from birdplay.runs.claimed_tasks import tasks_of
from birdplay.runs.claims import ResultFile
from birdplay.runs.matching import Predictions
from birdplay.tasks.dataset import Dataset

_SAMPLES = 3


class Sample(NamedTuple):
    task: str
    request: str
    sql: str


class Offer(NamedTuple):
    """A task file that fits better than any dataset, and can be imported."""

    beside: str
    task_file: str
    tasks: int


@dataclass
class Preview:
    are_results: bool
    count: int
    """Of the file's predictions or results."""
    dataset: str | None
    """The one that was named, or else the one that fits best, if any does."""
    problem: str | None = None
    """Why it cannot be graded as things stand."""
    offer: Offer | None = None
    sql_fields: list[str] = field(default_factory=list)
    """Those that could be the prediction."""
    sql_field: str = ""
    has_keys: bool = False
    phase: int | None = None
    """None if the dataset has no follow-ups."""
    facts: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)

    def add_matches(self, matched: Predictions, dataset: Dataset) -> None:
        tasks, phase = matched.tasks, matched.phase
        answered = [task for task in tasks if any(matched.by_task.get(task.key, ()))]
        gradable = [
            t for t in answered if phase <= t.phase_count and not obstacles_of(dataset, t, phase)
        ]
        self.sql_field, self.notes = matched.sql_field, matched.warnings
        self.phase = phase if any(task.phase_count == 2 for task in tasks) else None
        self.facts = {
            f"Tasks matched {matched.way}": f"{len(matched.by_task):,} of {len(tasks):,}",
            "Without a prediction": f"{len(tasks) - len(answered):,}",
            "Can be graded here": f"{len(gradable):,}",
        }
        if len(gradable) < len(answered):
            lacking = (
                f"{len(answered) - len(gradable):,} cannot be graded here, and count as failed"
            )
            self.notes = [*self.notes, f"{lacking}: they lack a database, gold or trusted tests."]
        shown = gradable or answered
        # A shift shows at the end of a file, not at its start.
        places = sorted({n * (len(shown) - 1) // (_SAMPLES - 1) for n in range(_SAMPLES)})
        self.samples = [
            Sample(
                dataset.index.short_name(task),
                task.phase(min(phase, task.phase_count)).request,
                "\n".join(matched.by_task[task.key]),
            )
            for task in (shown[place] for place in places if shown)
        ]


def of_results(file: ResultFile, dataset: Dataset | None) -> Preview:
    count = len(file.claims)
    facts = {"Mode": file.mode.label} | ({"Agent": file.agent} if file.agent else {})
    notes = list(file.notes)
    if dataset:
        facts = {"Tasks matched": f"{known_tasks(file, dataset):,} of {count:,}"} | facts
    else:
        notes.append("Without their dataset they can be read, but no failure gets its cause.")
    return Preview(True, count, dataset.name if dataset else None, facts=facts, notes=notes)


def known_tasks(file: ResultFile, dataset: Dataset) -> int:
    return sum(task is not None for task in tasks_of(file, dataset))
