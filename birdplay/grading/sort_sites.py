"""Find where a query puts values in order, and write it with one such place changed."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

_RANKS = (exp.RowNumber, exp.Rank, exp.DenseRank)
_BOUNDS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
_NEVER_TEXT = (exp.Count, exp.Sum, exp.Avg, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Round)


@dataclass(frozen=True)
class Site:
    node: exp.Expr
    """A sort key with its direction, a MIN or a MAX, or a comparison with a number."""
    value: exp.Expr
    """What it puts in order."""

    @property
    def is_last_sort(self) -> bool:
        order = self.node.parent
        return isinstance(order, exp.Order) and order.parent is self.node.root()


def with_plain_keys(tree: exp.Expr) -> exp.Expr:
    """The same query, in which any expression can stand for a key of ORDER BY."""
    for query in reversed(list(tree.find_all(exp.Select, exp.SetOperation))):
        if not (order := query.args.get("order")):
            continue
        columns = [(key, _selected(key.this, query)) for key in order.expressions]
        distinct = query.args.get("distinct")
        if isinstance(query, exp.Select) and (not distinct or distinct.args.get("on")):
            for key, column in columns:
                key.set("this", column.unalias().copy() if column else key.this)
        elif len(named := [(key, each) for key, each in columns if each]) == len(columns):
            outer = _sorted_outside(query, named)
            tree = outer if query is tree else tree
    return tree


def _selected(key: exp.Expr, query: exp.Query) -> exp.Expr | None:
    columns = query.selects
    if key.is_int:
        return None if query.is_star else dict(enumerate(columns, 1)).get(int(key.name))
    name = key.name.lower() if isinstance(key, exp.Column) and not key.table else None
    named = (each for each in columns if each.alias_or_name.lower() == name)
    return next(named, None) or next((each for each in columns if each.unalias() == key), None)


def _sorted_outside(query: exp.Query, keys: list[tuple[exp.Expr, exp.Expr]]) -> exp.Select:
    """DISTINCT and UNION can be sorted only by their own columns."""
    for number, (key, column) in enumerate(keys):
        if not isinstance(column, exp.Alias | exp.Column):
            column.replace(column := exp.alias_(column, f"key_{number}"))
        key.set("this", exp.column((column.args.get("alias") or column.this).copy()))
    outer = exp.select("*")
    query.replace(outer)
    for name in ("order", "limit", "offset", "with_"):
        outer.set(name, query.args.pop(name, None))
    return outer.from_(query.subquery("sorted", copy=False), copy=False)


def top_keys(tree: exp.Expr) -> Iterator[Site]:
    """The sort keys that choose which rows are kept, and that put NULLs first."""
    for key in tree.find_all(exp.Ordered):
        owner = key.parent and key.parent.parent
        if owner and key.args.get("nulls_first") and _keeps_the_first(owner, tree):
            yield Site(key, key.this)


def _keeps_the_first(owner: exp.Expr, tree: exp.Expr) -> bool:
    if not isinstance(owner, exp.Window):
        return bool(owner.args.get("limit") or owner.args.get("distinct"))
    rank = owner.parent.alias.lower() if owner.parent and isinstance(owner.this, _RANKS) else None
    uses = (each for each in tree.find_all(exp.Column) if each.name.lower() == rank)
    return any(isinstance(each.parent, exp.Predicate) for each in uses)


def text_sites(tree: exp.Expr, *, coerces: bool) -> Iterator[Site]:
    """Those whose values may be text. An engine that `coerces` compares text with a bare number."""
    for node in tree.find_all(exp.Ordered, exp.Min, exp.Max, *_BOUNDS):
        first, *others = node.iter_expressions()
        if isinstance(node, _BOUNDS):
            values = [each for each in (first, *others) if not _is_number(each, coerces)]
        else:
            values = [first, *others]
        is_one_value = len(values) == 1 and values[0].find(exp.Column)
        if is_one_value and not isinstance(values[0].unnest(), _NEVER_TEXT):
            yield Site(node, values[0])


def _is_number(operand: exp.Expr, coerces: bool) -> bool:
    if operand.is_string:
        return operand.name.replace(".", "", 1).removeprefix("-").isdecimal()
    return coerces and operand.is_number


def replaced(node: exp.Expr, sql: str, dialect: str) -> str:
    """The whole statement, with `sql` in the place of the node."""
    stand_in = node.replace(exp.var(sql))
    try:
        return stand_in.root().sql(dialect)
    finally:
        stand_in.replace(node)


def value_queries(site: Site, most: int, dialect: str) -> Iterator[str]:
    """Queries whose last column has the site's values. A correlated one runs only unfiltered."""
    if not (owner := site.node.find_ancestor(exp.Select)):
        return
    query = owner.copy()
    for each in list(query.find_all(*_BOUNDS)):
        if each == site.node:
            each.replace(exp.true())
    shared: list[exp.Expr] = []
    for ancestor in _lineage(owner):
        shared[:0] = [each.copy() for each in getattr(ancestor, "ctes", ())]
    recursive = any(each.args.get("recursive") for each in owner.root().find_all(exp.With))
    query.set("with_", exp.With(expressions=shared, recursive=recursive) if shared else None)
    by_group = site.value.find(exp.AggFunc, exp.Window)
    for name in ("order", "offset", "distinct", *(() if by_group else ("group", "having"))):
        query.set(name, None)
    query = query.select(site.value.copy(), append=bool(by_group)).limit(most)
    query = query if by_group else query.distinct()
    yield query.sql(dialect)
    if query.args.pop("where", None):
        yield query.sql(dialect)


def _lineage(node: exp.Expr | None) -> Iterator[exp.Expr]:
    while node:
        yield node
        node = node.parent
