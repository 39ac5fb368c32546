"""A search tree. Visits and values are never stored, but follow from the history of rollouts."""

import math
import random
from collections.abc import Iterator, Sequence, Sized
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple, Self

from pydantic import AwareDatetime, BaseModel, Field, model_validator

from birdplay.llm.usage import Usage
from birdplay.session.inquiry import LETTERS, Inquiry
from birdplay.settings import MAX_HINTS_ON_A_PATH, MAX_ROLLOUTS
from birdplay.solvers.alpha_sql.actions import Action, legal_after
from birdplay.solvers.alpha_sql.records import Call, Node, Pruning, Rollout, SearchSettings
from birdplay.solvers.alpha_sql.vote import Candidate, count_votes
from birdplay.solvers.problem import Problem
from birdplay.solvers.stages.passages import Passages
from birdplay.solvers.stages.records import Ending, Retrieval, Trial

EXPLORATION = 1.414


class Score(NamedTuple):
    visits: int = 0
    value: float = 0.0
    """The sum of the rewards."""

    @property
    def mean(self) -> float:
        return self.value / self.visits if self.visits else 0.0

    def after(self, reward: float) -> "Score":
        return Score(self.visits + 1, self.value + reward)

    def bonus(self, parent: "Score") -> float:
        """UCT's second term. It has no bound for a node that was never visited."""
        if not self.visits:
            return math.inf
        return EXPLORATION * math.sqrt(math.log(parent.visits) / self.visits)


