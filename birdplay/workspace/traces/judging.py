"""Have the gold judge a solver's work: which of its queries pass, and where it lost the answer."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from birdplay.db.catalog import Table
from birdplay.errors import InputError
from birdplay.grading.obstacles import obstacles_of
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.session.trace import Trace
from birdplay.solvers.alpha_sql import losses as search_losses
from birdplay.solvers.problem import Problem
from birdplay.solvers.stages import losses
from birdplay.solvers.stages.losses import Diagnosis
from birdplay.solvers.stages.schema import Selection
from birdplay.solvers.stages.trace import PipelineTrace
from birdplay.workspace.services import Services


@dataclass(frozen=True)
class Review:
    """All that the gold says of a trace."""

    diagnosis: Diagnosis
    right: frozenset[str]
    """The SQL that passes, of every candidate before and after its repairs."""
    needed: Selection | None
    """The gold's columns, or None if its SQL cannot be parsed."""
    gold: tuple[str, ...]


def why_unjudged(services: Services, problem: Problem, in_play: bool) -> str | None:
    """Why the gold cannot judge the answers to a problem, or None if it can."""
    if not problem.task:
        return "A free question has no gold, so nothing here is known to be right."
    if in_play:
        return "The gold’s verdicts stay hidden until the session has ended."
    try:
        services.tree_runner.database(problem)
        dataset = services.library.open(problem.dataset)
        obstacles = obstacles_of(dataset, dataset.task(problem.task), problem.phase)
    except InputError as error:
        return str(error)
    return obstacles[0].explanation if obstacles else None


class Judge:
    """It grades each query once. The caller has checked that the phase can be graded."""

    def __init__(self, services: Services, setup: PhaseSetup, cancel: threading.Event) -> None:
        self._services, self._setup, self._cancel = services, setup, cancel
        grader = services.runtime.grader
        self.passes: Callable[[str], bool] = cache(
            lambda sql: grader.grade(setup, [sql], cancel).passed
        )

    def diagnose(self, reference: Trace | None) -> Diagnosis | None:
        """None for a solver that stores neither a trace nor a tree."""
        services = self._services
        if reference and (trace := services.pipeline_runner.traces.get(reference.id)):
            return losses.diagnose(trace, self.passes, lambda: self._needed_in(trace))
        if reference and (tree := services.trees.get(reference.id)):
            return search_losses.diagnose(
                tree, self.passes, lambda: self._needed(services.tables(self._setup.database))
            )
        return None

    def review(self, trace: PipelineTrace) -> Review:
        needed = self._needed_in(trace)
        texts = {e.sql for each in trace.candidates for _, e in trace.lineage(each.name)}
        ran = (sql for sql in texts if not trace.results[sql].error or sql == trace.sql)
        right = frozenset(filter(self.passes, ran))
        diagnosis = losses.diagnose(trace, right.__contains__, lambda: needed)
        return Review(diagnosis, right, needed, self._setup.phase.gold)

    def _needed_in(self, trace: PipelineTrace) -> Selection | None:
        with self._services.pipeline_runner.opened(trace, self._cancel) as database:
            return self._needed(database.tables)

    def _needed(self, tables: Sequence[Table]) -> Selection | None:
        from birdplay.grading.needed_columns import needed_columns  # sqlglot is slow to import.

        return needed_columns(self._setup.phase.gold, self._setup.database.dialect, tables)
