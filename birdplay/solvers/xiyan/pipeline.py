"""Filter the schema twice, let five generators write on each, refine once, and select one."""

from collections.abc import Sequence

from birdplay.db.catalog import Table
from birdplay.solvers.stages.candidates import Fixer, generated, group, repair, sql_ask
from birdplay.solvers.stages.flow import Flow, Step, stage
from birdplay.solvers.stages.lookup import find_keywords, find_values
from birdplay.solvers.stages.options import PipelineOptions, fine_tuned
from birdplay.solvers.stages.outputs import Candidate, Candidates, Columns, Kind, Values
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.solvers.xiyan import schema_filter, selector
from birdplay.solvers.xiyan.generators import GENERATORS, generator_of
from birdplay.solvers.xiyan.m_schema import m_schema
from birdplay.solvers.xiyan.prompts import prompt


class XiYanOptions(PipelineOptions):
    generator_model: str = fine_tuned("generator", "four fine-tunings of Qwen2.5-Coder-32B")
    selector_model: str = fine_tuned("selector", "a fine-tuned Qwen2.5-Coder-7B")


class XiYan(Pipeline):
    name = "xiyan"
    label = method = "XiYan-SQL"
    summary = (
        "XiYan-SQL filters the schema twice, has five generators write on each, and lets a model "
        "select among their candidates."
    )
    options = XiYanOptions
    temperature = 0.0
    without_embeddings = "values and columns are matched by their spelling"

    def stages(self, flow: Flow) -> None:
        keywords = find_keywords(flow, temperature=self.temperature)
        values = find_values(flow, keywords)
        retrieved = schema_filter.retrieve_columns(flow, keywords, values)
        first = schema_filter.first_schema(flow, values, retrieved)
        (_, on_first), (second, on_second) = flow.together(
            lambda own: _on(own, values, first, 1),
            lambda own: _on(
                own, values, schema_filter.second_schema(own, values, retrieved, first), 2
            ),
        )

        def same_generator(step: Step, candidate: Candidate) -> Fixer:
            kept = (first if candidate in on_first.candidates else second).kept
            own = generator_of(candidate)
            return Fixer(m_schema(step, values, kept), kept, model=own.model(step), style=own.style)

        drafts = on_first.candidates + on_second.candidates
        pool = repair(flow, "Refine", drafts, same_generator, rounds=1)
        selector.select(flow, values, (first, second), pool, group(flow, pool))

    def calls(self, options: XiYanOptions, tables: Sequence[Table]) -> tuple[int, int]:
        candidates = 2 * len(GENERATORS)
        return 3 + candidates, 3 + 2 * candidates + 1

    def stand_ins(self, options: XiYanOptions, model: str) -> list[str]:
        return [
            *super().stand_ins(options, model),
            "Instructions stand in for the generators’ styles, a fixed order for their measured "
            "accuracy, and fixed examples for those retrieved from a training set.",
        ]


def _on(flow: Flow, values: Values, columns: Columns, number: int) -> tuple[Columns, Candidates]:
    return columns, generate.named(f"Generate on schema {number}")(flow, values, columns, number)


@stage("Generate", Kind.GENERATION)
def generate(step: Step, values: Values, columns: Columns, number: int) -> Candidates:
    schema = m_schema(step, values, columns.kept)
    sources = {f"{each.name} {number}": each for each in GENERATORS}
    asks = [
        sql_ask(
            prompt("generate", **step.told, schema=schema, style=own.style, examples=own.examples),
            name,
            columns.kept,
            model=own.model(step),
        )
        for name, own in sources.items()
    ]
    found = generated(step, asks).candidates
    return Candidates(
        candidates=tuple(e.model_copy(update={"source": sources[e.name].name}) for e in found)
    )
