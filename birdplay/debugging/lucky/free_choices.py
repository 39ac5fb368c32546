"""Rewrite a query so that it makes each choice that SQL leaves to the engine in a fixed way.

If the version that always takes the least and the one that always takes the greatest agree with
the query, its result owes nothing to those choices.
"""

import re
from collections.abc import Iterator, Sequence

from sqlglot import exp, parse_one

from birdplay.db import lexer
from birdplay.debugging.lucky.fields import definitions, outputs, stored
from birdplay.debugging.lucky.query import Query, aggregates, is_aggregate, own
from birdplay.tasks.dataset import Dialect

_CLOCK = re.compile(
    r"(?i)now|today|tomorrow|yesterday|local|current_(date|time)|age|date|time|strf"
)
_BY_POSITION = (
    *(exp.RowNumber, exp.Lag, exp.Lead, exp.Ntile),
    *(exp.FirstValue, exp.LastValue, exp.NthValue),
)
_LISTS = re.compile(r"(?i)group_?concat|(array|json\w*|xml|object)_?agg|json_?group")
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Sum, exp.Avg)
_DEEPEST = 8
_FLOAT = re.compile("real|double|float")
_ROUNDED = parse_one(
    "CASE typeof(:x) WHEN 'real' THEN CAST(printf('%.12g', round(:x, 9)) AS REAL) ELSE :x END",
    read="sqlite",
)


def rests_on_chance(query: Query) -> bool:
    """The clock does not count: running a query again shows whether that matters."""
    found = lexer.VOLATILE.finditer(query.sql(query.tree))
    return any(not _CLOCK.match(each[0]) for each in found)


def extremes(query: Query, *, ordered: bool) -> tuple[str, str]:
    """The whole query, choosing the least and choosing the greatest."""
    least, greatest = (_fixed(query, query.tree, last, ordered) for last in (False, True))
    return query.sql(least), query.sql(greatest)


def uncut_extremes(query: Query) -> tuple[str, str]:
    """The same without its outermost LIMIT."""
    sides = [_fixed(query, query.tree, last, ordered=True) for last in (False, True)]
    for side in sides:
        side.set("limit", None)
        side.set("offset", None)
    return query.sql(sides[0]), query.sql(sides[1])


def inner_extremes(query: Query) -> Iterator[tuple[str, str]]:
    """The same for each subquery that keeps only some of its rows."""
    for node in query.tree.find_all(exp.Select, exp.SetOperation):
        if node is not query.tree and _cuts(node, query.dialect):
            sides = [_fixed(query, node, last, ordered=True) for last in (False, True)]
            if not node.args.get("limit") and _is_scalar(node):
                sides = [each.limit(1) for each in sides]
            yield query.alone(sides[0], node), query.alone(sides[1], node)


def _fixed(query: Query, node: exp.Query, last: bool, ordered: bool) -> exp.Query:
    dialect, tree = query.dialect, node.copy()
    if dialect is Dialect.POSTGRES:
        sums = (each.find_all(exp.Sum, exp.Avg) for each in (node, tree))
        for old, new in list(zip(*sums, strict=True)):
            if _is_float(query, old):
                _add_exactly(new)
    for part in reversed(list(tree.find_all(exp.Query))):
        if isinstance(part, exp.Select):
            _fix_windows(part, last)
            _fix_lists(part, last, dialect)
            if dialect is Dialect.SQLITE:
                _fix_bare_columns(part, last)
        if _cuts(part, dialect) or (ordered and part is tree):
            _break_ties(part, last)
    if dialect is Dialect.SQLITE:
        _round_floats(tree)
    return tree


def _is_scalar(node: exp.Expr) -> bool:
    holder = node.parent
    while isinstance(holder, exp.Subquery) and isinstance(holder.parent, exp.Subquery):
        holder = holder.parent
    if not isinstance(holder, exp.Subquery) or holder.arg_key == "query":
        return False
    return not isinstance(holder.parent, exp.From | exp.Join | exp.SetOperation | exp.CTE | None)


def _cuts(node: exp.Expr, dialect: Dialect) -> bool:
    if isinstance(node.parent, exp.Exists):
        return False
    if isinstance(node, exp.Select) and aggregates(node) and not node.args.get("group"):
        return False
    distinct = node.args.get("distinct")
    return bool(
        node.args.get("limit")
        or node.args.get("offset")
        or (isinstance(distinct, exp.Distinct) and distinct.args.get("on"))
        or isinstance(node.parent, exp.Array)
        # SQLite takes the first row of a subquery that should have only one.
        or (dialect is Dialect.SQLITE and not isinstance(node, exp.Subquery) and _is_scalar(node))
    )


def _sort_also(node: exp.Expr, keys: Sequence[exp.Expr], last: bool) -> None:
    order = node.args.get("order") or exp.Order(expressions=[])
    for key in keys:
        order.append("expressions", exp.Ordered(this=key.copy(), desc=last, nulls_first=not last))
    if order.expressions:
        node.set("order", order)


