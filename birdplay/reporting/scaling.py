"""Reward against patience, and whether interaction makes up for an unclear request."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from birdplay.runs.failures import RunFailure
from birdplay.runs.run import Run
from birdplay.session.actions import Mode


@dataclass(frozen=True)
class Sweep:
    """Finished runs that differ only in patience, and the same agent's single turn."""

    runs: list[Run]
    single: Run | None

    @property
    def title(self) -> str:
        return _title(self.runs[0])

    @property
    def reached_at(self) -> int | None:
        """The least patience at which phase 1 is solved as often as in the single turn.

        A single turn has no follow-up, so phase 1 is what can be compared with it.
        """
        ideal = self.single.rate(1) if self.single else float("inf")
        return next((run.patience for run in self.runs if run.rate(1) >= ideal), None)

    @property
    def sentence(self) -> str:
        if not self.single:
            return "To test the scaling law, run this agent on the same tasks in a single turn."
        if self.single.failures[RunFailure.OUTAGE]:
            return "Outages have lowered the single turn’s score. Resume it to test the law."
        if not self.single.rate(1):
            return "The single turn solves nothing, so there is no score to reach."
        ideal = f"the single turn’s {self.single.rate(1):.0%}"
        if self.reached_at is not None:
            return f"The scaling law holds: at patience {self.reached_at}, phase 1 reaches {ideal}."
        best, most = max(run.rate(1) for run in self.runs), self.runs[-1].patience
        outages = sum(run.failures[RunFailure.OUTAGE] for run in self.runs)
        short = f"phase 1 gets to {best:.0%}, not {ideal}."
        caveat = f" Outages, which count as failed: {outages:,}." * bool(outages)
        return f"The scaling law does not hold up to patience {most}: {short}{caveat}"


def sweeps(runs: Sequence[Run]) -> list[Sweep]:
    """Of runs on the same terms, the first is taken."""
    levels: dict[tuple[Hashable, str], dict[int, Run]] = defaultdict(dict)
    singles: dict[Hashable, Run] = {}
    for run in runs:
        if len(run.results) < len(run.tasks):
            continue
        setting = (run.digest, frozenset(run.tasks), run.player)
        if run.mode is Mode.SINGLE:
            singles.setdefault(setting, run)
        elif run.patience is not None:
            levels[setting, _title(run)].setdefault(run.patience, run)
    return [
        Sweep([found[level] for level in sorted(found)], singles.get(key[0]))
        for key, found in levels.items()
    ]


def _title(run: Run) -> str:
    """The run's title without its patience. It names all of its other terms."""
    terms = (term for term in run.terms if term != f"patience {run.patience}")
    return " · ".join([run.player, run.mode.label, *terms])
