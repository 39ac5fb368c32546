"""The Information Retriever's search of the columns' descriptions, and the schema that it gives."""

from dataclasses import replace

from birdplay.solvers.stages.flow import Flow, Step, stage
from birdplay.solvers.stages.lookup import by_table, evidence, pairs
from birdplay.solvers.stages.outputs import Kind, Notes, Values
from birdplay.solvers.stages.schema import Schema
from birdplay.tasks.meanings import column_keys

_NEAREST = 5


@stage("Descriptions", Kind.VALUES)
def find_descriptions(step: Step, keywords: Notes) -> Values:
    from birdplay.solvers.stages.similarity import cosines, nearest  # NumPy is slow to import.

    schema = step.schema()
    if not (described := [each for each in pairs(schema.tables) if schema.meaning(*each)]):
        step.skip("No column has a description.")
        return Values()
    said = (step.problem.question, evidence(step))
    searches = [f"{keyword} {each}".strip() for keyword in keywords.items for each in said]
    texts = [f"{column.name}: {schema.meaning(table, column)}" for table, column in described]
    places = nearest(cosines(searches, texts, step.database.embedder()), _NEAREST)
    return Values(keywords=keywords.items, columns=by_table(described[each] for each in places))


def commented(flow: Flow, values: Values, described: Values) -> Schema:
    """Its only comments are the values and the descriptions that were retrieved."""
    whole = flow.schema(values.by_column)
    meanings = {
        "|".join(column_keys(table.schema, table.name, column.name)[0]): whole.meaning(
            table, column
        )
        for table, column in pairs(whole.tables)
        if column.sql_name in described.columns.get(table.sql_name, ())
    }
    return replace(whole, meanings=meanings)
