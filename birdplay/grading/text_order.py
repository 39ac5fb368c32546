"""Tell whether SQL's result can rest on the order in which the server sorts text."""

from collections.abc import Iterator, Sequence

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.annotate_types import annotate_types
from sqlglot.optimizer.qualify import qualify

from birdplay.db.catalog import Table

_COMPARISONS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
_EXTREMES = (exp.Min, exp.Max, exp.Greatest, exp.Least)


def rests_on_text_order(texts: Sequence[str], tables: Sequence[Table], *, rows_alike: bool) -> bool:
    """True where that cannot be told. The last sort counts only if nothing but order differs."""
    try:
        schema: dict[str, object] = {
            table.name: {column.name: _type(column.type) for column in table.columns}
            for table in tables
            if table.columns
        }
        for tree in (tree for text in texts for tree in sqlglot.parse(text, read="postgres")):
            if tree is None:
                continue
            tree = qualify(tree, dialect="postgres", schema=schema, validate_qualify_columns=False)
            tree = annotate_types(tree, schema=schema, dialect="postgres")
            if any(all(map(_may_be_text, each)) for each in _ordered(tree, rows_alike)):
                return True
    except (SqlglotError, RecursionError):
        return True
    return False


def _type(name: str) -> exp.DataType:
    return exp.DataType.build(name, dialect="postgres", udt=True)


def _ordered(tree: exp.Expr, rows_alike: bool) -> Iterator[list[exp.Expr]]:
    """The operands of each place at which values are put in order."""
    for each in tree.find_all(*_COMPARISONS, *_EXTREMES):
        yield list(each.iter_expressions())
    cuts = any(tree.args.get(name) for name in ("limit", "offset", "distinct"))
    for key in tree.find_all(exp.Ordered):
        if rows_alike or cuts or key.parent is not tree.args.get("order"):
            yield [key.this]


def _may_be_text(operand: exp.Expr) -> bool:
    return not operand.type or operand.is_type(exp.DataType.Type.UNKNOWN, *exp.DataType.TEXT_TYPES)
