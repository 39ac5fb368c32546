"""What a search had before it as each rollout began: the scores, and what was pruned."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from birdplay.solvers.alpha_sql.records import Node
from birdplay.solvers.alpha_sql.tree import Score, Tree


class Option(NamedTuple):
    """A child, as its parent weighs it."""

    node: Node
    score: Score
    bonus: float
    closed: str
    """Why it cannot be selected, or a blank."""

    @property
    def uct(self) -> float:
        return self.score.mean + self.bonus


@dataclass(frozen=True)
class Moment:
    """Just before rollout `number`, counting from 1."""

    tree: Tree
    number: int
    scores: Sequence[Score]
    pruned: Set[int]

    @classmethod
    def latest(cls, tree: Tree) -> "Moment":
        pruned = {node.id for node in tree.nodes if node.pruned}
        return cls(tree, len(tree.rollouts) + 1, tree.scores(), pruned)

    @property
    def path(self) -> list[Node]:
        """The one that the rollout took."""
        return self.tree.path(self.tree.nodes[self.tree.rollouts[self.number - 1].leaf])

    @property
    def start(self) -> Node:
        """Where the rollout began: at what a person had added, or else at the root."""
        return next(filter(self._awaits_its_turn, self.path), self.tree.root)

    def options(self, parent: Node) -> list[Option]:
        """The best first. Of equals, the search takes the earlier."""
        scores = self.scores
        found = (
            Option(each, scores[each.id], scores[each.id].bonus(scores[parent.id]), self._why(each))
            for each in self._children(parent)
        )
        return sorted(found, key=lambda each: (bool(each.closed), -each.uct))

    def passed_over(self) -> Iterator[Node]:
        """The nodes that the rollout would have preferred, had they not been pruned."""
        path, start = self.path, self.start
        for node in self._waiting():
            if node is start:
                break
            yield node
        for parent, child in pairwise(path[path.index(start) :]):
            for option in self.options(parent):
                if option.node is child or option.closed:
                    break
                yield option.node

    def _waiting(self) -> list[Node]:
        """What a person has added that is neither tried nor pruned, depth first."""
        paths = (self.tree.path(each) for each in self.tree.nodes if self._awaits_its_turn(each))
        ids = ([node.id for node in path] for path in paths)
        return [self.tree.nodes[each[-1]] for each in sorted(ids) if self.pruned.isdisjoint(each)]

    def _awaits_its_turn(self, node: Node) -> bool:
        return node.by_person and node.born <= self.number and not self.scores[node.id].visits

    def _children(self, node: Node) -> list[Node]:
        return [each for each in self.tree.children(node) if each.born <= self.number]

    def _why(self, node: Node) -> str:
        if node.id in self.pruned:
            return "pruned"
        unexpanded = node.expanded is None or node.expanded > self.number
        if unexpanded or not all(map(self._why, self._children(node))):
            return ""
        # A node that this rollout is about to expand in vain still looks open to it.
        return "" if node.expanded == self.number and self._is_on_path(node) else "no way on"

    def _is_on_path(self, node: Node) -> bool:
        return self.number <= len(self.tree.rollouts) and any(each is node for each in self.path)


def moments(tree: Tree) -> list[Moment]:
    """One for each rollout.

    A pruning that the tree has no date for is dated by the first rollout that it turned aside.
    """
    dated = {each.node for each in tree.prunings}
    last_visits = {
        node.id: number
        for number, rollout in enumerate(tree.rollouts, 1)
        for node in tree.path(tree.nodes[rollout.leaf])
    }
    undated = [node for node in tree.nodes if node.pruned and node.id not in dated]
    found: list[Moment] = []
    scores, lasting = [Score()] * len(tree.nodes), set[int]()
    for number, rollout in enumerate(tree.rollouts, 1):
        for each in tree.prunings:
            if each.after == number - 1:
                (lasting.add if each.pruned else lasting.discard)(each.node)
        moment = Moment(tree, number, scores, pruned := set(lasting))
        for passed in list(moment.passed_over()):
            line = tree.path(passed)
            related = (n for n in undated if n in line or passed in tree.path(n))
            lasting |= {n.id for n in related if last_visits.get(n.id, 0) < number}
            pruned |= lasting
        # What is left was pruned then, and has been restored since.
        pruned |= {each.id for each in moment.passed_over()}
        found.append(moment)
        scores = scores.copy()
        for node in moment.path:
            scores[node.id] = scores[node.id].after(rollout.reward)
    return found
