"""M-Schema: each column as a tuple of its name, type, description, key and examples."""

import re
from collections.abc import Sequence

from birdplay.db.catalog import Table, TableColumn
from birdplay.solvers.stages.environment import Environment
from birdplay.solvers.stages.flow import Step
from birdplay.solvers.stages.outputs import Values
from birdplay.solvers.stages.schema import Examples, Selection
from birdplay.tasks.dataset import Dialect

_TAKEN, _KEPT = 5, 3
_LONG, _TOO_LONG = 20, 50
_ROWS_READ = 10_000
_CONTACT = re.compile(r"^[\w.+-]+@[\w.-]+\.\w+$|https?://")
_FIRST_VALUES = f"""
SELECT v FROM (
    SELECT substr(CAST({{0}} AS text), 1, 1000) AS v, row_number() OVER () AS n
    FROM {{1}} WHERE {{0}} IS NOT NULL LIMIT {_ROWS_READ}
) AS early GROUP BY v ORDER BY min(n) LIMIT {_TAKEN}
"""
_TABLE_COMMENTS = """
SELECT objoid::regclass::text, description FROM pg_description
WHERE classoid = 'pg_class'::regclass AND objsubid = 0
"""


def m_schema(step: Step, values: Values, kept: Selection) -> str:
    """An empty selection stands for all. The values that were retrieved are the first examples."""
    schema, found = step.schema(step.database.once(_examples)), values.by_column
    comments = step.database.once(_table_comments)

    def field(table: Table, column: TableColumn) -> str:
        key = table.sql_name, column.sql_name
        examples = [*dict.fromkeys([*found.get(key, ()), *schema.examples.get(key, ())])][:_KEPT]
        parts = (
            f"{column.sql_name}:{_type(column)}",
            schema.meaning(table, column),
            "Primary Key" * column.primary_key,
            f"Examples: [{', '.join(examples)}]" * bool(examples),
        )
        return f"({_line(parts)})"

    def described(table: Table) -> str:
        title = _line([table.sql_name, comments.get(table.sql_name, "")])
        fields = ",\n".join(field(table, column) for column in table.columns)
        return f"# Table: {title}\n[\n{fields}\n]"

    tables = schema.part(kept)
    keys = [
        f"{table.sql_name}.{column.sql_name}={'.'.join(column.target)}"
        for table in tables
        for column in table.columns
        if column.target
    ]
    head = [f"【DB_ID】 {step.problem.database}", "【Schema】"]
    return "\n".join([*head, *map(described, tables), *["【Foreign keys】"] * bool(keys), *keys])


def _line(parts: Sequence[str]) -> str:
    return " ".join(", ".join(filter(None, parts)).splitlines())


def _type(column: TableColumn) -> str:
    return re.sub(r"\s*\(.*?\)", "", column.type).upper().replace("CHARACTER VARYING", "VARCHAR")


def _examples(database: Environment) -> Examples:
    return {
        (table.sql_name, column.sql_name): _shown(database, table, column)
        for table in database.tables
        for column in table.columns
        if not table.is_view and _type(column) not in ("BLOB", "BYTEA")
    }


def _shown(database: Environment, table: Table, column: TableColumn) -> list[str]:
    rows = database.query(_FIRST_VALUES.format(column.sql_name, table.quoted)).rows
    taken = [str(row[0]) for row in rows if row[0]]
    if not taken or any(map(_CONTACT.search, taken)):
        return []
    if _type(column).startswith(("DATE", "TIME")):
        return taken[:1]
    longest = max(map(len, kept := taken[:_KEPT]))
    return [] if longest > _TOO_LONG else kept[:1] if longest > _LONG else kept


def _table_comments(database: Environment) -> dict[str, str]:
    if database.snapshot.dialect is Dialect.SQLITE:
        return {}
    return {str(name): str(comment) for name, comment in database.query(_TABLE_COMMENTS).rows}
