"""Have the gold judge a solver's work: which of its queries pass, and where it lost the answer."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from birdplay.db.catalog import Table
from birdplay.errors import InputError
from birdplay.grading.obstacles import obstacles_of
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.session.inquiry import Inquiry, inquiries
from birdplay.session.trace import Trace
from birdplay.solvers.alpha_sql import losses as search_losses
from birdplay.solvers.alpha_sql.tree import Tree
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


def in_play(services: Services, work: Tree | PipelineTrace) -> bool:
    """Whether a person is still in its session, from whom the gold must be hidden."""
    if not work.session or work.run:
        return False
    return not services.session(work.session).view().state.finished


def inquiry_of(services: Services, work: Tree | PipelineTrace) -> Inquiry | None:
    """None outside a session, or if the candidates gave one result."""
    steps = services.session(work.session).view().steps if work.session else ()
    return inquiries(steps).get(work.id)


def why_unjudged(services: Services, work: Tree | PipelineTrace) -> str | None:
    """Why the gold cannot judge it, or None if it can."""
    if not (problem := work.problem).task:
        return "A free question has no gold, so nothing here is known to be right."
    if in_play(services, work):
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

    @classmethod
    def of(
        cls, services: Services, work: Tree | PipelineTrace, cancel: threading.Event | None
    ) -> "Judge":
        """Raises if the gold cannot judge it."""
        if reason := why_unjudged(services, work):
            raise InputError(reason)
        setup = services.tree_runner.setup(work.problem)
        assert setup
        return cls(services, setup, cancel or threading.Event())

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
            return self.search_loss(tree).diagnosis
        return None

    def search_loss(self, tree: Tree) -> search_losses.SearchLoss:
        tables = partial(self._services.tables, self._setup.database)
        return search_losses.diagnose(tree, self.passes, lambda: self._needed(tables()))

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
