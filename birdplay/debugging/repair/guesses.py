"""Changes for a prediction that is built otherwise than its gold, and may still be nearly right.

One that has a subquery where the gold joins can have a wrong literal and nothing else.
"""

from sqlglot import exp

from birdplay.debugging.repair import classics, kinds
from birdplay.debugging.repair.change import Change
from birdplay.debugging.repair.clauses import Clauses
from birdplay.debugging.repair.comparison import Comparison, on_one_column
from birdplay.debugging.repair.conditions import listing_for
from birdplay.debugging.repair.nodes import Block, Node
from birdplay.debugging.repair.translation import Matching
from birdplay.debugging.repair.words import slips
from birdplay.tasks.dataset import Dialect

_MOST_PARTNERS = 2


def guesses(lined_up: Comparison, dialect: Dialect) -> list[Change]:
    ours, gold, parts = lined_up.matching.ours, lined_up.matching.gold, lined_up.matching.parts
    comparison = _another(lined_up)
    _conditions(comparison)
    for mend in (classics.misspellings, classics.nulls_under_not_in, classics.percentages):
        mend(comparison)
    classics.divisions(comparison, dialect)
    if any(
        source not in lined_up.matching.sources.values()
        for b in ours.blocks
        for source in b.sources
    ):
        classics.multiplied_rows(comparison)
    found = [*comparison.changes, *slips(ours.script, gold.script)]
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
                comparison.add(node, listing_for(node, block), block.node)


def _is_a_test(node: Node) -> bool:
    if not isinstance(node.tree, exp.Predicate) or kinds.joins(node):
        return False
    assignment = node.clause == "SET" and node.place
    return not assignment and not any(each.query for each in node.walk())
