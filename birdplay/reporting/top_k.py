"""A search's best few candidates and its upper bound, beside the same player's one shot."""

from collections.abc import Sequence

from birdplay.players.registry import agent_of
from birdplay.runs.attempt import mean_by_task
from birdplay.runs.failures import RunFailure
from birdplay.runs.run import TOP_COUNTS, Run
from birdplay.session.actions import Mode

_TOPS = (f"Top-{count}" for count in TOP_COUNTS)
HEADER = ("Searched", "One shot", *_TOPS, "Majority vote", "Upper bound")
METHOD = (
    "Of the tasks that were searched: how often one of the K results with the most votes passes, "
    "or for the upper bound, any query with a vote. A pipeline’s own choice comes first, so its "
    "Top-1 can differ from the majority vote. One shot is the same player’s newest single turn on "
    "those tasks, with no search."
)


def one_shot(run: Run, others: Sequence[Run]) -> float | None:
    """By the first of the `others` that answered all of the searched tasks on the same terms."""
    terms = (Mode.SINGLE, run.digest, agent_of(run.agent).chooser.name, run.evidence)
    keys = {each.key for each in run.searched}
    for other in others:
        if (other.mode, other.digest, other.agent, other.evidence) == terms:
            own = [a for a in other.results if a.key in keys and a.failure is not RunFailure.OUTAGE]
            if {each.key for each in own} == keys:
                return mean_by_task(own, lambda each: each.reward)
    return None


def row(run: Run, others: Sequence[Run]) -> tuple[str, ...]:
    tasks, *rates = (run.search_scores or {}).values()
    shares = ("not run" if n is None else f"{n:.1%}" for n in (one_shot(run, others), *rates))
    return f"{tasks:,}", *shares
