"""Read a statement as a query whose every column names its table."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.qualify_tables import qualify_tables
from sqlglot.optimizer.scope import Scope, traverse_scope, walk_in_scope
from sqlglot.schema import MappingSchema

from birdplay.db import lexer
from birdplay.debugging.lucky.schema import VIEW_HEAD, Relation, Schema
from birdplay.morph.parsing import name_of
from birdplay.tasks.dataset import Dialect

_DEEPEST_VIEW = 8
_UNKNOWN_AGGREGATES = ("total", "json_group_array", "json_group_object", "json_agg", "jsonb_agg")


@dataclass(frozen=True, eq=False)
class Query:
    text: str
    tree: exp.Query
    """With its views spelled out. For a write, it selects the rows that are written."""
    schema: Schema
    target: Relation | None = None
    """The table that it writes to."""
    filled: frozenset[str] = frozenset()
    """The columns that an INSERT gives values. The others may come from a sequence or the clock."""

    @property
    def dialect(self) -> Dialect:
        return self.schema.dialect

    @cached_property
    def scopes(self) -> dict[int, Scope]:
        """By the id of each one's node."""
        return {id(scope.expression): scope for scope in traverse_scope(self.tree)}

    @cached_property
    def selects(self) -> list[exp.Select]:
        """The outermost comes first."""
        return list(self.tree.find_all(exp.Select))

    def sql(self, node: exp.Expr) -> str:
        return node.sql(self.dialect.value, unsupported_level=ErrorLevel.IGNORE, comments=False)

    def relation(self, source: object) -> Relation | None:
        found = self.schema.find(source.name, source.db) if isinstance(source, exp.Table) else None
        return found if found and not found.table.is_view else None

    def tables(self, select: exp.Select) -> dict[str, Relation]:
        """The stored tables that it reads itself, by their aliases."""
        scope = self.scopes.get(id(select))
        sources = scope.sources.items() if scope else ()
        return {alias: found for alias, source in sources if (found := self.relation(source))}

    def source(self, column: exp.Column) -> exp.Table | Scope | None:
        select = column.find_ancestor(exp.Select)
        scope = self.scopes.get(id(select))
        while scope and column.table not in scope.sources:
            scope = scope.parent
        return scope.sources[column.table] if scope else None

    def alone(self, node: exp.Query, place: exp.Expr) -> str:
        """SQL for a new node, with the CTEs that can be seen from a place in the tree."""
        ctes, recursive = list(node.ctes), False
        while parent := place.parent:
            if isinstance(parent, exp.With):
                recursive |= bool(parent.recursive)
                seen = parent.expressions[: (place.index or 0) + bool(parent.recursive)]
                ctes[:0] = [each.copy() for each in seen]
            elif (own := parent.args.get("with_")) and own is not place:
                recursive |= bool(own.recursive)
                ctes[:0] = [each.copy() for each in own.expressions]
            place = parent
        if len(ctes) > len(node.ctes):
            node.set("with_", exp.With(expressions=ctes, recursive=recursive))
        return self.sql(node)


def read(text: str, schema: Schema) -> Query | None:
    """None unless sqlglot reads one query, CREATE VIEW, UPDATE, DELETE or INSERT ... SELECT."""
    if len(found := lexer.split(text, schema.dialect)) != 1:
        return None
    text = VIEW_HEAD.sub("", found[0].text.removesuffix(";"))
    try:
        tree, target = _parsed(text, schema.dialect), None
        if isinstance(tree, exp.Insert):
            return _insert(text, tree, schema)
        if isinstance(tree, exp.Update | exp.Delete):
            target, tree = schema.find(tree.this.name, tree.this.db), _written_rows(tree)
            if not target:
                return None
        if not isinstance(tree, exp.Query) or tree.find(exp.DML, exp.Into):
            return None
        query = Query(text, _qualified(tree.unnest(), schema), schema, target)
        return query if query.scopes and not (target and _sets_from_a_join(query)) else None
    except (SqlglotError, RecursionError):
        return None


def own(node: exp.Expr) -> Iterator[exp.Expr]:
    """The nodes under it, apart from those of its subqueries."""
    return walk_in_scope(node)


def is_aggregate(node: exp.Expr) -> bool:
    if isinstance(node, exp.Max | exp.Min) and node.expressions:
        return False  # SQLite's max(a, b).
    named = isinstance(node, exp.Anonymous) and node.name.lower() in _UNKNOWN_AGGREGATES
    call = node
    while isinstance(call.parent, exp.Filter | exp.IgnoreNulls) and call.arg_key == "this":
        call = call.parent
    windowed = isinstance(call.parent, exp.Window) and call.arg_key == "this"
    return (named or isinstance(node, exp.AggFunc)) and not windowed


def aggregates(select: exp.Select) -> bool:
    return bool(select.args.get("group")) or any(map(is_aggregate, own(select)))


def conjuncts(clause: exp.Expr | None) -> list[exp.Expr]:
    if clause is None:
        return []
    node = (clause.this if isinstance(clause, exp.Where | exp.Having) else clause).unnest()
    return conjuncts(node.left) + conjuncts(node.right) if isinstance(node, exp.And) else [node]


