"""Find what the gold's rows were sorted by, so that tied rows can be told from the rest."""

from collections import Counter
from collections.abc import Hashable, Sequence

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from birdplay.db import lexer
from birdplay.db.result import Limits, Result
from birdplay.db.snapshot import Snapshot
from birdplay.grading.strict import canonical_rows
from birdplay.tasks.dataset import Dialect


def sort_keys(
    gold: Sequence[str], result: Result, snapshot: Snapshot, limits: Limits
) -> Sequence[Hashable] | None:
    """A key for each row of `result`, equal for tied rows; None when they cannot be found."""
    dialect = snapshot.dialect
    last = lexer.split(gold[-1], dialect)[-1]
    try:
        query = sqlglot.parse_one(last.text, read=dialect.value)
    except (SqlglotError, RecursionError):
        return None
    # SQLite reports a name as it was written, and matches it in any letter case, quoted or not.
    names = [name.lower() for name in result.names] if dialect is Dialect.SQLITE else result.names
    while isinstance(query, exp.Subquery) and not query.args.get("order"):
        query = query.this
    rows = canonical_rows(result, None, offsets=True)
    order = query.args.get("order") or _inherited_order(query, names, dialect)
    if order is None:
        return None if _inner_orders(query) else [()] * len(rows)

    positions = []
    unselected: list[exp.Expr] = []
    for key in (ordered.this for ordered in order.expressions):
        position = _position(key, query, names, dialect)
        if position is None:
            position = len(result.names) + len(unselected)
            unselected.append(key.copy())
        positions.append(position)
    if unselected:
        if not isinstance(query, exp.Select):
            return None
        probe = query.select(*unselected).sql(dialect.value)
        probed = snapshot.run([*gold[:-1], gold[-1][: last.start] + probe], limits)
        wider = canonical_rows(probed, None, offsets=True)
        # The probe went through sqlglot, so it is believed only if it gives the gold's rows.
        if Counter(row[: len(result.names)] for row in wider) != Counter(rows):
            return None
        rows = wider
    return [tuple(row[position] for position in positions) for row in rows]


def _position(key: exp.Expr, query: exp.Expr, names: list[str], dialect: Dialect) -> int | None:
    if isinstance(key, exp.Literal) and key.is_int:
        return int(key.name) - 1
    listed = isinstance(query, exp.Select) and not query.is_star
    columns = [_folded(each, dialect) for each in query.expressions] if listed else []
    aliases = [each.alias for each in columns]
    selected = [each.unalias() for each in columns]
    name = _bare_name(key, dialect)
    # An alias comes before a column of the same name.
    if name and (among := next((each for each in (aliases, names) if name in each), None)):
        return among.index(name)
    return selected.index(folded) if (folded := _folded(key, dialect)) in selected else None


def _folded(expression: exp.Expr, dialect: Dialect) -> exp.Expr:
    return normalize_identifiers(expression.copy(), dialect=dialect.value)


def _bare_name(key: exp.Expr, dialect: Dialect) -> str:
    return _folded(key, dialect).name if isinstance(key, exp.Column) and not key.table else ""


def _inner_orders(query: exp.Expr) -> list[exp.Order]:
    """The sorts of the queries in WITH and FROM."""
    return [
        order
        for order in query.find_all(exp.Order)
        if isinstance(order.parent, exp.Query) and order.find_ancestor(exp.CTE, exp.From)
    ]


def _inherited_order(query: exp.Expr, names: list[str], dialect: Dialect) -> exp.Order | None:
    """An unsorted query passes on its one source's order, which is surely the one meant."""
    orders = _inner_orders(query)
    if len(orders) == 1 and all(
        _bare_name(key.this, dialect) in names for key in orders[0].expressions
    ):
        return orders[0]
    return None
