"""Changes that mend a classic mistake, however the gold is built."""

from itertools import product

from rapidfuzz import process
from rapidfuzz.distance import OSA
from sqlglot import exp

from birdplay.db.catalog import typed
from birdplay.debugging.repair.change import LEAN
from birdplay.debugging.repair.comparison import Comparison
from birdplay.debugging.repair.edit import EditKind
from birdplay.debugging.repair.names import offer, outputs
from birdplay.debugging.repair.nodes import Label, Node
from birdplay.debugging.repair.splicing import Add, Put
from birdplay.tasks.dataset import Dialect

_HIGHEST: dict[Label, bool] = {("ASC",): False, ("MIN",): False, ("DESC",): True, ("MAX",): True}


def misspellings(comparison: Comparison) -> None:
    script = comparison.script
    for node in comparison.matching.ours.root.walk():
        if not isinstance(node.tree, exp.Column) or not node.block or node.target:
            continue
        if node.source and (offer(node.source, node.name) or not node.source.table):
            continue
        sources = [node.source] if node.source else node.block.visible()
        names = sorted({name for each in sources for name in (*each.known, *outputs(each))})
        near = process.extractOne(
            node.name.lower(), names, scorer=OSA.normalized_similarity, score_cutoff=0.6
        )
        if near and node.name != "*":
            qualifier = "".join(script[node.span].rpartition(".")[:2])
            comparison.note(EditKind.COLUMNS, [Put(node.span, qualifier + typed(near[0]))], node)


def divisions(comparison: Comparison, dialect: Dialect) -> None:
    """A division that may be one of integers."""
    keyword = comparison.script.keyword
    real = "REAL" if dialect is Dialect.SQLITE else "NUMERIC"
    theirs = [node for node in comparison.matching.gold.root.walk() if node.label == ("/",)]
    for node in comparison.matching.ours.root.walk():
        if node.label != ("/",) or any(map(_is_fractional, node.walk())):
            continue
        start, end = (dividend := node.children[0]).outer
        steps = [
            Put((start, start), keyword("CAST("), -99),
            Put((end, end), keyword(f" AS {real})"), 99),
        ]
        gold = max(theirs, key=node.similarity, default=None)
        comparison.note(EditKind.ARITHMETIC, steps, dividend, gold, mark=dividend.outer)


def _is_fractional(node: Node) -> bool:
    if isinstance(node.tree, exp.Cast):
        return node.tree.to.is_type(*exp.DataType.REAL_TYPES)
    return node.label[:2] == ("literal", "number") and "." in node.label[2]


def nulls_under_not_in(comparison: Comparison) -> None:
    script = comparison.script
    for node in comparison.matching.ours.root.walk():
        if node.label == ("NOT", "IN") and (inner := node.children[-1].query):
            where = inner.lists["WHERE"]
            text = script.flat(inner.items[0].span) + script.keyword(" IS NOT NULL")
            step = Add(where, len(where.items), text)
            comparison.note(EditKind.NULLS, [step], inner.node, clause="WHERE")


def percentages(comparison: Comparison) -> None:
    """A share where the gold has a percentage."""
    ours, gold = comparison.matching.ours, comparison.matching.gold
    own, theirs = ([n for n in query.root.walk() if _is_hundred(n)] for query in (ours, gold))
    for node in ours.root.walk() if theirs and not own else ():
        if node.label == ("/",):
            factor, (start, end) = gold.script[theirs[0].span], node.children[0].outer
            # Floats differ in their last digit by the order of the operations.
            for place in (end, node.span[1]):
                put = Put((place, place), f" * {factor}", 99)
                comparison.note(
                    EditKind.ARITHMETIC, [put], node, theirs[0], mark=(start, node.span[1])
                )


def _is_hundred(node: Node) -> bool:
    return node.label[:2] == ("literal", "number") and node.label[2] in ("100", "100.0")


def multiplied_rows(comparison: Comparison) -> None:
    """A join where the gold only asks whether there is a partner."""
    distinct = comparison.script.keyword("DISTINCT")
    for block in comparison.matching.ours.blocks:
        if len(block.sources) < 2 or block.node.label != ("SELECT",):
            continue
        put = Put((block.distinct[0],) * 2, f" {distinct}")
        comparison.note(EditKind.DISTINCT, [put], block.node, clause="SELECT")
        for node in block.node.walk():
            if node.label != ("COUNT",) or len(node.children) != 1 or node.block is not block:
                continue
            counted = node.children[0]
            if counted.label != ("*",):
                put = Put((counted.outer[0],) * 2, f"{distinct} ", -99)
                comparison.note(EditKind.DISTINCT, [put], node)
            for source in block.sources if counted.label == ("*",) else ():
                keys = [c for c in source.table.columns if c.primary_key] if source.table else []
                if len(keys) == 1:
                    put = Put(counted.span, f"{distinct} {source.spelled}.{keys[0].sql_name}")
                    comparison.note(EditKind.DISTINCT, [put], node)


def opposite_extremes(comparison: Comparison) -> None:
    """One side sorts and takes the first, and the other has the MIN or MAX of the other end."""
    script, ours, gold = comparison.script, comparison.matching.ours, comparison.matching.gold
    own, theirs = (
        [n for n in query.root.walk() if n.label[:1] in _HIGHEST] for query in (ours, gold)
    )
    for node, other in product(own, theirs):
        sorts, high = isinstance(node.tree, exp.Ordered), _HIGHEST[other.label[:1]]
        if sorts == isinstance(other.tree, exp.Ordered) or _HIGHEST[node.label[:1]] == high:
            continue
        if node.children and other.children and node.children[0].key == other.children[0].key:
            if sorts:
                put = Put((node.children[0].outer[1], node.span[1]), script.keyword(" DESC") * high)
            else:
                put = Put(
                    (node.span[0], node.span[0] + 3), script.keyword("MAX" if high else "MIN")
                )
            kind = EditKind.ORDER if sorts else EditKind.AGGREGATE
            comparison.note(kind, [put], node, other, weight=LEAN, guess=True)
