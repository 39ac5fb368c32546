"""A search as the steps that it took, and its tree as it stood at each."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate
from typing import Any

from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.history import Moment, Option, moments
from birdplay.solvers.alpha_sql.records import Node
from birdplay.solvers.alpha_sql.tree import Tree


class Phase(StrEnum):
    START = "Start"
    STEERING = "Steering"
    SELECTION = "Selection"
    EXPANSION = "Expansion"
    SIMULATION = "Simulation"
    BACKPROPAGATION = "Back-propagation"


@dataclass(frozen=True)
class Step:
    rollout: int
    """Counting from 1. The start is 0."""
    phase: Phase
    sentence: str
    size: int
    """How many nodes the tree had by its end."""
    path: Sequence[Node]
    """From the root to where the rollout had come."""
    pruned: Set[int] = frozenset()
    options: Sequence[Option] = ()
    """Those of a selection, the best first."""
    changed: Sequence[Node] = ()
    """The nodes that it added, or that a person pruned or restored."""

    @property
    def done(self) -> int:
        """How many rollouts had been credited by its end."""
        return self.rollout - (self.phase not in (Phase.START, Phase.BACKPROPAGATION))


def steps(tree: Tree) -> list[Step]:
    found = [Step(0, Phase.START, "Before the first rollout, there is only the question.", 1, [])]
    births = list(accumulate((node.born for node in tree.nodes), max))
    for moment in moments(tree):
        size = max(bisect_right(births, moment.number), moment.path[-1].id + 1, found[-1].size)
        found += _rollout(moment, found[-1], size)
    return found


def tree_at(tree: Tree, step: Step) -> Tree:
    """The tree as it stood when the step had been taken. It is only for reading."""
    grown = {node.parent for node in tree.nodes[: step.size] if not node.by_person}

    def then(node: Node) -> Node:
        is_expanded = node.id in grown or (node.expanded or 0) <= step.done
        expanded = node.expanded if is_expanded else None
        return node.model_copy(update={"pruned": node.id in step.pruned, "expanded": expanded})

    nodes = list(map(then, tree.nodes[: step.size]))
    asked = {node.id for node in nodes if node.expanded}
    calls = [each for each in tree.calls if each.node in asked or each.action is Action.ROOT]
    past: dict[str, Any] = dict(tree, nodes=nodes, rollouts=tree.rollouts[: step.done], calls=calls)
    return Tree.model_construct(**past)


def _rollout(moment: Moment, last: Step, size: int) -> Iterator[Step]:
    tree, number, path, pruned = moment.tree, moment.number, moment.path, moment.pruned
    start = path.index(moment.start)
    expanded = [node for node in path[start:] if node.expanded == number]
    added = [[c for c in tree.children(node) if not c.by_person] for node in expanded]
    before = min((each.id for own in added for each in own), default=size)
    selected = path[: path.index(expanded[0]) + 1] if expanded else path
    before = max(before, selected[-1].id + 1)

    deeds = [("added", each) for each in tree.nodes[last.size : before] if each.by_person]
    for each in sorted(pruned ^ last.pruned):
        if each in range(before):
            deeds.append(("pruned" if each in pruned else "restored", tree.nodes[each]))
    if deeds:
        said = f"A person {', and '.join(f'{verb} {node.name}' for verb, node in deeds)}."
        changed = [node for _, node in deeds]
        yield Step(number, Phase.STEERING, said, before, [], pruned, changed=changed)
    if start:
        said = f"Went straight to {path[start].name}, since what a person adds is tried first."
        yield Step(number, Phase.SELECTION, said, before, path[: start + 1], pruned)
    for depth in range(start + 1, len(selected)):
        options = [each for each in moment.options(path[depth - 1]) if each.node.id < before]
        said = _choice(path[depth - 1], path[depth], options)
        yield Step(number, Phase.SELECTION, said, before, path[: depth + 1], pruned, options)
    if expanded:
        after = max([before, *(each.id + 1 for each in added[0])])
        said = _expansion(expanded[0], added[0])
        yield Step(number, Phase.EXPANSION, said, after, selected, pruned, changed=added[0])
    reward, end = tree.rollouts[number - 1].reward, path[-1]
    if len(path) > len(selected):
        later = [each for own in added[1:] for each in own]
        way = " → ".join(node.name for node in path[len(selected) :])
        said = f"Went on at random, expanding each node on the way: {way}."
        yield Step(number, Phase.SIMULATION, said, size, path, pruned, changed=later)
    earned = "earned" if end.action is Action.END else "led to no end, and so earned"
    said = (
        f"{end.name} {earned} {reward:.2f}. Each node from there up to the root gains one visit, "
        "and takes that reward into its mean."
    )
    yield Step(number, Phase.BACKPROPAGATION, said, size, path, pruned)


def _choice(parent: Node, child: Node, options: Sequence[Option]) -> str:
    chosen = next((each for each in options if each.node is child), None)
    rivals = [each for each in options if each is not chosen and not each.closed]
    lead = f"Below {parent.name}, selected {child.name}"
    if not chosen or not rivals:
        return f"{lead}, the only way on."
    if not chosen.score.visits:
        return f"{lead}, since it is still untried. UCT decides only when every child has been."
    terms = f"mean {chosen.score.mean:.2f} + bonus {chosen.bonus:.2f} = {chosen.uct:.2f}"
    if rivals[0].uct == chosen.uct:
        return f"{lead} by UCT: {terms}. {rivals[0].node.name} has as much, and the earlier wins."
    return f"{lead} by UCT: {terms}, the highest of {len(rivals) + 1}."


def _expansion(node: Node, children: Sequence[Node]) -> str:
    if not children:
        return f"Expanded {node.name}, but no reply was usable, and so it has no new child."
    count = f"{len(children)} children" if len(children) > 1 else "one child"
    return f"Expanded {node.name}: took each action that may follow it, which gave {count}."
