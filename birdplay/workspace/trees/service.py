"""The search trees of a workspace: start, watch, stop, steer, judge, import and export them."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from birdplay.debugging.case import Case
from birdplay.errors import FileError, InputError
from birdplay.jobs import Job
from birdplay.llm.client import CallContext
from birdplay.players import problems
from birdplay.players.agents.solver import SolverAgent
from birdplay.players.registry import PROPOSERS, agent_of, find, listed, parse
from birdplay.runs import attempts
from birdplay.runs.labels import Label
from birdplay.runs.transcript import Turn
from birdplay.session.actions import Mode
from birdplay.session.events import Seats
from birdplay.session.trace import Trace
from birdplay.settings import MAX_ROLLOUTS
from birdplay.solvers.alpha_sql import steering, tree_file, vote
from birdplay.solvers.alpha_sql.losses import SearchLoss
from birdplay.solvers.alpha_sql.records import Node, search_settings
from birdplay.solvers.alpha_sql.solver import AlphaSql
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.alpha_sql.vote import Judgement
from birdplay.solvers.problem import Problem
from birdplay.solvers.stages.trials import Trials
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.tasks.textfiles import storable
from birdplay.workspace.play.seating import seated
from birdplay.workspace.play.user_seat import checked_text
from birdplay.workspace.services import Services, new_id
from birdplay.workspace.traces.background import BackgroundSolver
from birdplay.workspace.traces.judging import Judge, in_play, inquiry_of
from birdplay.workspace.trees.records import TreeRecords

if TYPE_CHECKING:
    from birdplay.db.clauses import ClauseDiff

_Progress = Callable[[int, int], object] | None
_Cancel = threading.Event | None
# A script is done at once, and a class wants to watch.
_SCRIPTED_PACE = 0.12


class Trees(TreeRecords, BackgroundSolver):
    def __init__(self, services: Services) -> None:
        TreeRecords.__init__(self, services.trees)
        BackgroundSolver.__init__(self, services, "search")
        self._tree_runner = services.tree_runner

    def revision(self, tree_id: str) -> int:
        return self._stored.revision(tree_id)

    def searchable(self, dataset: Dataset) -> list[Task]:
        """The tasks that only read, on a database that is here."""
        return [
            t
            for t in dataset.tasks
            if not t.is_management and dataset.find_database(t.selected_database)
        ]

    def plan(
        self,
        dataset: str,
        task: str,
        *,
        model: str = "scripted",
        vague: bool = False,
        **settings: int | None,
    ) -> Tree:
        """Store a tree that is only a root. The `settings` are those of `SearchSettings`."""
        source = self._services.library.open(dataset)
        found = source.task(task)
        if found.is_management:
            raise InputError(f"{found.instance_id} changes the database, and a search only reads.")
        return self._plan(problems.of_task(source, found, vague=vague), model, settings)

    def plan_question(
        self, dataset: str, database: str, question: str, *, model: str, **settings: int | None
    ) -> Tree:
        source = self._services.library.open(dataset)
        if not (question := checked_text(question)):
            raise InputError("The question is empty.")
        problem = problems.of_question(source, source.database(database), question)
        return self._plan(problem, model, settings)

    def grow(
        self, tree_id: str, more: int = 0, *, on_progress: _Progress = None, cancel: _Cancel = None
    ) -> Tree:
        """Make the rollouts that are still wanted, or else so many `more` than there are."""
        context = CallContext(cancel or threading.Event())
        with self._changing(tree_id) as (tree, asked_to_stop):
            if more:
                tree.settings = tree.settings.model_copy(update={"rollouts": _total(tree, more)})

            def changed() -> None:
                if asked_to_stop():
                    context.cancel.set()
                if on_progress:
                    on_progress(len(tree.rollouts), tree.settings.rollouts)

            with self._services.library.using(tree.problem.dataset):
                self._tree_runner.grow(tree, context, changed)
        return tree

    def grow_in_background(self, tree_id: str, more: int = 0) -> Job:
        """An error that can be foreseen is raised now, and not in the job."""
        tree = self.get(tree_id)
        self._check_can_grow(tree)
        if more:
            _total(tree, more)
        pace = 0 if agent_of(tree.model).uses_model else _SCRIPTED_PACE

        def work(cancel: threading.Event) -> Tree:
            return self.grow(tree_id, more, on_progress=lambda *_: cancel.wait(pace), cancel=cancel)

        return self._start(tree_id, work)

    def is_a_record(self, tree: Tree) -> bool:
        """An example, or a session's or a run's. Only a copy of it can be changed."""
        return bool(tree.session or tree.run) or tree.id in tree_file.examples()

    def copy(self, tree_id: str) -> Tree:
        tree = self.with_inquiry(self.get(tree_id))
        if in_play(self._services, tree):
            raise InputError("It can be copied once its session has ended.")
        return self._stored_copy(tree)

    def with_inquiry(self, tree: Tree) -> Tree:
        """A session's tree with what has been asked about it so far. Any other is as it was."""
        found = inquiry_of(self._services, tree)
        return tree.model_copy(update={"inquiry": found}) if found else tree

    def as_json(self, tree: Tree) -> bytes:
        return tree_file.as_json(self.with_inquiry(tree))

    def add_hint(self, tree_id: str, node: int, hint: str) -> Node:
        with self._steering(tree_id, node) as (tree, found):
            self._check_can_grow(tree)
            added = steering.add_hint(tree, found, checked_text(hint))
            self._tree_runner.explain_hint(tree, added)
            return added

    def add_sql(self, tree_id: str, node: int, sql: str, *, cancel: _Cancel = None) -> Node:
        with (
            self._steering(tree_id, node) as (tree, found),
            self._tree_runner.opened(tree.problem, cancel or threading.Event()) as opened,
        ):
            self._check_can_grow(tree)
            return steering.add_sql(
                tree, found, storable(sql.strip()), Trials(tree.trials, *opened)
            )

    def prune(self, tree_id: str, node: int, *, pruned: bool = True) -> Node:
        with self._steering(tree_id, node) as (tree, found):
            return steering.prune(tree, found, pruned)

    def judge(self, tree: Tree, cancel: _Cancel = None) -> Judgement:
        """Which of its candidates the gold accepts. The search itself never learns of it."""
        return _judged(tree, Judge.of(self._services, tree, cancel))

    def review(self, tree: Tree, cancel: _Cancel = None) -> tuple[Judgement, SearchLoss]:
        """The same, and where the search lost the right answer."""
        judge = Judge.of(self._services, tree, cancel)
        return _judged(tree, judge), judge.search_loss(tree)

    def disagreement(self, tree: Tree, first: str, second: str) -> list["ClauseDiff"]:
        """The clauses in which two of its queries differ."""
        from birdplay.db.clauses import differing_clauses  # sqlglot is slow to import.

        return differing_clauses(first, second, tree.problem.dialect)

    def case_id(self, tree: Tree, trial: int) -> str | None:
        """The id by which Debug opens one of its SQL texts, or None if it cannot."""
        debuggable = tree.problem.phase == 1 and not self.why_unjudged(tree)
        return f"{tree.id}-{trial}" if debuggable else None

    def case(self, case_id: str, label: Label) -> Case:
        tree_id, _, number = case_id.rpartition("-")
        tree = self.get(tree_id)
        place = next((n for n in range(len(tree.trials)) if str(n) == number), None)
        if place is None or not self.case_id(tree, place):
            raise InputError(self.why_unjudged(tree) or "That SQL of the tree cannot be debugged.")
        setup, task = self._tree_runner.setup(tree.problem), self._tree_runner.task(tree.problem)
        assert setup and task
        texts = [tree.trials[place].sql]
        verdict = self._services.runtime.grader.grade(setup, texts)
        turn = Turn.graded(texts, verdict, trace=Trace(id=tree.id))
        dataset = self._services.library.open(tree.problem.dataset)
        attempt, transcript = attempts.of_one_shot(case_id, task, dataset, turn)
        transcript = transcript.model_copy(update={"request": tree.problem.question})
        seats = Seats(agent=SolverAgent.of(AlphaSql(), agent_of(tree.model)).name, user="")
        return Case(attempt, transcript, dataset.name, Mode.SINGLE, seats, None, label)

    def import_file(self, path: str | Path) -> Tree:
        """It gets a new id. It can be read without its dataset."""
        tree = tree_file.read_tree(Path(path))
        if not find(tree.model, PROPOSERS):
            raise FileError(Path(path), f"its model must be {listed(PROPOSERS)}.")
        return self._stored_copy(tree)

    def remove(self, tree_id: str) -> None:
        with self._changing(tree_id):
            self._stored.remove(tree_id)

    def _plan(self, problem: Problem, model: str, settings: dict[str, int | None]) -> Tree:
        model = seated(parse(model, PROPOSERS, "model"), self._services.models)
        tree = Tree(id=new_id(), model=model, problem=problem, settings=search_settings(**settings))
        self._tree_runner.action_model(tree)
        self._stored.put(tree)
        return tree

    def _check_can_grow(self, tree: Tree) -> None:
        """Raises if its database or its model is missing, so that nothing is added in vain."""
        self._tree_runner.database(tree.problem)
        self._tree_runner.action_model(tree)

    def _stored_copy(self, tree: Tree) -> Tree:
        own = tree.copied(id=new_id(), session="", run="", at=datetime.now(UTC))
        self._stored.put(own)
        return own

    @contextlib.contextmanager
    def _changing(self, tree_id: str) -> Iterator[tuple[Tree, Callable[[], bool]]]:
        if self.is_a_record(self.get(tree_id)):
            raise InputError("This tree is an example, or a session’s or run’s. Copy it first.")
        with self._lease(tree_id).taken() as asked_to_stop:
            yield self.get(tree_id).copied(), asked_to_stop

    @contextlib.contextmanager
    def _steering(self, tree_id: str, node: int) -> Iterator[tuple[Tree, Node]]:
        with self._changing(tree_id) as (tree, _):
            if node not in range(len(tree.nodes)):
                raise InputError(f"The tree has no node {node}.")
            yield tree, tree.nodes[node]
            self._stored.put(tree)


def _judged(tree: Tree, judge: Judge) -> Judgement:
    return vote.judge([each.queries for each in tree.candidates()], judge.passes)


def _total(tree: Tree, more: int) -> int:
    if not 0 < more <= (room := MAX_ROLLOUTS - len(tree.rollouts)):
        raise InputError(
            f"A tree has at most {MAX_ROLLOUTS} rollouts, so this one can take up to {room} more, "
            f"not {more}."
        )
    return len(tree.rollouts) + more
