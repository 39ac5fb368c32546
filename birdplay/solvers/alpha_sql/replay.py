"""What each rollout did, from a tree's history."""

from typing import NamedTuple

from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.records import Node
from birdplay.solvers.alpha_sql.tree import Tree


class Frame(NamedTuple):
    updated: list[int]
    """Its path from the root."""
    selected: list[int]
    """The part of that which was there before. The rest was the simulation."""
    expanded: list[int]
    added: list[int]
    reward: float
    sentence: str


def frames(tree: Tree) -> list[Frame]:
    found, seen = [], set[int]()
    for number, rollout in enumerate(tree.rollouts, 1):
        path = tree.path(tree.nodes[rollout.leaf])
        expanded = [node for node in path if node.expanded == number]
        added = [c.id for node in expanded for c in tree.children(node) if not c.by_person]
        selected = [node for node in path if node.id not in added]
        last = selected[-1]
        if last is tree.root:
            how = "Began at the root."
        elif any(node.by_person and node.id not in seen for node in selected):
            how = "Went first to what a person added."
        elif last.id in seen:
            how = f"Selected {last.action.label} {last.id} again, by UCT."
        else:
            by_uct = "By UCT, selected" if len(selected) > 2 else "Selected"
            how = f"{by_uct} {last.action.label} {last.id}, still untried."
        growth = f" Expansion added {len(added)} below it." * bool(expanded)
        stuck = " It reached no end." * (path[-1].action is not Action.END)
        credit = f" Reward {rollout.reward:.2f} went up the path."
        said = how + growth + stuck + credit
        found.append(Frame(_ids(path), _ids(selected), _ids(expanded), added, rollout.reward, said))
        seen.update(_ids(path))
    return found


def _ids(nodes: list[Node]) -> list[int]:
    return [node.id for node in nodes]
