"""The runs of a workspace: start, watch, stop, resume, import and measure them."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from birdplay.db.catalog import Table
from birdplay.errors import CancelledError, InputError
from birdplay.importing.results import read_results
from birdplay.jobs import Job
from birdplay.players.agents.outside import is_outside
from birdplay.players.agents.python import PythonAgent, is_python
from birdplay.players.registry import agent_kinds, parse, user_of
from birdplay.runs.attempts import Record
from birdplay.runs.executor import play_all
from birdplay.runs.imported import import_run
from birdplay.runs.leases import Lease
from birdplay.runs.run import Run
from birdplay.session.events import Seat
from birdplay.settings import DEFAULT_TIMING_REPEATS, MAX_TIMING_REPEATS
from birdplay.store.labels import load_labels
from birdplay.tasks.dataset import Database
from birdplay.tasks.selection import WHOLE, Selection
from birdplay.workspace.play.seating import seated
from birdplay.workspace.runs.expected_calls import expected_calls
from birdplay.workspace.runs.plans import Plan
from birdplay.workspace.runs.python_runner import PythonRunner, agent_of_run
from birdplay.workspace.runs.records import RunRecords
from birdplay.workspace.runs.task_runner import TaskRunner
from birdplay.workspace.services import Services, new_id
from birdplay.workspace.training.playing import check_same_model
from birdplay.workspace.workers.scheduler import Scheduler

_Progress = Callable[[int, int], object] | None
_Cancel = threading.Event | None


class Runs(RunRecords):
    """Runs that were planned together form a group, which is played and stopped as one."""

    def __init__(self, services: Services) -> None:
        super().__init__(services.store, services.library, services.runs)
        self._services = services
        self._jobs: dict[str, Job] = {}
        self._schedulers: dict[str, Scheduler] = {}

    def group(self, run: Run) -> list[Run]:
        """In the order in which they are played."""
        others = self._read(self._stored.ids(group=run.group)) if run.group else []
        return others[::-1] or [self.get(run.id)]

    def plan(self, *plans: Plan) -> list[Run]:
        """Store the runs of one new group, all or none. Nothing is played yet."""
        group = new_id()
        runs = [run for plan in plans for run in plan.runs(self._services, group)]
        self._stored.add((run, ()) for run in runs)
        return runs

    def expected_calls(self, *batch: Plan | Run) -> str:
        """A sentence on the calls that a pipeline will take, or a blank for any other agent."""
        return expected_calls(self._services, batch)

    def play(
        self,
        run_id: str,
        *,
        agent: str | PythonAgent | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        on_progress: _Progress = None,
        cancel: _Cancel = None,
    ) -> list[Run]:
        """Play what is left of the run's group: tasks not reached, and those an outage stopped.

        Only a Python agent's run needs its `agent`, since a stored name is never imported.
        """
        run, cancel = self.get(run_id), cancel or threading.Event()
        chosen = Scheduler.of(scheduler, workers)
        if is_outside(run.agent):
            raise InputError("An outside agent plays this run, so only that agent can carry it on.")
        own = agent_of_run(run, agent) if any(each.left for each in self.group(run)) else None
        with self._working_on(run) as asked_to_stop, contextlib.ExitStack() as stack:
            group = self.group(run)
            runners = [self._runner(each, cancel, own) for each in group if each.left]
            for runner in runners:
                self._check_players(runner.run)
            total = sum(len(each.tasks) for each in group)
            done = itertools.count(total - sum(each.left for each in group) + 1)

            def keep(run_id: str, record: Record) -> None:
                self._stored.put(run_id, record)
                if on_progress:
                    on_progress(next(done), total)

            play, at_once = stack.enter_context(chosen.opened(runners, cancel))
            pool = stack.enter_context(ThreadPoolExecutor(at_once))
            for runner in runners:
                own_play, own_keep = partial(play, runner), partial(keep, runner.run.id)
                play_all(runner.left(), own_play, own_keep, pool, at_once, cancel, asked_to_stop)
                if self.get(runner.run.id).outage:
                    break
        return self.group(run)

    def play_in_background(
        self, run_id: str, *, workers: int | None = None, scheduler: str | None = None
    ) -> Job:
        """What is not given is as it was when this process last played the group."""
        run = self.get(run_id)
        if last := self._schedulers.get(run.group):
            workers = last.workers if workers is None else workers
            scheduler = last.name if scheduler is None else scheduler
        self._schedulers[run.group] = Scheduler.of(scheduler, workers)
        self._jobs[run.group] = self._services.jobs.start(
            f"run/{run.group}",
            lambda cancel: self.play(run_id, workers=workers, scheduler=scheduler, cancel=cancel),
        )
        return self._jobs[run.group]

    @staticmethod
    def check_workers(workers: int | None, scheduler: str | None = None) -> None:
        """Before a run is planned, so that none is stored which cannot be played."""
        Scheduler.of(scheduler, workers).check()

    def under_way(self, run: Run) -> bool:
        """In this process or in another."""
        return bool(self._services.jobs.running(f"run/{run.group}")) or self._lease(run).held

    def waiting(self, run: Run) -> str:
        """A sentence while a model server makes this process's work on it wait, or a blank."""
        return job.waiting if (job := self._jobs.get(run.group)) else ""

    def stopped_by(self, run: Run) -> str | None:
        """The error that ended this process's last try at the run's group, if one did."""
        return job.problem if (job := self._jobs.get(run.group)) else None

    def cancel(self, run_id: str) -> None:
        """Stop its group, wherever that is being played. What has finished is kept."""
        run = self.get(run_id)
        if job := self._services.jobs.running(f"run/{run.group}"):
            job.cancel()
        self._lease(run).ask_to_stop()

    def loss(self, run: Run) -> str | None:
        """A warning of the labels that would be removed with the run, or None if it has none."""
        labels = load_labels(self._services.store)
        if not (count := sum(each.case in labels for each in run.results)):
            return None
        which = f"{count:,} of this run’s {run.unit}s"
        return f"People have labelled {which}, and their labels go with it."

    def remove(self, run_id: str) -> None:
        """With its sessions, trees, labels and explanations."""
        with self._lease(run := self.get(run_id)).taken():
            if job := self._services.jobs.running(f"explain/{run.id}"):
                job.cancel()
            self._stored.remove(run.id)

    def import_file(
        self,
        path: str | Path,
        dataset: str | None = None,
        *,
        on_progress: _Progress = None,
        cancel: _Cancel = None,
    ) -> Run:
        """Read results from a file, a folder or a zip, all or nothing."""
        services, path = self._services, Path(path)
        results = read_results(path)
        with services.library.using(dataset) if dataset else contextlib.nullcontext() as source:
            found = import_run(
                new_id(), path, results, source, services.runtime, on_progress, cancel
            )
        self._stored.add([found])
        return self.get(found[0].id)

    def measure(
        self,
        run_id: str,
        *,
        semantic: bool = False,
        ves: bool = False,
        repeats: int = DEFAULT_TIMING_REPEATS,
        selection: Selection = WHOLE,
        on_progress: _Progress = None,
        cancel: _Cancel = None,
    ) -> Run:
        """Add the metrics that take long. One task at a time, so that timings are undisturbed."""
        if not 1 <= repeats <= MAX_TIMING_REPEATS:
            raise InputError(f"The repeats must be from 1 to {MAX_TIMING_REPEATS:,}.")
        runner = self._runner(run := self.get(run_id), cancel or threading.Event())
        embedder = self._services.embedder(runner.cancel)
        if semantic and isinstance(embedder, str):
            raise InputError(f"The semantic techniques cannot be measured. {embedder}")
        with self._working_on(run) as asked_to_stop:
            found = self.subset(self.get(run.id), selection).results
            for done, attempt in enumerate(found, 1):
                if runner.cancel.is_set() or asked_to_stop():
                    raise CancelledError
                record = self.record(attempt)
                record = runner.scored(record, embedder) if semantic else record
                self._stored.put(run.id, runner.timed(record, repeats) if ves else record)
                if on_progress:
                    on_progress(done, len(found))
        return self.subset(self.get(run.id), selection)

    @contextlib.contextmanager
    def _working_on(self, run: Run) -> Iterator[Callable[[], bool]]:
        in_use = self._services.library.using(run.dataset) if run.dataset else None
        with self._lease(run).taken() as asked_to_stop, in_use or contextlib.nullcontext():
            yield asked_to_stop

    def _runner(
        self, run: Run, cancel: threading.Event, agent: PythonAgent | None = None
    ) -> TaskRunner:
        if not run.dataset:
            raise InputError("This run was imported without its dataset, so no SQL of it can run.")
        if not (dataset := self._services.library.as_it_was(run.dataset, run.dataset_digest)):
            raise InputError(f"{run.dataset} has changed since this run began. Start a new run.")
        if agent:
            return PythonRunner(self._services, run, dataset, cancel, agent)
        return TaskRunner(self._services, run, dataset, cancel)

    def _check_players(self, run: Run) -> None:
        """A kind may have left its table since the run began, or a model lost its key."""
        if not is_python(run.agent):
            seated(parse(run.agent, agent_kinds(), Seat.AGENT), self._services.models)
        check_same_model(run, self._services.models)
        seated(user_of(run.user), self._services.models)

    def _lease(self, run: Run) -> Lease:
        return Lease(self._services.runtime.settings.home / "runs", run.group or run.id)

    def _tables(self, database: Database) -> list[Table]:
        return self._services.tables(database)
