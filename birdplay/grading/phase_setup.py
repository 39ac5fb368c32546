"""A phase of a task, with the steps that lead to the state that it is graded on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from birdplay.db.sandboxes import SetupStep
from birdplay.grading.rules.registry import rule_of
from birdplay.grading.rules.rule import Rule
from birdplay.grading.rules.strict import Strict
from birdplay.grading.rules.test_cases import TestCases
from birdplay.tasks.dataset import Database
from birdplay.tasks.task import Phase, Task

_TEST_CASES = TestCases()


@dataclass(frozen=True)
class PhaseSetup:
    """A phase, and the state of the database from which each of its submissions starts."""

    database: Database
    phase: Phase
    rule: Rule
    steps: tuple[SetupStep, ...]
    gold_steps: tuple[SetupStep, ...]
    """The steps had phase 1 been answered with its gold."""

    @classmethod
    def first(cls, database: Database, task: Task) -> Self:
        steps = (SetupStep("preprocess_sql", task.preprocess_sql),)
        return cls(database, *_judged(database, task, 1), steps, steps)

    @classmethod
    def second(cls, database: Database, task: Task, accepted: Sequence[str]) -> Self:
        def after(texts: Sequence[str]) -> tuple[SetupStep, ...]:
            return (
                *cls.first(database, task).steps,
                SetupStep("The SQL accepted in phase 1", tuple(texts)),
                # It may clear away what only the gold makes, which is no fault of the submission.
                SetupStep("clean_up_sqls", task.clean_up_sqls, required=False),
            )

        return cls(database, *_judged(database, task, 2), after(accepted), after(task.sol_sql))

    @classmethod
    def of_gold(cls, database: Database, task: Task, number: int) -> Self:
        return (
            cls.first(database, task) if number == 1 else cls.second(database, task, task.sol_sql)
        )

    def scored_strictly(self) -> Self:
        """Whatever the task's own rule is."""
        return self if self.phase.tests else replace(self, rule=Strict(self.rule.official))


def _judged(database: Database, task: Task, number: int) -> tuple[Phase, Rule]:
    phase = task.phase(number)
    return phase, _TEST_CASES if phase.tests else rule_of(database, task)
