"""Open a home folder, and hand out its datasets, sessions and runs."""

import atexit
import threading
from collections.abc import Sequence
from typing import Self

from birdplay.debugging.explanation import ExplainedAttempt
from birdplay.errors import InputError
from birdplay.grading.runtime import Runtime
from birdplay.jobs import Jobs
from birdplay.llm.models import Models
from birdplay.players.agents.python import Function, own_or_named
from birdplay.players.player import Player
from birdplay.runs.labels import Label
from birdplay.runs.prediction_file import Keys
from birdplay.runs.run import Run
from birdplay.settings import DEFAULT_PATIENCE
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.t5.record import ModelRecord
from birdplay.store.guests import Guest
from birdplay.store.labels import load_labels
from birdplay.store.runs import StoredRuns
from birdplay.store.trees import StoredTrees
from birdplay.tasks.selection import Selection
from birdplay.workspace.classroom.service import Classroom
from birdplay.workspace.data.morphs import Morphs
from birdplay.workspace.data.service import Datasets, OnProgress
from birdplay.workspace.data.training_examples import TrainingExamples
from birdplay.workspace.episodes.service import Episodes
from birdplay.workspace.episodes.watching import Watching
from birdplay.workspace.home import Home, PathLike
from birdplay.workspace.play.service import Sessions
from birdplay.workspace.runs.debugger import Debugger
from birdplay.workspace.runs.explanations import Explanations
from birdplay.workspace.runs.grading import Grading
from birdplay.workspace.runs.plans import Plan
from birdplay.workspace.runs.regrading import Regrader
from birdplay.workspace.runs.service import Runs
from birdplay.workspace.services import Services
from birdplay.workspace.traces.service import Traces
from birdplay.workspace.training.service import Training
from birdplay.workspace.trees.service import Trees


