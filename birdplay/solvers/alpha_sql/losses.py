"""With the gold's word on each query, name the action at which a search lost the right answer."""

from functools import partial

from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.records import Node
from birdplay.solvers.alpha_sql.state import State
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.stages.losses import Diagnosis, Loss, Needed, Passes, missing
from birdplay.solvers.stages.records import Ending


def diagnose(tree: Tree, passes: Passes, needed: Needed) -> Diagnosis:
    """Its answer is the majority's. A sample that never became a node counts for nothing."""

    def is_right(node: Node) -> bool:
        trial = tree.trials[node.trial or 0]
        return not trial.error and passes(trial.sql)

    def is_broken(node: Node) -> bool:
        revisions = [each for each in tree.children(node) if each.action is Action.REVISION]
        return bool(revisions) and not any(map(is_right, revisions))

    found = partial(Diagnosis, calls=len(tree.calls))
    if tree.sql and passes(tree.sql):
        return found(majority=True)
    if tree.ending not in (Ending.FINISHED, Ending.DEAD_END):
        return found(loss=Loss.CUT_SHORT)
    written = [each for each in tree.unpruned() if each.trial is not None]
    if right := list(filter(is_right, written)):
        if all(map(is_broken, right)):
            return found(loss=Loss.BROKEN, stages=(Action.REVISION.label,))
        return found(loss=Loss.NOT_CHOSEN, stages=("Vote",))
    schemas = [State.at(tree, each).selection for each in written]
    if schemas and all(schemas) and (wanted := needed()):
        columns = min((missing(wanted, each) for each in schemas), key=len)
        if columns:
            return found(loss=Loss.PRUNED, stages=(Action.SCHEMA.label,), names=tuple(columns))
    return found(loss=Loss.NEVER_GENERATED, stages=(Action.GENERATION.label,))
