"""Grade every mutant of a dataset's golds as if it had been predicted."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from birdplay.errors import InputError
from birdplay.grading.grader import Grader
from birdplay.grading.obstacles import obstacles_of
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.runtime import Runtime
from birdplay.metrics.scores import Embedder
from birdplay.morph.changes import Edit
from birdplay.morph.errors.mutants import Mutant, mutants_of
from birdplay.morph.errors.report import MutatedTask, ScoredMutant
from birdplay.morph.source import Progress
from birdplay.parallel import for_each
from birdplay.runs.measures import scores_of
from birdplay.settings import MAX_MUTANT_SECONDS
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.readings import gold_text, one_text
from birdplay.tasks.task import Task

_SLOWER = 10
_BY_TESTS = "Test cases judge it, so there is no result to score."
_BROKEN = "Its gold does not run, or fails its own verdict. A check of the dataset says why."
_NO_SITE = "No operator fits its gold, or that is not one statement which can be parsed."


@dataclass(frozen=True)
class _Trial:
    task: str
    setup: PhaseSetup
    mutant: Mutant
    grader: Grader


@dataclass(frozen=True)
class Injection:
    runtime: Runtime
    dataset: Dataset
    depth: int
    seed: int
    embedder: Embedder | str

    def run(
        self, tasks: Sequence[Task], on_progress: Progress, cancel: threading.Event
    ) -> list[MutatedTask]:
        """The progress is in mutants, since one gold can have hundreds."""
        planned = for_each(tasks, self._plan, None, cancel)
        if not (trials := [trial for _, own in planned for trial in own]):
            first = planned[0][0]
            raise InputError(
                f"No error can be injected into {self.dataset.name}. Its task {first.task}, "
                f"for one, has no mutants. {first.skipped}"
            )
        scored = iter(for_each(trials, self._score, on_progress, cancel))
        return [
            task.model_copy(update={"mutants": tuple(filter(None, islice(scored, len(own))))})
            for task, own in planned
        ]

    def _plan(self, task: Task, cancel: threading.Event) -> tuple[MutatedTask, list[_Trial]]:
        name = self.dataset.index.short_name(task)

        def described(rows: int | None = None, skipped: str = "") -> MutatedTask:
            return MutatedTask(
                task=name,
                database=task.selected_database,
                question=task.request,
                gold=gold_text(task, 1),
                rows=rows,
                skipped=skipped,
            )

        if task.phase(1).tests and task.sol_sql:
            return described(skipped=_BY_TESTS), []
        if obstacles := obstacles_of(self.dataset, task):
            return described(skipped=obstacles[0].explanation), []
        setup = PhaseSetup.first(self.dataset.database(task.selected_database), task)
        gold = setup.run(self.runtime.sandboxes, task.sol_sql, self.runtime.grader.limits(cancel))
        if gold.error or self.runtime.grader.fault(setup, cancel):
            return described(skipped=_BROKEN), []
        mutants = mutants_of(task.sol_sql[-1], setup.database.dialect, self.depth, self.seed)
        grader = self._grader(gold.seconds)
        trials = [_Trial(name, setup, mutant, grader) for mutant in mutants]
        return described(gold.row_count, "" if trials else _NO_SITE), trials

    def _grader(self, gold_seconds: float) -> Grader:
        """A join that has lost its ON can run for hours, so a mutant gets less time than usual."""
        settings = self.runtime.settings
        seconds = min(settings.sql_timeout, max(MAX_MUTANT_SECONDS, _SLOWER * gold_seconds))
        return Grader(self.runtime.sandboxes, settings.model_copy(update={"sql_timeout": seconds}))

    def _score(self, trial: _Trial, cancel: threading.Event) -> ScoredMutant | None:
        """None if the gold failed this time, which says nothing about the mutant."""
        phase = trial.setup.phase
        texts = (*phase.gold[:-1], trial.mutant.sql)
        examined = trial.grader.examine(trial.setup, texts, cancel)
        if not (scores := scores_of(examined, phase, self.embedder)) or not examined.answer:
            return None
        sql = one_text(texts)
        before = len(sql) - len(trial.mutant.sql)
        return ScoredMutant(
            task=trial.task,
            operators=trial.mutant.operators,
            sql=sql,
            edits=tuple(Edit(a + before, b + before, text) for a, b, text in trial.mutant.edits),
            passed=examined.verdict.passed,
            rows=examined.answer.row_count,
            error=examined.answer.error,
            scores=scores,
        )
