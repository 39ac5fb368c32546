"""What a person can do to a tree: add a hint or SQL of their own, and prune."""

from collections.abc import Iterator

from birdplay.errors import InputError
from birdplay.settings import MAX_HINTS_ON_A_PATH
from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.records import Node, Pruning
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.alpha_sql.vote import Candidate
from birdplay.solvers.stages.trials import Trials

ROLLOUTS_AFTER = 4
"""So many follow a hint or a person's SQL, unless they ask for another number."""


def anchor(tree: Tree, node: Node) -> Node:
    """The node, or else the nearest above it, below which SQL is still to be written."""
    path = reversed(tree.path(node))
    return next(each for each in path if any(a.writes_sql for a in tree.legal_below(each)))


def add_hint(tree: Tree, node: Node, hint: str) -> Node:
    if not hint:
        raise InputError("The hint is empty.")
    if sum(each.action is Action.HINT for each in tree.path(node)) >= MAX_HINTS_ON_A_PATH:
        raise InputError(f"This path has {MAX_HINTS_ON_A_PATH} hints already, which is the limit.")
    return _add(tree, node, Node(action=Action.HINT, text=hint, by_person=True))


def hint_report(tree: Tree, hint: Node) -> tuple[str, str]:
    """What a script follows of the hint, and what it does not. Either may be blank."""
    if tree.model.startswith("model:") or hint.action is not Action.HINT:
        return "", ""
    if not hint.followed:
        return "", (
            f"{hint.name} may not have been understood: it was added before scripts said what they "
            "made of a hint. Its queries show whether it was."
        )
    missed = ", ".join(f"“{each}”" for each in hint.not_understood)
    return (
        f"Below {hint.name}, the script will {', and '.join(hint.followed)}.",
        f"In {hint.name}, this was not understood, and is not followed: {missed}." * bool(missed),
    )


def hint_votes(tree: Tree) -> Iterator[tuple[Node, Candidate, int]]:
    """Each hint, with the result that leads below it, and all the votes there.

    The rest of the tree knows nothing of a hint, and mostly outvotes it.
    """
    for node in tree.unpruned():
        if node.action is Action.HINT and (found := tree.candidates(node)):
            yield node, found[0], sum(each.votes for each in found)


def add_sql(tree: Tree, node: Node, sql: str, trials: Trials) -> Node:
    """Its reward is the share of the tree's sampled queries that give its result."""
    (place,) = trials.of([sql])
    if error := tree.trials[place].error:
        raise InputError(f"Your SQL was not added. {error}")
    sampled = (tree.trials[s.trial] for c in tree.calls for s in c.samples if s.trial is not None)
    agree = [each.digest == tree.trials[place].digest for each in sampled if not each.error]
    action = next(each for each in tree.legal_below(anchor(tree, node)) if each.writes_sql)
    reward = sum(agree) / len(agree) if agree else 0
    return _add(tree, node, Node(action=action, trial=place, reward=reward, by_person=True))


def prune(tree: Tree, node: Node, pruned: bool) -> Node:
    """It keeps its past visits, but is no longer selected, and nothing below it votes."""
    if node.parent is None:
        raise InputError("The root cannot be pruned.")
    node.pruned = pruned
    tree.prunings.append(Pruning(node=node.id, pruned=pruned, after=len(tree.rollouts)))
    return node


def _add(tree: Tree, near: Node, node: Node) -> Node:
    parent = anchor(tree, near)
    if any(each.pruned for each in tree.path(parent)):
        raise InputError("This branch is pruned. Restore it first.")
    for each in tree.children(parent):
        if (each.action, each.text, each.trial) == (node.action, node.text, node.trial):
            raise InputError(f"Node {each.id} has just that already.")
    return tree.add(parent, node, len(tree.rollouts) + 1)
