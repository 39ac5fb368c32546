"""What keeps a phase from being graded at all."""

from enum import StrEnum

from birdplay.grading.rules.registry import RULES, why_unknown
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task


class Obstacle(StrEnum):
    """Why a phase cannot be graded."""

    NO_GOLD = "no_gold"
    NO_DATABASE = "no_database"
    UNTRUSTED_TESTS = "untrusted_tests"
    UNKNOWN_RULE = "unknown_rule"

    @property
    def label(self) -> str:
        return {
            Obstacle.NO_GOLD: "No gold",
            Obstacle.NO_DATABASE: "No database",
            Obstacle.UNTRUSTED_TESTS: "Tests not trusted",
            Obstacle.UNKNOWN_RULE: "Unknown rule",
        }[self]

    @property
    def explanation(self) -> str:
        return {
            Obstacle.NO_GOLD: "It has no gold SQL, so it can be explored but not graded. "
            "Its gold file can be added to the dataset at any time.",
            Obstacle.NO_DATABASE: "Its database was not imported, so no SQL can be run. "
            "Importing the dataset again with its dumps adds it.",
            Obstacle.UNTRUSTED_TESTS: "It is judged by test cases, which are code. "
            "They run only if they are trusted when the dataset is imported, "
            "or when its gold is added.",
            Obstacle.UNKNOWN_RULE: "Its scoring rule is none of those that birdplay has: "
            f"{', '.join(RULES)}.",
        }[self]


def obstacles_of(dataset: Dataset, task: Task, phase: int = 1) -> list[Obstacle]:
    goal = task.phase(phase)
    present = {
        Obstacle.NO_GOLD: not goal.gold,
        Obstacle.NO_DATABASE: not dataset.find_database(task.selected_database),
        Obstacle.UNTRUSTED_TESTS: goal.code and not dataset.trust_tests,
        Obstacle.UNKNOWN_RULE: why_unknown(task.scoring),
    }
    return [obstacle for obstacle in Obstacle if present[obstacle]]
