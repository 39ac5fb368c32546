"""Say which kind of edit a difference between two expressions is."""

from decimal import Decimal, InvalidOperation

from sqlglot import exp

from birdplay.debugging.repair.edit import EditKind
from birdplay.debugging.repair.nodes import MEMBERSHIP, Node

ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Pow, exp.Neg)
_NUMERIC = (*ARITHMETIC, exp.Round, exp.Abs, exp.Floor, exp.Ceil, exp.Sqrt, exp.Ln, exp.Log)
_AGGREGATES = (exp.AggFunc, exp.Window, exp.RowNumber, exp.WithinGroup)
_BY_CLAUSE = {
    "FROM": EditKind.TABLE,
    "ON": EditKind.JOIN,
    "WHERE": EditKind.FILTER,
    "HAVING": EditKind.FILTER,
    "GROUP BY": EditKind.GROUPING,
    "DISTINCT": EditKind.DISTINCT,
    "ORDER BY": EditKind.ORDER,
    "LIMIT": EditKind.LIMIT,
    "OFFSET": EditKind.LIMIT,
}
_WHOLLY = ("LIMIT", "OFFSET", "GROUP BY", "DISTINCT")


def of_clause(clause: str) -> EditKind:
    return _BY_CLAUSE.get(clause, EditKind.COLUMNS)


def joins(condition: Node) -> bool:
    """Whether it ties two tables together."""
    return bool(condition.comparison) and len(condition.sources()) > 1


def of_item(node: Node) -> EditKind:
    """For an item of a listing that is added or removed whole."""
    parent = node.parent
    if node.clause in _WHOLLY:
        return of_clause(node.clause)
    if parent and parent.label in MEMBERSHIP:
        return EditKind.LITERAL
    if node.label == ("NOT", "IS", "NULL") or (
        node.label == ("IS", "NULL") and parent and parent.label == ("OR",)
    ):
        return EditKind.NULLS
    if parent and parent.label in (("AND",), ("OR",)):
        return EditKind.FILTER
    if node.clause in ("ON", "WHERE"):
        tying = joins(node) and (node.clause == "ON" or node.comparison == "=")
        return EditKind.JOIN if tying else EditKind.FILTER
    return of_clause(node.clause)


def of_replacement(ours: Node, gold: Node) -> EditKind:
    if ours.clause in _WHOLLY or (ours.target and not ours.source):
        return _of_place(ours)
    gold = gold.defined
    if ours.label[:1] == gold.label[:1] == ("table",):
        return EditKind.TABLE
    if gold.is_column and isinstance(ours.tree, exp.Column) and not _exists(ours):
        return EditKind.JOIN if _of_place(ours) is EditKind.JOIN else EditKind.COLUMNS
    if gold.is_literal and isinstance(ours.tree, exp.Column) and not _exists(ours):
        return EditKind.LITERAL
    if any(isinstance(each.tree, exp.Null) for each in (ours, gold)):
        return EditKind.NULLS
    parent = ours.parent.tree if ours.parent else None
    if ours.is_literal and gold.is_literal and ours.label[:3] != gold.label[:3]:
        same = isinstance(parent, ARITHMETIC) and _value(ours) == _value(gold)
        return EditKind.ARITHMETIC if same or isinstance(parent, exp.Round) else EditKind.LITERAL
    if isinstance(parent, exp.Count):
        return EditKind.AGGREGATE
    aggregates = all(isinstance(each.tree, _AGGREGATES) for each in (ours, gold))
    if (
        isinstance(parent, ARITHMETIC)
        and not aggregates
        and not (ours.is_column and gold.is_column)
    ):
        return EditKind.ARITHMETIC
    if _leaves(ours) == _leaves(gold) and isinstance(ours.tree, exp.Connector):
        return EditKind.OPERATOR
    if ours.clause != "ORDER BY" and not isinstance(ours.tree, exp.Predicate | exp.Connector):
        for types, kind in ((_NUMERIC, EditKind.ARITHMETIC), (_AGGREGATES, EditKind.AGGREGATE)):
            found = [isinstance(each.tree, types) for each in (ours, gold)]
            if all(found) or (any(found) and ours.features & gold.features):
                return kind
    return _of_place(ours)


