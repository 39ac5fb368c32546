"""Choose where a rollout goes next."""

from collections.abc import Sequence

from birdplay.solvers.alpha_sql.records import Node
from birdplay.solvers.alpha_sql.tree import Score, Tree


def next_child(tree: Tree, node: Node, scores: Sequence[Score]) -> Node | None:
    """The first that was never visited, or else the best by UCT.

    Children are shuffled at birth, so below a new node this is the simulation's uniform choice.
    """

    def uct(child: Node) -> float:
        return scores[child.id].mean + scores[child.id].bonus(scores[node.id])

    return max((c for c in tree.children(node) if is_open(tree, c)), key=uct, default=None)


def first_node(tree: Tree, scores: Sequence[Score]) -> Node:
    """The root, unless a person has added something that is still untried."""
    untried = (n for n in tree.standing() if n.by_person and not scores[n.id].visits)
    return next(untried, tree.root)


def is_open(tree: Tree, node: Node) -> bool:
    """Whether a rollout could still reach an end through it."""
    if node.pruned:
        return False
    return node.expanded is None or any(is_open(tree, child) for child in tree.children(node))
