"""How often a run's tasks pass over their trials: pass@k, pass^k and the flaky tasks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import comb
from statistics import fmean
from typing import Any

from birdplay.runs.attempt import Attempt, by_task
from birdplay.runs.failures import RunFailure


@dataclass(frozen=True)
class TaskTrials:
    """The finished trials of one task, of which there is at least one."""

    attempts: list[Attempt]
    passes: int

    @property
    def first(self) -> Attempt:
        return self.attempts[0]

    @property
    def is_flaky(self) -> bool:
        return 0 < self.passes < len(self.attempts)

    def pass_at(self, k: int) -> float:
        """The chance that at least one of k trials passes."""
        return 1 - comb(len(self.attempts) - self.passes, k) / comb(len(self.attempts), k)

    def pass_all(self, k: int) -> float:
        """The chance that all of k trials pass."""
        return comb(self.passes, k) / comb(len(self.attempts), k)


@dataclass(frozen=True)
class Reliability:
    """A trial that an outage stopped is left out, since as a failure it would make a task flaky."""

    tasks: list[TaskTrials]

    @classmethod
    def of(cls, attempts: Iterable[Attempt]) -> "Reliability":
        finished = by_task(each for each in attempts if each.failure is not RunFailure.OUTAGE)
        return cls([TaskTrials(own, sum(e.solved for e in own)) for own in finished.values()])

    @property
    def ks(self) -> range:
        """Those that every task has trials enough for, so that each point is of the same tasks."""
        played = [len(each.attempts) for each in self.tasks if each.first.gradable]
        return range(1, min(played, default=0) + 1)

    @property
    def pass_at(self) -> dict[int, float]:
        return self._curve(TaskTrials.pass_at)

    @property
    def pass_all(self) -> dict[int, float]:
        return self._curve(TaskTrials.pass_all)

    @property
    def flaky(self) -> list[TaskTrials]:
        return [each for each in self.tasks if each.is_flaky]

    @property
    def summary(self) -> dict[str, Any]:
        """A flaky task is named by its id, or by its key if the id is in several databases."""
        ids = [each.first.task for each in self.tasks]
        repeated = len(set(ids)) < len(ids)
        return {
            "pass_at": {str(k): share for k, share in self.pass_at.items()},
            "pass_all": {str(k): share for k, share in self.pass_all.items()},
            "flaky": [
                each.first.key if repeated and ids.count(each.first.task) > 1 else each.first.task
                for each in self.flaky
            ],
        }

    def _curve(self, chance: Callable[[TaskTrials, int], float]) -> dict[int, float]:
        return {
            k: round(fmean(chance(each, k) if each.passes else 0 for each in self.tasks), 6)
            for k in self.ks
        }
