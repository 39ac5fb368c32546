"""Join parts of a schema, give them their keys, and show them in a shuffled order."""

import random
from collections.abc import Collection, Sequence
from dataclasses import replace

from birdplay.db.catalog import Table
from birdplay.solvers.stages.flow import Step
from birdplay.solvers.stages.lookup import by_table, pairs
from birdplay.solvers.stages.outputs import Candidate
from birdplay.solvers.stages.schema import Schema, Selection
from birdplay.solvers.stages.selection import Kept


def union(tables: Sequence[Table], *parts: Selection) -> Kept:
    """In the catalogue's order."""
    return by_table(
        (table, column)
        for table, column in pairs(tables)
        if any(column.sql_name in part.get(table.sql_name, ()) for part in parts)
    )


def keys(tables: Sequence[Table], of: Collection[str] | None = None) -> Kept:
    """The primary and foreign keys of those tables or of all, and the columns that they join."""
    own = pairs([table for table in tables if of is None or table.sql_name in of])
    targets = {column.target for _, column in own}
    return by_table(
        (t, c)
        for t, c in own
        if c.primary_key or c.references or (t.sql_name, c.sql_name) in targets
    )


def used_by(step: Step, candidate: Candidate) -> Kept:
    """The columns that its SQL reads, or all if that cannot be told."""
    from birdplay.grading.needed_columns import needed_columns  # sqlglot is slow to import.

    tables = step.database.tables
    found = needed_columns([candidate.sql], step.problem.dialect, tables)
    if found is None:
        return by_table(pairs(tables))
    first = {table.sql_name: tuple(c.sql_name for c in table.columns[:1]) for table in tables}
    return {table: own or first[table] for table, own in found.items()}


def shuffled(schema: Schema, kept: Selection, rng: random.Random) -> str:
    """CREATE TABLE text, with the tables and their columns in any order."""
    tables = [
        replace(table, columns=tuple(rng.sample(table.columns, len(table.columns))))
        for table in schema.part(kept)
    ]
    return "\n\n".join(map(schema.definition, rng.sample(tables, len(tables))))
