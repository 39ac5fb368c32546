"""Changes for a prediction that is built otherwise than its gold, and may still be nearly right.

One that has a subquery where the gold joins can have a wrong literal and nothing else.
"""

from rapidfuzz import process
from rapidfuzz.distance import OSA
from sqlglot import exp

from birdplay.db.catalog import typed
from birdplay.debugging.repair import kinds
from birdplay.debugging.repair.change import Change
from birdplay.debugging.repair.clauses import Clauses
from birdplay.debugging.repair.comparison import Comparison, on_one_column
from birdplay.debugging.repair.edit import EditKind
from birdplay.debugging.repair.names import offer, outputs
from birdplay.debugging.repair.nodes import Block, Node
from birdplay.debugging.repair.splicing import Add, Put
from birdplay.debugging.repair.translation import Matching
from birdplay.tasks.dataset import Dialect

_MOST_PARTNERS = 2


def guesses(lined_up: Comparison, dialect: Dialect) -> list[Change]:
    ours, gold, parts = lined_up.matching.ours, lined_up.matching.gold, lined_up.matching.parts
    comparison = _another(lined_up)
    _conditions(comparison)
    _misspellings(comparison)
    _divisions(comparison, dialect)
    _nulls_under_not_in(comparison)
    found = comparison.changes
    strays = [(a, b) for a in ours.blocks for b in gold.blocks if parts.get(b.node) is not a.node]
    for block in (*ours.blocks, *gold.blocks):
        if block.node not in parts and block.node not in parts.values():
            pairs = [(a, b) for a, b in strays if block in (a, b) and _tables(a) & _tables(b)]
            pairs.sort(key=lambda pair: -pair[0].node.similarity(pair[1].node))
            for pair in pairs[:_MOST_PARTNERS]:
                strays.remove(pair)
                if pair[0].node.label[0] == pair[1].node.label[0]:
                    Clauses(comparison := _another(lined_up)).compare(*pair)
                    found += comparison.changes
    return [change for change in found if not change.needs]


def _another(lined_up: Comparison) -> Comparison:
    comparison = Comparison(
        Matching(lined_up.matching.ours, lined_up.matching.gold), lined_up.check
    )
    comparison.guessing = True
    return comparison


def _tables(block: Block) -> set[str]:
    return {source.node.name for source in block.sources if source.is_table}


def _conditions(comparison: Comparison) -> None:
    """Each test that only one side makes, in whichever query or CASE it stands."""
    ours, gold = comparison.matching.ours, comparison.matching.gold
    own, theirs = (
        [node for node in query.root.walk() if _is_a_test(node)] for query in (ours, gold)
    )
    shared = {node.key for node in own} & {node.key for node in theirs}
    own, theirs = ([node for node in nodes if node.key not in shared] for nodes in (own, theirs))
    expressions, matched = Clauses(comparison).expressions, set[Node]()
    for node in own:
        near = [each for each in theirs if on_one_column(node, each)]
        for other in sorted(near, key=lambda each: -node.similarity(each))[:_MOST_PARTNERS]:
            expressions.differences(node, other)
            matched.add(other)
        if not near:
            comparison.drop(node)
    for node in theirs:
        if node not in matched and node.place:
            for block in ours.blocks:
                clause = "HAVING" if node.clause == "HAVING" else "WHERE"
                if clause in block.lists:
                    comparison.add(node, block.lists[clause], block.node)


def _is_a_test(node: Node) -> bool:
    if not isinstance(node.tree, exp.Predicate) or kinds.joins(node):
        return False
    assignment = node.clause == "SET" and node.place
    return not assignment and not any(each.query for each in node.walk())


def _misspellings(comparison: Comparison) -> None:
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


def _divisions(comparison: Comparison, dialect: Dialect) -> None:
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


def _nulls_under_not_in(comparison: Comparison) -> None:
    script = comparison.script
    for node in comparison.matching.ours.root.walk():
        if node.label == ("NOT", "IN") and (inner := node.children[-1].query):
            where = inner.lists["WHERE"]
            text = script.flat(inner.items[0].span) + script.keyword(" IS NOT NULL")
            step = Add(where, len(where.items), text)
            comparison.note(EditKind.NULLS, [step], inner.node, clause="WHERE")
