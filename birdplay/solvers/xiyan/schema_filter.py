"""Retrieve the columns that are near the keywords, and let the model select among them twice."""

from birdplay.solvers.stages.flow import Step, stage
from birdplay.solvers.stages.lookup import by_table, evidence, pairs
from birdplay.solvers.stages.outputs import Columns, Kind, Notes, Values
from birdplay.solvers.stages.schema import Selection
from birdplay.solvers.stages.selection import Kept, chosen_columns
from birdplay.solvers.stages.subschemas import keys, union
from birdplay.solvers.xiyan.m_schema import m_schema

_NEAREST = 10


@stage("Retrieve columns", Kind.SCHEMA)
def retrieve_columns(step: Step, keywords: Notes, values: Values) -> Columns:
    """With those in which a value was found, and with their tables' keys."""
    from birdplay.solvers.stages.similarity import cosines, nearest  # NumPy is slow to import.

    if not keywords.items:
        step.skip("There are no keywords, so every column is kept.")
        return Columns()
    schema, embedder = step.schema(), step.database.embedder()
    tables, columns = schema.tables, pairs(schema.tables)
    of_tables = cosines(
        [f"{step.problem.question} {evidence(step)}".strip()],
        [f"{table.name}: {', '.join(c.name for c in table.columns)}" for table in tables],
        embedder,
    )
    described = [f"{c.name} {schema.meaning(t, c)}".strip() for t, c in columns]
    scores = cosines(keywords.items, described, embedder)
    scores *= of_tables.repeat([len(table.columns) for table in tables], axis=1)
    near, holding = nearest(scores, _NEAREST), values.by_column
    found = by_table(
        (t, c)
        for n, (t, c) in enumerate(columns)
        if n in near or (t.sql_name, c.sql_name) in holding
    )
    return Columns(kept=union(tables, found, keys(tables, found)))


@stage("Schema 1", Kind.SCHEMA)
def first_schema(step: Step, values: Values, retrieved: Columns) -> Columns:
    if chosen := _selected(step, values, retrieved.kept):
        return Columns(kept=chosen)
    step.note("Nothing was chosen, so all that was retrieved is kept.")
    return retrieved


@stage("Schema 2", Kind.SCHEMA)
def second_schema(step: Step, values: Values, retrieved: Columns, first: Columns) -> Columns:
    """The model chooses again, among the keys and what it left."""
    schema = step.schema()
    tables = schema.tables
    all_keys, taken = keys(tables), first.kept or by_table(pairs(tables))
    left = by_table(
        (table, column)
        for table, column in pairs(schema.part(retrieved.kept))
        if column.sql_name in all_keys.get(table.sql_name, ())
        or column.sql_name not in taken.get(table.sql_name, ())
    )
    if not left:
        step.skip("No column is left to choose.")
        return first
    return Columns(kept=union(tables, taken, _selected(step, values, left)))


def _selected(step: Step, values: Values, among: Selection) -> Kept:
    """With the keys of its tables."""
    schema = step.schema()
    chosen = chosen_columns(step, schema, among, m_schema(step, values, among))
    return union(schema.tables, chosen, keys(schema.tables, chosen))
