"""Choose the golds of a regrade from those that people have proposed. Each is run first."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from birdplay.db.sandboxes import SetupError
from birdplay.errors import InputError
from birdplay.grading.checks import expecting, tried
from birdplay.grading.grader import Grader
from birdplay.grading.obstacles import obstacles_of
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.parallel import for_each
from birdplay.runs.regrading.records import OWN_GOLD, AcceptedGold
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import some

_NO_SQL = "Disputed with no corrected SQL, which changes no gold"
_CONFLICT = "Corrections that disagree with each other, of which an answer may match any"
_FAILS_TESTS = (
    "Its test cases fail {}, which was left out. To change the tests, regrade on a revised dataset"
)
_TESTED = (
    "Judged by test cases, which stay as they are, so that a correction counts only where they "
    "read the gold"
)


@dataclass
class Accepted:
    golds: dict[str, list[AcceptedGold]] = field(default_factory=lambda: defaultdict(list))
    """By task. A phase that has none keeps the dataset's."""
    remarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The tasks of which each is true."""

    @property
    def notes(self) -> list[str]:
        return [f"{said}: {some(dict.fromkeys(names))}." for said, names in self.remarks.items()]


def accept(
    proposed: Iterable[AcceptedGold],
    dataset: Dataset,
    grader: Grader,
    keep_gold: bool,
    cancel: threading.Event | None,
) -> Accepted:
    """They take the place of the dataset's gold, or with `keep_gold` stand beside it."""
    by_task: dict[str, list[AcceptedGold]] = defaultdict(list)
    for each in proposed:
        # The run warns already of the tasks that have no database.
        if dataset.find_database(dataset.task(each.task).selected_database):
            by_task[each.task].append(each)

    def of_task(key: str, stop: threading.Event) -> _Choice:
        choice = _Choice(dataset, dataset.task(key), grader, stop)
        for phase in (1, 2):
            choice.add(phase, [each for each in by_task[key] if each.phase == phase], keep_gold)
        return choice

    found = Accepted()
    for choice in for_each(list(by_task), of_task, cancel=cancel):
        if choice.golds:
            found.golds[choice.task.key] = choice.golds
        for remark in choice.remarks:
            found.remarks[remark].append(dataset.index.short_name(choice.task))
    return found


@dataclass
class _Choice:
    dataset: Dataset
    task: Task
    grader: Grader
    cancel: threading.Event
    golds: list[AcceptedGold] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def add(self, phase: int, proposed: Sequence[AcceptedGold], keep_gold: bool) -> None:
        own = AcceptedGold(
            task=self.task.key, phase=phase, sql=self.task.phase(phase).gold, source=OWN_GOLD
        )
        if any(not each.sql for each in proposed):
            self.remarks.append(_NO_SQL)
        given = _distinct(each for each in proposed if each.sql)
        others = (self._with_its_checks(each) for each in given if _text(each) != _text(own))
        if not (new := list(filter(self._is_sound, others))):
            return
        if own.sql and (keep_gold or _text(own) in map(_text, given)):
            self.golds.append(own)
        if self.task.phase(phase).code:
            self.remarks.append(_TESTED)
        elif not keep_gold and not all(
            self.grader.grade(self._setup(new[0]), e.sql, self.cancel).passed for e in new[1:]
        ):
            self.remarks.append(_CONFLICT)
        self.golds += new

    def _with_its_checks(self, gold: AcceptedGold) -> AcceptedGold:
        """Check queries expect what their gold gives. A follow-up's would hold the old one's."""
        task, phase, limits = self.task, gold.phase, self.grader.limits(self.cancel)
        checked = [n for n in range(1, task.phase_count + 1) if task.phase(n).checks]
        if checked[-1:] != [phase] or obstacles_of(self.dataset, gold.in_task(task), phase):
            return gold
        setup, sandboxes = self._setup(gold), self.grader.sandboxes
        try:
            with sandboxes.open(setup.database, *setup.steps) as at, at.clone() as clone:
                if clone.run(gold.sql, limits).error:
                    return gold
                checks = [expecting(e, tried(e, clone, limits)) for e in setup.phase.checks]
        except (InputError, SetupError):  # It then fails its own verdict, which is reported.
            return gold
        return gold.model_copy(update={"tests": tuple(each.as_test() for each in checks)})

    def _is_sound(self, gold: AcceptedGold) -> bool:
        """One that fails its own verdict would fail every answer, and is left out."""
        fault: str | None
        if gold.phase > self.task.phase_count:
            fault = "The task has no follow-up."
        elif obstacles := obstacles_of(self.dataset, gold.in_task(self.task), gold.phase):
            fault = obstacles[0].explanation
        else:
            fault = self.grader.fault(self._setup(gold), self.cancel)
            if fault and self.task.phase(gold.phase).tests:
                self.remarks.append(_FAILS_TESTS.format(gold.source))
                return False
        if fault:
            self.remarks.append(f"Left out of {gold.source} ({fault.splitlines()[0].rstrip('.')})")
        return not fault

    def _setup(self, gold: AcceptedGold) -> PhaseSetup:
        """A follow-up is tried on the state that phase 1's first gold leaves."""
        task = self.golds[0].in_task(self.task) if self.golds else self.task
        database = self.dataset.database(task.selected_database)
        return PhaseSetup.of_gold(database, gold.in_task(task), gold.phase)


def _distinct(golds: Iterable[AcceptedGold]) -> list[AcceptedGold]:
    """The same SQL from several people is one gold, which names them all."""
    found: dict[tuple[str, ...], AcceptedGold] = {}
    for each in golds:
        first = found.setdefault(_text(each), each)
        if each.source not in first.source.split(", "):
            found[_text(each)] = first.model_copy(
                update={"source": f"{first.source}, {each.source}"}
            )
    return list(found.values())


def _text(gold: AcceptedGold) -> tuple[str, ...]:
    """Mail and editors change line ends, and the space and the semicolon at the end."""
    return tuple("\n".join(sql.strip().rstrip("; ").splitlines()) for sql in gold.sql)