class Workspace(Datasets, Sessions, TrainingExamples):
    """A home folder and its PostgreSQL server, which starts on first need. Safe for many threads.

    `home` and `postgres` default to `BIRDPLAY_HOME` and `BIRDPLAY_POSTGRES`.
    """

    guest: Guest | None = None
    """None for the host, and for a visitor at this computer."""
    sees_gold = True

    def __init__(self, home: PathLike | None = None, *, postgres: str | None = None) -> None:
        opened = Home(home, postgres)
        self.home, self._store, self._library = opened.settings.home, opened.store, opened.library
        self.models = Models(self.home, opened.settings.model_timeout)
        self.jobs = Jobs()
        self._runtime = Runtime(opened.settings)
        self._services = Services(
            self._store,
            StoredRuns(self._store),
            StoredTrees(self._store),
            self._library,
            self._runtime,
            self.models,
            self.jobs,
        )
        self.runs = Runs(self._services)
        self.episodes = Episodes(self._services)
        self.watching = Watching(self._services, self.runs)
        self.grading = Grading(self._services, self.runs)
        self.regrader = Regrader(self._services, self.runs)
        self.trees = Trees(self._services)
        self.traces = Traces(self._services)
        self.debugger = Debugger(self._services, self.runs, self.trees)
        self.explanations = Explanations(self._services, self.runs)
        self.morphs = Morphs(self._services, self.runs)
        self.training = Training(self._services)
        self.classroom = Classroom(self._services)
        atexit.register(self.close)

    def close(self) -> None:
        """Drop this process's clones, and stop the embedded server if nobody else uses it."""
        atexit.unregister(self.close)
        self.episodes.close()
        self.jobs.cancel_all()
        self._runtime.close()
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def may_seat(self, player: Player, *, own_question: bool = False) -> bool:
        """Only a guest can lack the right to start a session with the player."""
        return True

    def server_version(self) -> str:
        """The version of PostgreSQL, which is started or reached if it has not been yet."""
        return self._runtime.sandboxes.cluster.version

    def grade(
        self,
        dataset: str,
        predictions: PathLike,
        *,
        keys: Keys | None = None,
        phase: int | None = None,
        sql_field: str | None = None,
        tasks: Sequence[str] | None = None,
        databases: Sequence[str] | None = None,
        categories: Sequence[str] | None = None,
        difficulties: Sequence[str] | None = None,
        limit: int | None = None,
        on_progress: OnProgress = None,
    ) -> Run:
        """Grade a file of predictions and store the run. `on_progress` gets done and total."""
        run = self.grading.grade(
            dataset,
            predictions,
            keys=keys,
            phase=phase,
            sql_field=sql_field,
            selection=Selection(tasks, databases, categories, difficulties, limit),
            on_progress=on_progress,
        )
        return run.with_short_names()

    def graded_run(self, run_id: str) -> Run:
        if (run := self.runs.get(run_id)).kind != "graded":
            raise InputError(f"The run {run_id} was {run.kind}, and holds no graded predictions.")
        return run.with_short_names()

    def run(
        self,
        dataset: str,
        *,
        agent: str | Function,
        user: str = "scripted",
        mode: str = "a",
        patience: int = DEFAULT_PATIENCE,
        max_questions: int | None = None,
        tasks: Sequence[str] | None = None,
        databases: Sequence[str] | None = None,
        categories: Sequence[str] | None = None,
        difficulties: Sequence[str] | None = None,
        limit: int | None = None,
        seed: int = 0,
        trials: int = 1,
        workers: int | None = None,
        scheduler: str | None = None,
        on_progress: OnProgress = None,
        **options: object,
    ) -> Run:
        """Let automatic players play the tasks, by default all. It is stored after each task.

        The `agent` may be a function that plays one task through its seat. The `options` are
        the agent's, such as `evidence`, `cot` and `rollouts`.
        """
        selection = Selection(tasks, databases, categories, difficulties, limit)
        player = own_or_named(agent)
        terms = (mode, (patience,), selection, max_questions, seed, options, trials)
        self.runs.check_workers(workers, scheduler)
        (run,) = self.runs.plan(Plan(dataset, player, user, *terms))
        return self.runs.play(
            run.id, agent=player, workers=workers, scheduler=scheduler, on_progress=on_progress
        )[0]

    def resume(
        self,
        run: str | Run,
        *,
        agent: str | Function | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        on_progress: OnProgress = None,
    ) -> Run:
        """Play what is left of a run. A run holds no code, so give its Python agent again."""
        player = None if agent is None else own_or_named(agent)
        self.runs.play(
            _id(run), agent=player, workers=workers, scheduler=scheduler, on_progress=on_progress
        )
        return self.runs.get(_id(run))

    def played_run(self, run_id: str) -> Run:
        return self.runs.get(run_id)

    def explain(
        self, run: str | Run, *, tasks: Sequence[str] | None = None, on_progress: OnProgress = None
    ) -> list[ExplainedAttempt]:
        """Say what is wrong with each answer of a run, and find its lucky passes. It is stored."""
        return self.explanations.of_run(_id(run), tasks, on_progress=on_progress)

    def report(
        self,
        run: str | Run,
        *,
        tasks: Sequence[str] | None = None,
        databases: Sequence[str] | None = None,
        categories: Sequence[str] | None = None,
        difficulties: Sequence[str] | None = None,
        limit: int | None = None,
    ) -> Run:
        """The stored run with only those tasks, whose summary and exports are then of them."""
        selection = Selection(tasks, databases, categories, difficulties, limit)
        return self.runs.subset(self.runs.get(_id(run)), selection)

    def regrade(
        self,
        run: str | Run,
        dataset: str | None = None,
        *,
        disputes: bool = False,
        gold: PathLike | Sequence[PathLike] | None = None,
        keep_gold: bool = False,
        on_progress: OnProgress = None,
    ) -> Run:
        """Score a run's answers against other golds or a revised dataset, as a new run."""
        return self.regrader.regrade(
            _id(run),
            dataset,
            disputes=disputes,
            gold=gold,
            keep_gold=keep_gold,
            on_progress=on_progress,
        )

    def label(
        self,
        run: str | Run,
        task: str,
        fault: str | None,
        note: str = "",
        *,
        trial: int | None = None,
    ) -> None:
        """Say whose fault a task's failure is, in one trial or in all.

        With no fault and no note, remove the label.
        """
        found = [e for e in self.report(run, tasks=[task]).results if trial in (None, e.trial)]
        if not found and trial is not None:
            raise InputError(f"The run has no trial {trial} of {task}. They count from 0.")
        for attempt in found:
            self.debugger.label(self.debugger.case(attempt.case), fault, note)

    def labels(self, run: str | Run, *, trial: int | None = None) -> dict[str, Label]:
        """Those of a run, by task: of that trial, or else of the last that has one."""
        found, labels = self.runs.get(_id(run)).with_short_names(), load_labels(self._store)
        own = (each for each in found.results if trial in (None, each.trial))
        return {each.task: labels[each.case] for each in own if each.case in labels}

    def search(
        self,
        dataset: str,
        task: str,
        *,
        model: str = "scripted",
        vague: bool = False,
        on_progress: OnProgress = None,
        **settings: int,
    ) -> Tree:
        """Search for a task's query, and store the tree. See `SearchSettings` for the rest."""
        tree = self.trees.plan(dataset, task, model=model, vague=vague, **settings)
        return self.trees.grow(tree.id, on_progress=on_progress)

    def train(
        self,
        dataset: str,
        *,
        base: str | PathLike,
        name: str,
        tasks: Sequence[str] | None = None,
        databases: Sequence[str] | None = None,
        categories: Sequence[str] | None = None,
        difficulties: Sequence[str] | None = None,
        limit: int | None = None,
        on_progress: OnProgress = None,
        **settings: object,
    ) -> ModelRecord:
        """Fine-tune a T5, or resume that. See `TrainingSettings` for the rest."""
        selection = Selection(tasks, databases, categories, difficulties, limit)
        self.training.plan(dataset, base=str(base), name=name, selection=selection, **settings)
        return self.training.fit(name, lambda r: on_progress and on_progress(r.step, r.steps))


def _id(run: str | Run) -> str:
    return run if isinstance(run, str) else run.id


_shared: list[Workspace] = []
_sharing = threading.Lock()


def shared_workspace() -> Workspace:
    """The one workspace of the app's process, which `birdplay serve` and every page use."""
    with _sharing:
        if not _shared:
            _shared.append(Workspace())
        return _shared[0]
