"""The tables and columns that a query reads, through its aliases, subqueries and CTEs."""

from collections.abc import Iterator, Sequence

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.pushdown_projections import pushdown_projections
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope, walk_in_scope

from birdplay.db.catalog import Table
from birdplay.grading.statements import statements
from birdplay.tasks.dataset import Dialect


def needed_columns(
    texts: Sequence[str], dialect: Dialect, tables: Sequence[Table]
) -> dict[str, tuple[str, ...]] | None:
    """By table, all by their `sql_name`. None unless the texts are queries that sqlglot reads.

    A table whose rows are only counted has no column.
    """
    try:
        trees = [tree for text in texts for tree in statements(text, dialect)]
        if not trees or not all(isinstance(tree, exp.Query) for tree in trees):
            return None
        read = {each for tree in trees for each in _read(tree, dialect, tables)}
    except (SqlglotError, RecursionError):
        return None
    return {
        table.sql_name: tuple(c.sql_name for c in table.columns if (n, c.name.lower()) in read)
        for n, table in enumerate(tables)
        if (n, "") in read
    }


def _read(tree: exp.Expr, dialect: Dialect, tables: Sequence[Table]) -> Iterator[tuple[int, str]]:
    """Each table's place with a blank, and with each of its columns in lower case."""
    for name in tree.find_all(exp.Identifier):
        name.set("this", name.name.lower())
    for test in tree.find_all(exp.Exists):
        if isinstance(test.this, exp.Select) and test.this.is_star:
            test.this.set("expressions", [exp.Literal.number(1)])
    places = _numbered(tree, tables)
    schema = {k: {c.name.lower(): "text" for c in tables[n].columns} for k, n in places.items()}
    has_star = any(each.is_star for each in tree.find_all(exp.Select))
    tree = qualify(
        tree,
        dialect=dialect.value,
        schema=dict(schema),
        validate_qualify_columns=False,
        allow_partial_qualification=True,
    )
    # An inner star needs only the columns that are read of it.
    for scope in traverse_scope(pushdown_projections(tree) if has_star else tree):
        for source in scope.sources.values():
            if isinstance(source, exp.Table) and source.name in places:
                yield places[source.name], ""
        for node in walk_in_scope(scope.expression):
            if isinstance(node, exp.Column) and (own := _table_of(node, scope)) in places:
                yield places[own], node.name


def _numbered(tree: exp.Expr, tables: Sequence[Table]) -> dict[str, int]:
    """Give each table of the catalogue a name that no CTE and no other schema's table has."""
    places = {}
    sources = (each for scope in traverse_scope(tree) for each in scope.sources.values())
    for node in [each for each in sources if isinstance(each, exp.Table)]:
        named = [n for n, table in enumerate(tables) if table.name.lower() == node.name]
        wanted = node.db or "public"
        if named:
            place = min(named, key=lambda n: tables[n].schema.lower() != wanted)
            if not node.alias:
                node.set("alias", exp.TableAlias(this=node.this))
            node.set("this", exp.to_identifier(f"table {place}", quoted=True))
            node.set("db", None)
            places[node.name] = place
    return places


def _table_of(column: exp.Column, scope: Scope | None) -> str:
    while scope and column.table not in scope.sources:
        scope = scope.parent
    source = scope and scope.sources[column.table]
    return source.name if isinstance(source, exp.Table) else ""
