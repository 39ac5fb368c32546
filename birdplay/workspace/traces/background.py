"""What trees and traces share: a solver at work in the background, which a page watches."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable

from birdplay.jobs import Job
from birdplay.runs.leases import Lease
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.stages.trace import PipelineTrace
from birdplay.workspace.services import Services
from birdplay.workspace.traces.judging import why_unjudged


class BackgroundSolver(ABC):
    def __init__(self, services: Services, noun: str) -> None:
        self._services, self._noun = services, noun
        self._last_jobs: dict[str, Job] = {}

    @abstractmethod
    def get(self, work_id: str, /) -> Tree | PipelineTrace: ...

    def under_way(self, work_id: str) -> bool:
        """In this process or in another."""
        return bool(self._job(work_id)) or self._lease(work_id).held

    def waiting(self, work_id: str) -> str:
        """A sentence while a model server makes this process's solver wait, or a blank."""
        return job.waiting if (job := self._job(work_id)) else ""

    def stopped_by(self, work_id: str) -> str | None:
        """The error that ended this process's last try at it, if one did."""
        return job.problem if (job := self._last_jobs.get(work_id)) else None

    def cancel(self, work_id: str) -> None:
        if job := self._job(work_id):
            job.cancel()
        self._lease(work_id).ask_to_stop()

    def why_unjudged(self, work: Tree | PipelineTrace) -> str | None:
        """Why the gold cannot judge it, or None if it can."""
        return why_unjudged(self._services, work)

    def gold_version(self, work: Tree | PipelineTrace) -> str:
        """It changes with the gold, so that no page keeps a verdict of gold that was replaced."""
        return self._services.library.open(work.problem.dataset).digest

    def _start(self, work_id: str, solve: Callable[[threading.Event], object]) -> Job:
        self._last_jobs[work_id] = self._services.jobs.start(f"{self._noun}/{work_id}", solve)
        return self._last_jobs[work_id]

    def _job(self, work_id: str) -> Job | None:
        """That of a session's is the agent's move."""
        if (work := self.get(work_id)).session and not work.ending:
            return self._services.jobs.running(work.session)
        return self._services.jobs.running(f"{self._noun}/{work_id}")

    def _lease(self, work_id: str) -> Lease:
        return Lease(self._services.runtime.settings.home / "runs", work_id, self._noun)