def _break_ties(node: exp.Query, last: bool) -> None:
    distinct = node.args.get("distinct")
    if isinstance(distinct, exp.Distinct) and distinct.args.get("on"):
        _sort_also(node, distinct.args["on"].expressions, last)
    _sort_also(node, [exp.Literal.number(n + 1) for n in range(len(node.selects))], last)


def _fix_windows(select: exp.Select, last: bool) -> None:
    group = select.args.get("group")
    plain = [c for item in select.selects for c in own(item) if isinstance(c, exp.Column)]
    keys = group.expressions if group else [] if aggregates(select) else plain
    for window in [each for each in own(select) if isinstance(each, exp.Window)]:
        frame = window.args.get("spec")
        by_rows = frame and str(frame.args.get("kind")).lower() == "rows"
        if by_rows or window.this.find(*_BY_POSITION) or _is_list(window.this):
            _sort_also(window, keys, last)


def _is_list(node: exp.Expr) -> bool:
    return bool(_LISTS.search(node.name if isinstance(node, exp.Anonymous) else node.key))


def _fix_lists(select: exp.Select, last: bool, dialect: Dialect) -> None:
    """Aggregates that list their values do so in any order."""
    for call in [each for each in own(select) if is_aggregate(each) and _is_list(each)]:
        given = call.expressions[-1] if isinstance(call, exp.Anonymous) else call.this
        given = given or call.expressions[-1]
        order = given if isinstance(given, exp.Order) else exp.Order(this=given.copy())
        value = order.this.expressions[0] if isinstance(order.this, exp.Distinct) else order.this
        if dialect is Dialect.SQLITE:  # It cannot sort there, so only a list of one is certain.
            call.replace(exp.cast((exp.Max if last else exp.Min)(this=value.copy()), "text"))
        else:
            key = exp.Ordered(this=value.copy(), desc=last, nulls_first=not last)
            order.append("expressions", key)
            given.replace(order)


def _fix_bare_columns(select: exp.Select, last: bool) -> None:
    """SQLite takes a column that is neither grouped nor aggregated from any row of the group."""
    items = [item.unalias() for item in select.selects]
    if select.args.get("distinct") and select.args.get("order") and not aggregates(select):
        if any(item.find(exp.Window) for item in items):
            return
        select.set("distinct", None)
        keys = [item.copy() for item in items if item.find(exp.Column)]
        select.set("group", exp.Group(expressions=keys) if keys else None)
    if not aggregates(select):
        return
    group = select.args.get("group")
    keys = group.expressions if group else []
    sources = [select.args.get("from_"), *(select.args.get("joins") or ())]
    aliases = {each.this.alias_or_name for each in sources if each}

    def settled(node: exp.Expr) -> bool:
        return (
            is_aggregate(node)
            or node in keys
            or (node.arg_key == "expression" and (isinstance(node.parent, exp.Filter)))
        )

    for clause in (*select.selects, select.args.get("having"), select.args.get("order")):
        for node in list(clause.walk(prune=settled)) if clause else ():
            if isinstance(node, exp.Column) and node.table in aliases and not settled(node):
                node.replace((exp.Max if last else exp.Min)(this=node.copy()))


def _round_floats(tree: exp.Expr) -> None:
    """The last digits of a float depend on the order in which it was worked out."""
    for node in reversed(list(tree.find_all(*_ARITHMETIC))):
        if not isinstance(node.parent, (*_ARITHMETIC, exp.Window, exp.Filter)):
            node.replace(exp.replace_placeholders(_ROUNDED, x=node.copy()))


def _is_float(query: Query, node: exp.Expr, depth: int = _DEEPEST) -> bool:
    """A float that is only tested, counted or cast to another type does not make it one."""
    parts = list(node.iter_expressions())
    if isinstance(node, exp.Cast):
        return bool(_FLOAT.match(node.to.sql().lower()))
    if isinstance(node, exp.Predicate | exp.Count | exp.Where) or not depth:
        return False
    if isinstance(node, exp.Column):
        if field := stored(query, node):
            return bool(_FLOAT.match(field.column.type))
        parts, depth = definitions(query, node), depth - 1
    elif isinstance(node, exp.Query):
        parts = list(outputs(node, 0))
    elif isinstance(node, exp.Window):
        parts = [node.this]
    elif isinstance(node, exp.Case):
        parts = [each for each in parts if each is not node.this]
    return any(_is_float(query, each, depth) for each in parts)


def _add_exactly(call: exp.Expr) -> None:
    value = call.this.expressions[0] if isinstance(call.this, exp.Distinct) else call.this
    value.replace(exp.cast(value.copy(), "decimal"))
    while isinstance(call.parent, exp.Filter | exp.Window) and call.arg_key == "this":
        call = call.parent
    cast = call.replace(exp.Cast(to=exp.DataType.build("double")))
    cast.set("this", call)
