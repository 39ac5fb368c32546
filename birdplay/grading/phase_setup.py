"""A phase of a task, with the steps that lead to the state that it is graded on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from birdplay.db.result import Limits, Result
from birdplay.db.sandboxes import Sandboxes, SetupError, SetupStep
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
        return cls.of_gold(database, task, 1)

    @classmethod
    def second(cls, database: Database, task: Task, accepted: Sequence[str]) -> Self:
        return replace(cls.of_gold(database, task, 2), steps=_steps(task, 2, accepted))

    @classmethod
    def of_gold(cls, database: Database, task: Task, number: int) -> Self:
        phase, steps = task.phase(number), _steps(task, number, task.sol_sql)
        rule = _TEST_CASES if phase.tests else rule_of(database, task)
        return cls(database, phase, rule, steps, steps)

    def run(self, sandboxes: Sandboxes, texts: Sequence[str], limits: Limits) -> Result:
        """In the phase's starting state. If that cannot be prepared, the result has the error."""
        try:
            with sandboxes.open(self.database, *self.steps) as snapshot:
                return snapshot.run(texts, limits)
        except SetupError as error:
            return Result(error=str(error))

    def after_gold(self) -> Self:
        return replace(self, steps=self.gold_steps)

    def scored_strictly(self) -> Self:
        """Whatever the task's own rule is."""
        return self if self.phase.tests else replace(self, rule=Strict(self.rule.official))


def _steps(task: Task, number: int, accepted: Sequence[str]) -> tuple[SetupStep, ...]:
    preparation = SetupStep("preprocess_sql", task.preprocess_sql)
    if number == 1:
        return (preparation,)
    return (
        preparation,
        SetupStep("The SQL accepted in phase 1", tuple(accepted)),
        # It may clear away what only the gold makes, which is no fault of the submission.
        SetupStep("clean_up_sqls", task.clean_up_sqls, required=False),
    )
