"""Ways to write candidates, each of which leads a model through other reasoning."""

from dataclasses import dataclass

from birdplay.solvers.stages.candidates import generated, sql_ask
from birdplay.solvers.stages.flow import Step, stage
from birdplay.solvers.stages.outputs import Candidates, Kind
from birdplay.solvers.stages.prompts import prompt
from birdplay.solvers.stages.schema import Schema, Selection
from birdplay.solvers.stages.subschemas import shuffled


@dataclass(frozen=True)
class Sampling:
    schema: Schema
    kept: Selection
    count: int
    temperature: float
    model: str = ""


@stage("Divide and conquer", Kind.GENERATION)
def divide_and_conquer(step: Step, sampling: Sampling) -> Candidates:
    return sampled(step, sampling, "DC", prompt("divide_and_conquer", library=prompt("library")))


@stage("Query plan", Kind.GENERATION)
def query_plan(step: Step, sampling: Sampling) -> Candidates:
    return sampled(step, sampling, "QP", prompt("query_plan", library=prompt("library")))


def sampled(step: Step, sampling: Sampling, initials: str, examples: str) -> Candidates:
    """Each sample sees the schema in another order, and is named by the initials and a number."""

    def text() -> str:
        schema = shuffled(sampling.schema, sampling.kept, step.rng)
        return prompt("generate", **step.told, examples=examples, schema=schema)

    asks = [
        sql_ask(
            text(),
            f"{initials}{number}",
            sampling.kept,
            temperature=sampling.temperature,
            model=sampling.model,
        )
        for number in range(1, sampling.count + 1)
    ]
    return generated(step, asks, step.name)
