"""The Schema Selector: prune column by column, then by tables, and then by columns again."""

from birdplay.solvers.stages import selection
from birdplay.solvers.stages.flow import Step, stage
from birdplay.solvers.stages.outputs import Columns, Kind, Values
from birdplay.solvers.stages.schema import Schema
from birdplay.solvers.stages.subschemas import keys, union

_NOTHING = "Nothing was chosen, so nothing is pruned here."


@stage("Filter columns", Kind.SCHEMA)
def filter_columns(step: Step, values: Values, *, advisory: bool = False) -> Columns:
    """Every table keeps its keys, so that one that only joins two others can still be selected."""
    tables = step.database.tables
    profiles = step.schema({**step.database.index().examples, **values.by_column})
    if not (relevant := selection.relevant_columns(step, profiles, {})):
        step.note(_NOTHING)
        return Columns(advisory=advisory)
    return Columns(kept=union(tables, relevant, values.columns, keys(tables)), advisory=advisory)


@stage("Select tables", Kind.SCHEMA)
def select_tables(step: Step, schema: Schema, among: Columns, values: Values) -> Columns:
    if not (chosen := selection.chosen_tables(step, schema, among.kept)):
        step.note(_NOTHING)
        return among
    tables = schema.tables
    return Columns(
        kept=union(tables, chosen, values.columns, keys(tables, chosen | values.columns))
    )


@stage("Select columns", Kind.SCHEMA)
def select_columns(step: Step, schema: Schema, among: Columns) -> Columns:
    if not (chosen := selection.chosen_columns(step, schema, among.kept)):
        step.note(_NOTHING)
        return among
    return Columns(kept=chosen)
