"""MAC-SQL's schema text: each column with what it means and its commonest values."""

import re

from birdplay.db.catalog import Table, TableColumn, literal
from birdplay.solvers.stages.environment import Environment
from birdplay.solvers.stages.schema import Examples, Schema, Selection

_SHOWN = 6
_MOST_DISTINCT_NUMBERS = 10
_LONGEST = 50
_NUMBER = re.compile(
    r"(tiny|small|medium|big)?int(eger|\d)?\b|real|floa|doub|numeric|decimal|money"
)
_BINARY = re.compile("blob|bytea")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_VALUES = f"""
SELECT v, count(v) OVER (), count(*) OVER (), max(CASE WHEN length(v) > {_LONGEST}
    OR v LIKE '%_@_%._%' OR v LIKE '%http://%' OR v LIKE '%https://%' THEN 1 ELSE 0 END) OVER ()
FROM (SELECT CAST({{}} AS text) AS v, count(*) AS n FROM {{}} GROUP BY 1) AS counted
WHERE v IS NULL OR trim(v) <> '' ORDER BY v IS NULL, n DESC, v LIMIT {_SHOWN}
"""


def schema_list(schema: Schema, kept: Selection) -> str:
    """An empty selection stands for all."""

    def line(table: Table, column: TableColumn) -> str:
        values = ", ".join(schema.examples.get((table.sql_name, column.sql_name), ()))
        meaning = schema.meaning(table, column) or column.name.replace("_", " ").lower()
        said = f"- {column.sql_name} ({column.type}): {meaning.rstrip('.')}."
        return " ".join((said + f" Values: {values}" * bool(values)).splitlines())

    def listed(table: Table) -> str:
        order = list(kept.get(table.sql_name, ()))
        columns = sorted(table.columns, key=lambda c: order.index(c.sql_name) if order else 0)
        return "\n".join([f"Table {table.sql_name}", *(line(table, each) for each in columns)])

    tables = schema.part(kept)
    shown = {each.sql_name for each in tables}
    keys = [
        f"- {table.sql_name}.{column.sql_name} = {'.'.join(column.target)}"
        for table in schema.tables
        for column in table.columns
        if column.target and {table.sql_name, column.target[0]} <= shown
    ]
    return "\n\n".join([*map(listed, tables), *["\n".join(["Foreign keys", *keys])] * bool(keys)])


def commonest_values(database: Environment) -> Examples:
    """Each as it is written in SQL."""
    targets = {column.target for table in database.tables for column in table.columns}
    return {
        (table.sql_name, column.sql_name): _values(database, table, column)
        for table in database.tables
        for column in table.columns
        if not (table.is_view or column.primary_key or column.references)
        and (table.sql_name, column.sql_name) not in targets
        and not column.name.lower().endswith(("id", "email", "url"))
        and not _BINARY.match(column.type)
    }


def _values(database: Environment, table: Table, column: TableColumn) -> list[str]:
    rows = database.query(_VALUES.format(column.sql_name, table.quoted)).rows
    if not (values := [row[0] for row in rows if row[0] is not None]):
        return []
    distinct, with_null, unfit = (int(each or 0) for each in rows[0][1:])
    is_number = _NUMBER.match(column.type)
    if unfit or (is_number and distinct > _MOST_DISTINCT_NUMBERS):
        return []
    shown = values[:1] if _DATE.match(values[0]) else values
    return ["NULL"] * (with_null > distinct) + (shown if is_number else list(map(literal, shown)))
