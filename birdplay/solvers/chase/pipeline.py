"""Generate candidates along three paths of reasoning, fix them, and let a judge compare pairs."""

from collections.abc import Sequence

from birdplay.db.catalog import Table
from birdplay.solvers.chase import synthetic, tournament
from birdplay.solvers.chess.selector import filter_columns
from birdplay.solvers.stages.candidates import Fixer, group, repair
from birdplay.solvers.stages.flow import Flow
from birdplay.solvers.stages.generators import Sampling, divide_and_conquer, query_plan
from birdplay.solvers.stages.lookup import find_keywords, find_values
from birdplay.solvers.stages.options import PipelineOptions, fine_tuned
from birdplay.solvers.stages.outputs import Candidates, Values
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.solvers.stages.subschemas import shuffled

_SAMPLES = 7
_CANDIDATES = 3 * _SAMPLES
_FIXES = 3


class ChaseOptions(PipelineOptions):
    judge_model: str = fine_tuned("judge", "a fine-tuned Gemini 1.5 Flash")


class Chase(Pipeline):
    name = "chase"
    label = method = "CHASE-SQL"
    summary = (
        "CHASE-SQL writes 21 candidates along three paths of reasoning, and a judge compares them "
        "pair by pair."
    )
    options = ChaseOptions
    temperature = 0.5
    without_embeddings = "values are matched by their spelling"

    def stages(self, flow: Flow) -> None:
        values = find_values(flow, find_keywords(flow, temperature=0.2))
        schema = flow.schema(values.by_column)
        sampling = Sampling(schema, {}, _SAMPLES, self.temperature)
        paths = flow.together(
            lambda own: divide_and_conquer(own, sampling),
            lambda own: query_plan(own, sampling),
            lambda own: _from_synthetic_examples(own, sampling, values),
        )
        pool = repair(
            flow,
            "Fixer",
            [each for path in paths for each in path.candidates],
            lambda step, _: Fixer(shuffled(schema, {}, step.rng)),
            rounds=_FIXES,
        )
        groups = group(flow, pool)
        bouts = tournament.play(flow, schema, pool, groups)
        tournament.choose(flow, pool, groups, bouts)

    def calls(self, options: ChaseOptions, tables: Sequence[Table]) -> tuple[int, int]:
        least = 1 + sum(len(table.columns) for table in tables) + 2 + _CANDIDATES
        return least, least + _CANDIDATES * _FIXES + _CANDIDATES * (_CANDIDATES - 1)


def _from_synthetic_examples(flow: Flow, sampling: Sampling, values: Values) -> Candidates:
    examples = flow.together(
        lambda own: synthetic.by_features(own, sampling),
        lambda own: synthetic.by_columns(own, sampling, filter_columns(own, values, advisory=True)),
    )
    return synthetic.generate(flow, sampling, examples)
