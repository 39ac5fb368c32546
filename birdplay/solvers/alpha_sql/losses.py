"""With the gold's word on each query, name the action at which a search lost the right answer."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.records import Node
from birdplay.solvers.alpha_sql.state import State
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.stages.losses import Diagnosis, Loss, Needed, Passes, missing
from birdplay.solvers.stages.records import Ending


class SearchLoss(NamedTuple):
    diagnosis: Diagnosis
    nodes: Sequence[Node] = ()
    """The right ends that were outvoted, the revisions that broke a query, or the schemas."""


def diagnose(tree: Tree, passes: Passes, needed: Needed) -> SearchLoss:
    """Its answer is the majority's. A sample that never became a node counts for nothing."""

    def is_right(node: Node) -> bool:
        trial = tree.trials[node.trial or 0]
        return not trial.error and passes(trial.sql)

    def revisions(node: Node) -> list[Node]:
        return [each for each in tree.children(node) if each.action is Action.REVISION]

    found = partial(Diagnosis, calls=len(tree.calls))
    if tree.sql and passes(tree.sql):
        return SearchLoss(found(majority=True))
    if tree.ending not in (Ending.FINISHED, Ending.DEAD_END):
        return SearchLoss(found(loss=Loss.CUT_SHORT))
    written = [each for each in tree.unpruned() if each.trial is not None]
    if right := list(filter(is_right, written)):
        if all(own and not any(map(is_right, own)) for own in map(revisions, right)):
            broke = [each for node in right for each in revisions(node)]
            return SearchLoss(found(loss=Loss.BROKEN, stages=(Action.REVISION.label,)), broke)
        ends = [each for each in right if each.action is Action.END]
        return SearchLoss(found(loss=Loss.NOT_CHOSEN, stages=("Vote",)), ends or right)
    schemas = [State.at(tree, each).selection for each in written]
    wanted = needed() if schemas and all(schemas) else None
    if wanted and (columns := min((missing(wanted, each) for each in schemas), key=len)):
        pruned = found(loss=Loss.PRUNED, stages=(Action.SCHEMA.label,), names=tuple(columns))
        return SearchLoss(pruned, [e for e in tree.unpruned() if e.action is Action.SCHEMA])
    return SearchLoss(found(loss=Loss.NEVER_GENERATED, stages=(Action.GENERATION.label,)))