class Tree(Passages, BaseModel):
    """For one thread at a time. A node's id is its place in `nodes`."""

    format: Literal["birdplay search tree"] = "birdplay search tree"
    version: Literal[1] = 1
    id: str
    at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    model: str
    """`scripted`, `oracle` or `model:NAME`."""
    max_tokens: int | None = None
    note: str = ""
    session: str = ""
    run: str = ""
    problem: Problem
    settings: SearchSettings = SearchSettings()
    ending: Ending | None = None
    """None while it is searching, or if its process was killed."""
    trouble: str = ""
    usage: Usage = Usage()
    retrieval: Retrieval | None = None
    nodes: list[Node] = Field(default_factory=lambda: [Node(action=Action.ROOT)], min_length=1)
    rollouts: list[Rollout] = Field(default=[], max_length=MAX_ROLLOUTS)
    prunings: list[Pruning] = []
    """The first release kept only which nodes are pruned, and so its trees have none."""
    inquiry: Inquiry | None = None
    """What was asked about its candidates. A session's own tree leaves that to the session."""
    trials: list[Trial] = []
    calls: list[Call] = []
    passages: list[str] = []
    """The prompts' paragraphs, each once, since most prompts repeat the whole schema."""

    @property
    def root(self) -> Node:
        return self.nodes[0]

    @property
    def sql(self) -> str | None:
        """The winner of the vote, if any query runs."""
        return next((each.sql for each in self.candidates()), None)

    def candidates(self, below: Node | None = None) -> list[Candidate]:
        """The winner first, of the whole tree or of one branch."""
        ends = (node for node in self.unpruned(below) if node.action is Action.END)
        return count_votes((node, self.trials[node.trial or 0]) for node in ends)

    def asked_about(self) -> list[str]:
        """The digests of the inquiry's results, by rank. A copy may have grown since."""
        digests = {each.sql: each.digest for each in self.trials if not each.error}
        return [digests[each.sql] for each in self.inquiry.groups] if self.inquiry else []

    @property
    def outcome(self) -> str:
        done = f"{len(self.rollouts):,} of {self.settings.rollouts:,} rollouts"
        if not (found := self.candidates()):
            return f"After {done}, the search has no SQL that runs."
        votes = sum(each.votes for each in found)
        return f"After {done}, the winning result has {found[0].votes:,} of {votes:,} votes."

    @property
    def why_stopped(self) -> str | None:
        """For a search that is not under way. None if it has made all its rollouts."""
        reasons = {
            Ending.CANCELLED: "The search was stopped.",
            Ending.CALL_CAP: f"The search reached its cap of {self.settings.max_calls:,} calls.",
            Ending.OUTAGE: f"An outage stopped the search. {self.trouble}",
            Ending.DEAD_END: "No path is left: each is pruned, or got no usable reply.",
        }
        return reasons.get(self.ending) if self.ending else "The search was interrupted."

    def children(self, node: Node) -> list[Node]:
        return self._children.get(node.id, [])

    def path(self, node: Node) -> list[Node]:
        """From the root to the node."""
        return [node] if node.parent is None else [*self.path(self.nodes[node.parent]), node]

    def legal_below(self, node: Node) -> list[Action]:
        return legal_after([each.action for each in self.path(node)])

    def unpruned(self, node: Node | None = None) -> Iterator[Node]:
        """Depth first, without what is pruned."""
        if not (node := node or self.root).pruned:
            yield node
            for child in self.children(node):
                yield from self.unpruned(child)

    def add(self, parent: Node, node: Node, born: int) -> Node:
        siblings = self._children.setdefault(parent.id, [])
        node.id, node.parent, node.born = len(self.nodes), parent.id, born
        self.nodes.append(node)
        siblings.append(node)
        return node

    def scores(self, rollouts: int | None = None) -> list[Score]:
        """Each node's score after that many rollouts, or with None after all."""
        scores = [Score()] * len(self.nodes)
        for rollout in self.rollouts[:rollouts]:
            for node in self.path(self.nodes[rollout.leaf]):
                scores[node.id] = scores[node.id].after(rollout.reward)
        return scores

    def rng(self, node: Node, purpose: str) -> random.Random:
        """Seeded by the node's path, so that neither timing nor another branch affects it."""
        path = self.path(node)
        turns = [
            [each.id for each in self.children(parent)].index(child.id)
            for parent, child in pairwise(path)
        ]
        return random.Random(f"{self.settings.seed}/{turns}/{purpose}")

    def calls_for(self, node: Node) -> list[Call]:
        """The calls that made the node. For the root, those that listed the keywords."""
        made = (node.parent or 0, node.action)
        return [] if node.by_person else [c for c in self.calls if (c.node, c.action) == made]

    def copied(self, **fields: object) -> "Tree":
        """It shares nothing with this one."""
        return Tree.model_validate(self.model_dump() | fields)

    @cached_property
    def _children(self) -> dict[int, list[Node]]:
        children: dict[int, list[Node]] = {}
        for node in self.nodes[1:]:
            children.setdefault(node.parent or 0, []).append(node)
        return children

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        """A file may have been edited by hand, and the code that reads a tree relies on these."""
        root = self.root
        if (root.id, root.parent, root.action, root.pruned) != (0, None, Action.ROOT, False):
            raise ValueError("the first node must be the root")
        for place, node in enumerate(self.nodes):
            if place and (node.id != place or node.parent not in range(place)):
                raise ValueError(f"node {place} must have that id, and come after its parent")
            if place and not self._is_legal(node):
                raise ValueError(f"node {place} cannot be {node.action} at its place on the path")
            has_sql = node.action.writes_sql or node.action is Action.END
            if node.trial not in (range(len(self.trials)) if has_sql else [None]):
                raise ValueError(f"node {place} must name a trial if it has SQL, and only then")
        references: dict[str, tuple[Sized, Sequence[int | None]]] = {
            "node": (self.nodes, [r.leaf for r in self.rollouts] + [c.node for c in self.calls]),
            "passage": (self.passages, [place for c in self.calls for place in c.prompt]),
            "trial": (self.trials, [s.trial for c in self.calls for s in c.samples]),
        }
        for noun, (known, named) in references.items():
            for each in named:
                if each is not None and each not in range(len(known)):
                    raise ValueError(f"there is no {noun} {each}")
        if self.inquiry and not self._fits(self.inquiry):
            raise ValueError("its inquiry must be about results that it has")
        return self

    def _fits(self, inquiry: Inquiry) -> bool:
        running = {each.sql for each in self.trials if not each.error}
        ranks = inquiry.ruled_out.union(*(each.between for each in inquiry.questions))
        is_lettered = ranks <= set(range(len(inquiry.groups))) and len(inquiry.groups) <= len(
            LETTERS
        )
        return is_lettered and all(each.sql in running for each in inquiry.groups)

    def _is_legal(self, node: Node) -> bool:
        above = [each.action for each in self.path(node)[:-1]]
        if node.action is not Action.HINT:
            return node.action in legal_after(above)
        followed = legal_after([*above, Action.HINT])
        return bool(followed) and above.count(Action.HINT) < MAX_HINTS_ON_A_PATH