def limit_of(query: exp.Query) -> int | None:
    """How many rows it takes to reach past its LIMIT and OFFSET."""
    parts = (query.args.get(clause) for clause in ("limit", "offset"))
    numbers = [each.find(exp.Literal) for each in parts if each]
    return sum(int(each.name) for each in numbers if each and each.is_int) or None


def _parsed(text: str, dialect: Dialect) -> exp.Expr:
    tree = sqlglot.parse_one(text, read=dialect.value)
    for name in tree.find_all(exp.Identifier):
        name.meta["as_written"] = name.name
    return normalize_identifiers(tree, dialect=dialect.value)


def _insert(text: str, insert: exp.Insert, schema: Schema) -> Query | None:
    """Not one that settles conflicts, since the engine chooses which of two rows comes first."""
    table, rows = insert.this.find(exp.Table), insert.expression
    target = schema.find(table.name, table.db) if table else None
    settles = insert.args.get("conflict") or insert.args.get("alternative")
    if not target or settles or not isinstance(rows, exp.Query):
        return None
    rows = rows.unnest().copy()
    assert isinstance(rows, exp.Query)
    if ctes := insert.args.get("with_"):
        ctes.set("expressions", [*ctes.expressions, *rows.ctes])
        rows.set("with_", ctes)
    if rows.find(exp.DML):
        return None
    tree = _qualified(rows, schema)
    listed = [each.name for each in insert.this.expressions] or table.alias_column_names
    names = listed or list(target.positions)[: len(tree.selects)]
    if not set(names) <= set(target.positions):
        return None
    positions = [target.positions[name] for name in names]
    filled = frozenset(
        target.columns[position].sql_name
        for position, item in zip(positions, tree.selects, strict=False)
        # For a NULL key, SQLite numbers the rows in whichever order they come.
        if not (position in target.primary_key and isinstance(item.unalias(), exp.Null))
    )
    return Query(text, tree, schema, target, filled)


def _written_rows(write: exp.Update | exp.Delete) -> exp.Select:
    whole = exp.Column(this=exp.Star(), table=exp.to_identifier(write.this.alias_or_name, True))
    values = [each.expression for each in write.expressions if isinstance(each, exp.EQ)]
    select = exp.select(whole, *values).from_(write.this)
    source = write.args.get("from_")
    for table in [source.this] if source else write.args.get("using") or []:
        joins = table.args.pop("joins", None) or []
        for join in (exp.Join(this=table), *joins):
            select.append("joins", join)
    for clause in ("with_", "where", "order", "limit"):
        select.set(clause, write.args.get(clause))
    return select


def _sets_from_a_join(query: Query) -> bool:
    """If several rows match, the engine is free to take the value from any."""
    select = query.selects[0]
    joined = {join.alias_or_name for join in select.args.get("joins") or ()}
    return any(c.table in joined for each in select.selects for c in each.find_all(exp.Column))


def _qualified(tree: exp.Expr, schema: Schema) -> exp.Query:
    dialect, relations = schema.dialect, {}
    ctes = {cte.alias for cte in tree.find_all(exp.CTE)}
    for _ in range(_DEEPEST_VIEW):
        for table in list(tree.find_all(exp.Table)):
            if not (relation := schema.find(table.name, table.db)):
                continue
            relations[table.name] = relation
            if relation.definition and table.name not in ctes:
                view = _parsed(relation.definition, dialect)
                names = [exp.to_identifier(name, True) for name in relation.positions]
                for item, name in zip(getattr(view, "selects", ()), names, strict=False):
                    if not view.is_star:
                        item.replace(exp.alias_(item.unalias().copy(), name))
                alias = exp.TableAlias(this=exp.to_identifier(table.alias_or_name, True))
                table.replace(exp.Subquery(this=view, alias=alias))
    columns = {name: dict.fromkeys(each.positions, "unknown") for name, each in relations.items()}
    if dialect is Dialect.SQLITE:
        _unquote_strings(tree, {name for each in columns.values() for name in each})
    qualified = qualify(
        tree,
        dialect=dialect.value,
        schema=MappingSchema(dict(columns), dialect=dialect.value, normalize=False),
        validate_qualify_columns=False,
    )
    # Only now, since a star that names its table would not follow the new alias.
    qualified = qualify_tables(qualified, dialect=dialect.value, canonicalize_table_aliases=True)
    assert isinstance(qualified, exp.Query)
    return qualified


def _unquote_strings(tree: exp.Expr, names: set[str]) -> None:
    """SQLite reads a name in double quotes as a string if nothing has that name."""
    names = names | {each.alias for each in tree.find_all(exp.Alias)}
    names |= {c.name for each in tree.find_all(exp.TableAlias) for c in each.columns}
    for column in list(tree.find_all(exp.Column)):
        name = column.this
        quoted = isinstance(name, exp.Identifier) and name.quoted and not column.table
        if quoted and name_of(name, Dialect.SQLITE) not in names:
            column.replace(exp.Literal.string(name.meta.get("as_written", name.name)))
