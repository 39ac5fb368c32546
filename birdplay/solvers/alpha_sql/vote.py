"""Choose the answer: every end node has one vote for its result, and rewards have no say."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from pydantic import BaseModel, ConfigDict

from birdplay.solvers.alpha_sql.records import Node
from birdplay.solvers.stages.records import Trial


@dataclass(frozen=True)
class Candidate:
    """The end nodes that give one result, depth first. The first stands for them all."""

    nodes: tuple[Node, ...]
    trials: tuple[Trial, ...]

    @property
    def votes(self) -> int:
        return len(self.nodes)

    @property
    def sql(self) -> str:
        return self.trials[0].sql

    @property
    def digest(self) -> str:
        return self.trials[0].digest

    @property
    def queries(self) -> list[str]:
        return [trial.sql for trial in self.trials]

    @property
    def reward(self) -> float:
        return sum(node.reward for node in self.nodes) / self.votes


class Judgement(BaseModel):
    """What the gold makes of the candidates. It is stored with runs, so fields are only added."""

    model_config = ConfigDict(frozen=True)

    accepted: tuple[bool, ...] = ()
    """For each candidate, whether the SQL that stands for it passes."""
    upper_bound: bool = False
    """Whether any SQL with a vote passes. Those of one candidate may differ in their order."""

    def top(self, count: int) -> bool:
        return any(self.accepted[:count])


def count_votes(ends: Iterable[tuple[Node, Trial]]) -> list[Candidate]:
    """The winner first. Of two with as many votes, an empty result loses, and then the later."""
    groups: dict[str, list[tuple[Node, Trial]]] = {}
    for node, trial in ends:
        if not trial.error:
            groups.setdefault(trial.digest, []).append((node, trial))
    found = (Candidate(*zip(*group, strict=True)) for group in groups.values())
    return sorted(found, key=lambda each: (-each.votes, each.trials[0].empty))


def judge(candidates: Sequence[Sequence[str]], passes: Callable[[str], bool]) -> Judgement:
    """Each candidate is the queries that give one result, of which the first stands for all."""
    once = cache(passes)
    accepted = tuple(once(queries[0]) for queries in candidates)
    others = (once(sql) for queries in candidates for sql in queries)
    return Judgement(accepted=accepted, upper_bound=any(accepted) or any(others))
