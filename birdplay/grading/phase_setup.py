"""A phase of a task, with the steps that lead to the state that it is graded on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from birdplay.db.sandboxes import SetupStep
from birdplay.tasks.dataset import Database
from birdplay.tasks.task import Phase, Scoring, Task


@dataclass(frozen=True)
class PhaseSetup:
    """A phase, and the state of the database from which each of its submissions starts."""

    database: Database
    phase: Phase
    steps: tuple[SetupStep, ...]
    gold_steps: tuple[SetupStep, ...]
    """The steps had phase 1 been answered with its gold."""

    @classmethod
    def first(cls, database: Database, task: Task) -> Self:
        steps = (SetupStep("preprocess_sql", task.preprocess_sql),)
        return cls(database, _phase(database, task, 1), steps, steps)

    @classmethod
    def second(cls, database: Database, task: Task, accepted: Sequence[str]) -> Self:
        def after(texts: Sequence[str]) -> tuple[SetupStep, ...]:
            return (
                *cls.first(database, task).steps,
                SetupStep("The SQL accepted in phase 1", tuple(texts)),
                # It may clear away what only the gold makes, which is no fault of the submission.
                SetupStep("clean_up_sqls", task.clean_up_sqls, required=False),
            )

        return cls(database, _phase(database, task, 2), after(accepted), after(task.sol_sql))

    @classmethod
    def of_gold(cls, database: Database, task: Task, number: int) -> Self:
        return (
            cls.first(database, task) if number == 1 else cls.second(database, task, task.sol_sql)
        )

    def scored_strictly(self) -> Self:
        """Whatever the task's own rule is."""
        return replace(self, phase=replace(self.phase, strictly=True))


def _phase(database: Database, task: Task, number: int) -> Phase:
    return replace(task.phase(number), strictly=database.scoring_of(task) is Scoring.STRICT)
