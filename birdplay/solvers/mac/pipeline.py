"""Three agents: the Selector trims the schema, the Decomposer writes SQL, the Refiner mends it."""

from collections.abc import Sequence

from birdplay.db.catalog import Table
from birdplay.solvers.mac import selection
from birdplay.solvers.mac.prompts import prompt
from birdplay.solvers.mac.schema_list import commonest_values, schema_list
from birdplay.solvers.stages.calls import Ask
from birdplay.solvers.stages.candidates import Fixer, fails_or_is_empty, generated, repair, sql_ask
from birdplay.solvers.stages.flow import Flow, Step, stage
from birdplay.solvers.stages.options import PipelineOptions
from birdplay.solvers.stages.outputs import Candidates, Columns, Kind
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.solvers.stages.records import Trial

_TEMPERATURE = 0.1
_REWRITES = 3
_ROWS_CHECKED = 5


class Mac(Pipeline):
    name = "mac"
    label = method = "MAC-SQL"
    summary = (
        "MAC-SQL has three agents: one trims the schema, one writes SQL step by step, and one "
        "runs it and mends it."
    )
    temperature = _TEMPERATURE
    has_candidates = False

    def stages(self, flow: Flow) -> None:
        columns = select(flow)
        draft = decompose(flow, columns)
        repair(
            flow,
            "Refiner",
            draft.candidates,
            lambda step, _: Fixer(_schema(step, columns), columns.kept, _TEMPERATURE),
            rounds=_REWRITES,
            complaint=lambda result: _complaint(result, errors_only=flow.database.is_spider),
        )

    def calls(self, options: PipelineOptions, tables: Sequence[Table]) -> tuple[int, int]:
        least = 1 if selection.is_small(tables) else 2
        return least, least + _REWRITES


@stage("Selector", Kind.SCHEMA)
def select(step: Step) -> Columns:
    if selection.is_small(tables := step.database.tables):
        step.skip("The schema is small enough to be shown whole.")
        return Columns()
    ask = Ask(
        prompt("selector", **step.told, schema=_schema(step, Columns())),
        lambda reply: selection.read(reply, tables),
        lambda script: selection.scripted(script, tables),
        temperature=_TEMPERATURE,
    )
    return Columns(kept=step.ask(ask) or {})


@stage("Decomposer", Kind.GENERATION)
def decompose(step: Step, columns: Columns) -> Candidates:
    text = prompt("decomposer", **step.told, schema=_schema(step, columns))
    return generated(step, [sql_ask(text, "Query", columns.kept, temperature=_TEMPERATURE)])


def _schema(step: Step, columns: Columns) -> str:
    return schema_list(step.schema(step.database.once(commonest_values)), columns.kept)


def _complaint(result: Trial, *, errors_only: bool) -> str | None:
    """A query that is only slow is kept."""
    if result.timed_out or (errors_only and not result.error):
        return None
    if result.grid and any(None in row for row in result.grid.rows[:_ROWS_CHECKED]):
        return f"It ran, but its first rows hold NULL:\n{result.text(_ROWS_CHECKED)}"
    return fails_or_is_empty(result)
