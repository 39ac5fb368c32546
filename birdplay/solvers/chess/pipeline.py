"""Retrieve what the question means, generate candidates, and then test them or not.

IR+CG+UT writes twenty candidates and lets unit tests choose. IR+SS+CG prunes the schema, and
writes one.
"""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from birdplay.db.catalog import Table
from birdplay.solvers.chess import retriever, selector, tester
from birdplay.solvers.stages.candidates import Fixer, Pool, group, repair
from birdplay.solvers.stages.flow import Flow
from birdplay.solvers.stages.generators import Sampling, divide_and_conquer, query_plan
from birdplay.solvers.stages.lookup import find_keywords, find_values
from birdplay.solvers.stages.options import PipelineOptions, fine_tuned
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.solvers.stages.subschemas import shuffled

_WITH_TESTS = "IR+CG+UT"
_SAMPLES = 10
_REVISIONS = 3


class ChessOptions(PipelineOptions):
    configuration: Literal["IR+CG+UT", "IR+SS+CG"] = Field(
        default="IR+CG+UT",
        description="For CHESS: test 20 candidates (UT), or select the schema and write one (SS).",
        json_schema_extra={"term": "{}"},
    )
    generator_model: str = fine_tuned("generator", "a fine-tuned DeepSeek-Coder-33B")


class Chess(Pipeline):
    name = "chess"
    label = method = "CHESS"
    summary = (
        "CHESS retrieves values and descriptions. It then writes twenty candidates and chooses by "
        "unit tests, or prunes the schema and writes one."
    )
    options = ChessOptions
    temperature = 0.5
    without_embeddings = "values and descriptions are matched by their spelling"

    def stages(self, flow: Flow) -> None:
        keywords = find_keywords(flow, temperature=0.2)
        values, described = flow.together(
            lambda own: find_values(own, keywords),
            lambda own: retriever.find_descriptions(own, keywords),
        )
        schema, model = retriever.commented(flow, values, described), flow.options.generator_model

        if flow.options.configuration == _WITH_TESTS:
            sampling = Sampling(schema, {}, _SAMPLES, self.temperature, model)
            divided, planned = flow.together(
                lambda own: divide_and_conquer(own, sampling),
                lambda own: query_plan(own, sampling),
            )
            pool = _revise(flow, divided.candidates + planned.candidates, sampling)
            groups = group(flow, pool, ordered=True)
            tests = tester.write_tests(flow, schema, pool, groups)
            matrix = tester.run_tests(flow, schema, pool, tests)
            tester.choose(flow, groups, matrix)
        else:
            columns = selector.filter_columns(flow, values)
            columns = selector.select_tables(flow, schema, columns, values)
            columns = selector.select_columns(flow, schema, columns)
            sampling = Sampling(schema, columns.kept, 1, 0.01, model)
            _revise(flow, divide_and_conquer(flow, sampling).candidates, sampling)

    def calls(self, options: ChessOptions, tables: Sequence[Table]) -> tuple[int, int]:
        if options.configuration == _WITH_TESTS:
            least = 1 + 2 * _SAMPLES
            return least, least + 2 * _SAMPLES * _REVISIONS + 1 + tester.TESTS + 1
        least = sum(len(table.columns) for table in tables) + 4
        return least, least + _REVISIONS

    def stand_ins(self, options: ChessOptions, model: str) -> list[str]:
        """With unit tests, the paper's generator is a prompted model too."""
        if options.configuration == _WITH_TESTS:
            return []
        return super().stand_ins(options, model)


def _revise(flow: Flow, pool: Pool, sampling: Sampling) -> Pool:
    return repair(
        flow,
        "Revise",
        pool,
        lambda step, _: Fixer(shuffled(sampling.schema, sampling.kept, step.rng), sampling.kept),
        rounds=_REVISIONS,
    )