def of_wrapper(wrapper: Node, inner: Node, ours: Node) -> EditKind:
    """For a function or an operator that only one side has around `inner`."""
    tree = wrapper.tree
    if ours.clause in _WHOLLY:
        return of_clause(ours.clause)
    if isinstance(tree, exp.Coalesce | exp.Nullif):
        return EditKind.NULLS
    if isinstance(tree, exp.Not):
        return EditKind.OPERATOR
    if isinstance(tree, exp.Connector):
        others = [child for child in wrapper.children if child is not inner]
        return of_item(others[0]) if len(others) == 1 else EditKind.FILTER
    if isinstance(tree, exp.Filter | exp.SetOperation):
        return EditKind.FILTER
    if isinstance(tree, _AGGREGATES):
        return EditKind.AGGREGATE
    if isinstance(tree, _NUMERIC):
        return EditKind.ARITHMETIC
    if isinstance(tree, exp.Cast) and tree.to.is_type(*exp.DataType.NUMERIC_TYPES):
        computed = any(isinstance(n.tree, _NUMERIC) for n in (*ours.ancestors(), *inner.walk()))
        return EditKind.ARITHMETIC if computed else _of_place(ours)
    if isinstance(tree, exp.Case | exp.If) and isinstance(tree.parent, exp.AggFunc):
        return EditKind.FILTER
    return _of_place(ours)


def of_relabelling(ours: Node, gold: Node, words: set[str], others: list[Node]) -> EditKind:
    """For the same operands under other words. Only one side has the `words` and the `others`."""
    tree = ours.tree
    if ours.clause in _WHOLLY:
        return of_clause(ours.clause)
    if isinstance(tree, exp.Ordered):
        return EditKind.NULLS if ours.label[0] == gold.label[0] else EditKind.ORDER
    if words and words <= {"DISTINCT", "ALL"}:
        return EditKind.DISTINCT
    if words and all(word.startswith("'") or word[0].isdigit() for word in words):
        return EditKind.ARITHMETIC if isinstance(tree, exp.Round) else EditKind.LITERAL
    if isinstance(tree, exp.Window):
        sorted_by = all(isinstance(n.tree, exp.Ordered) or n.is_literal for n in others)
        return EditKind.ORDER if sorted_by else EditKind.GROUPING
    if isinstance(tree, exp.SetOperation) and words & {"ORDER", "LIMIT"}:
        return EditKind.LIMIT if "LIMIT" in words else EditKind.ORDER
    labels = {*ours.label, *gold.label}
    if "NULL" in labels and any(not isinstance(each.tree, exp.Null) for each in others):
        return _of_place(ours)
    if labels & {"NULL", "COALESCE"} or "DISTINCT" in words & labels & {
        *ours.label[1:],
        *gold.label[1:],
    }:
        return EditKind.NULLS
    if isinstance(tree, exp.Predicate) and not all(each.is_literal for each in others):
        return _of_place(ours)
    if isinstance(tree, exp.Predicate | exp.Connector | exp.SetOperation):
        return EditKind.JOIN if joins(ours) and ours.clause == "ON" else EditKind.OPERATOR
    if isinstance(tree, _AGGREGATES) or isinstance(gold.tree, _AGGREGATES):
        return EditKind.ORDER if "ORDER" in words else EditKind.AGGREGATE
    if isinstance(tree, exp.Cast):
        return of_wrapper(gold, ours, ours)
    return EditKind.ARITHMETIC if isinstance(tree, _NUMERIC) else _of_place(ours)


def _of_place(node: Node) -> EditKind:
    """By where it stands, if what it is says nothing more."""
    path = [node, *node.ancestors()]
    for child, parent in zip(path, path[1:], strict=False):  # noqa: RUF007
        if isinstance(parent.tree, exp.Ordered):
            return EditKind.ORDER
        if isinstance(parent.tree, exp.Window) and child is not parent.children[0]:
            return EditKind.GROUPING
    if node.clause in ("ON", "WHERE"):
        tying = joins(path[-1]) or (node.clause == "ON" and not path[-1].columns())
        return EditKind.JOIN if tying else EditKind.FILTER
    if node.clause == "FROM" and path[1:]:
        return EditKind.COLUMNS
    tested = any(isinstance(each.tree, exp.Predicate) and not each.place for each in path)
    return EditKind.FILTER if tested and node.clause == "SELECT" else of_clause(node.clause)


def _exists(column: Node) -> bool:
    origin = column.origin
    return bool(origin) and (not origin.table or column.name in origin.known)  # type: ignore[union-attr]


def _value(node: Node) -> Decimal | str:
    try:
        return Decimal(node.label[2])
    except InvalidOperation:
        return node.label[2]


def _leaves(node: Node) -> list[int]:
    return sorted(each.key for each in node.walk() if not each.children)
