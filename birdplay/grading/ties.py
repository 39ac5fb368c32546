"""Find what the gold's rows were sorted by, so that tied rows can be told from the rest."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from birdplay.db import lexer
from birdplay.db.result import Result
from birdplay.grading.strict import canonical_rows
from birdplay.tasks.dataset import Dialect


def sort_keys(
    gold: Sequence[str], result: Result, run: Callable[[Sequence[str]], Result], dialect: Dialect
) -> Sequence[Hashable] | None:
    """A key for each row of `result`, equal for tied rows; None when they cannot be found."""
    last = lexer.split(gold[-1], dialect)[-1]
    try:
        query = sqlglot.parse_one(last.text, read=dialect.value)
    except (SqlglotError, RecursionError):
        return None
    while isinstance(query, exp.Subquery) and not query.args.get("order"):
        query = query.this
    rows = canonical_rows(result, None)
    order = query.args.get("order") or _inherited_order(query, result.names)
    if order is None:
        return None if _inner_orders(query) else [()] * len(rows)

    positions = []
    unselected: list[exp.Expr] = []
    for key in (ordered.this for ordered in order.expressions):
        position = _position(key, query, result.names)
        if position is None:
            position = len(result.names) + len(unselected)
            unselected.append(key.copy())
        positions.append(position)
    if unselected:
        if not isinstance(query, exp.Select):
            return None
        probe = query.select(*unselected).sql(dialect.value)
        wider = canonical_rows(run([*gold[:-1], gold[-1][: last.start] + probe]), None)
        # The probe went through sqlglot, so it is believed only if it gives the gold's rows.
        if Counter(row[: len(result.names)] for row in wider) != Counter(rows):
            return None
        rows = wider
    return [tuple(row[position] for position in positions) for row in rows]


def _position(key: exp.Expr, query: exp.Expr, names: list[str]) -> int | None:
    if isinstance(key, exp.Literal) and key.is_int:
        return int(key.name) - 1
    if (name := _bare_name(key)) in names:
        return names.index(name)
    if isinstance(query, exp.Select) and not query.is_star:
        selected = [column.unalias() for column in query.expressions]
        if key in selected:
            return selected.index(key)
    return None


def _bare_name(key: exp.Expr) -> str:
    if not isinstance(key, exp.Column) or key.table:
        return ""
    return key.name if key.this.args.get("quoted") else key.name.lower()


def _inner_orders(query: exp.Expr) -> list[exp.Order]:
    """The sorts of the queries in WITH and FROM."""
    return [
        order
        for order in query.find_all(exp.Order)
        if isinstance(order.parent, exp.Query) and order.find_ancestor(exp.CTE, exp.From)
    ]


def _inherited_order(query: exp.Expr, names: list[str]) -> exp.Order | None:
    """An unsorted query passes on its one source's order, which is surely the one meant."""
    orders = _inner_orders(query)
    if len(orders) == 1 and all(_bare_name(key.this) in names for key in orders[0].expressions):
        return orders[0]
    return None
