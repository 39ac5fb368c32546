"""The five generators, the best first. Four stand in for models that are fine-tuned to a style."""

from dataclasses import dataclass

from birdplay.solvers.stages.flow import Step
from birdplay.solvers.stages.outputs import Candidate
from birdplay.solvers.stages.prompts import prompt as shared_prompt
from birdplay.solvers.xiyan.prompts import prompt


@dataclass(frozen=True)
class Generator:
    name: str
    style: str
    is_fine_tuned: bool = True

    @property
    def examples(self) -> str:
        return "" if self.is_fine_tuned else prompt("examples", library=shared_prompt("library"))

    def model(self, step: Step) -> str:
        named: str = step.options.generator_model
        return named if self.is_fine_tuned else ""


GENERATORS = (
    Generator("Plain", "Write the simplest query that answers the question."),
    Generator("Stepwise", "Build the query in steps, with a WITH clause for each step."),
    Generator("Joins", "Use joins, grouping and ORDER BY with LIMIT, and avoid subqueries."),
    Generator("Subqueries", "Use subqueries with IN, EXISTS, MIN or MAX, and avoid joins."),
    Generator("Few-shot", "Write a short query, with an alias for each table.", False),
)


def generator_of(candidate: Candidate) -> Generator:
    """One that a person added counts as the last generator's."""
    return next((each for each in GENERATORS if each.name == candidate.source), GENERATORS[-1])
