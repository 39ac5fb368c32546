"""Which runs can be ranked against each other, and why the rest cannot."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from birdplay.players.agents.outside import is_outside
from birdplay.players.agents.python import is_python
from birdplay.players.registry import agent_of
from birdplay.runs.run import Run

_ALONE = "No other run has these tasks and terms"
_OTHER_GOLDS = "No other run has these golds and terms"


@dataclass(frozen=True)
class Leaderboard:
    rankings: list[list[Run]]
    """Each has two runs or more on the same tasks and terms, the best first."""
    apart: list[tuple[Run, str]]
    """With why each is not ranked. Their order says nothing of merit."""

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Leaderboard":
        comparable: dict[Hashable, list[Run]] = defaultdict(list)
        for run in runs:
            if not _why_unranked(run):
                comparable[_conditions(run)].append(run)
        rankings = [
            sorted(each, key=lambda run: -run.reward)
            for each in comparable.values()
            if len(each) > 1
        ]
        ranked = {run.id for each in rankings for run in each}
        rest = sorted(
            (run for run in runs if run.id not in ranked),
            key=lambda run: (run.player, -len(run.tasks), run.patience or 0),
        )
        return cls(
            sorted(rankings, key=lambda each: -len(each[0].tasks)),
            [
                (run, _why_unranked(run) or (_OTHER_GOLDS if run.regrade else _ALONE))
                for run in rest
            ],
        )


def place(run: Run, ranking: Sequence[Run]) -> int:
    """From 1. Runs with the same reward share a place."""
    return 1 + sum(other.reward > run.reward for other in ranking)


def _why_unranked(run: Run) -> str | None:
    agent = agent_of(run.agent)
    known = not agent.external or is_outside(run.agent) or is_python(run.agent)
    if run.kind == "played" and not known:
        return "Its kind of agent is not known"
    if agent.needs_gold:
        return "Plays from the answer key"
    if run.has_seen_tasks:
        return "Has seen some of these tasks in training"
    if not run.comparable:
        return f"Its {agent.solver.label if agent.solver else 'solver'} reads the database for free"
    # A regrade cannot be resumed, but may be of a run that was cut short.
    stopped = run.kind == "played" and (run.unreached or any(e.resumable for e in run.results))
    return "Not finished" if stopped else None


def _conditions(run: Run) -> Hashable:
    """The tasks, and all that the agent is given. Its own options, such as rollouts, may differ."""
    # Predictions are the same whenever they are graded. A player was told one dataset's words.
    told = run.regrade.played_digest if run.regrade and run.kind != "graded" else None
    return (
        told,
        (run.digest, frozenset(run.tasks), run.phase, bool(run.scored_strictly)),
        (run.kind, run.mode, run.user, run.patience, run.max_questions, run.evidence),
    )
