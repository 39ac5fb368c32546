"""Two runs on the tasks that both have played."""

from dataclasses import dataclass
from typing import Any

from birdplay.errors import InputError
from birdplay.metrics.inference import PairedTest, paired_test
from birdplay.runs.failures import Lapse
from birdplay.runs.run import Attempt, Run

_SIGNIFICANT = 0.05
_UNPLAYED = {Lapse.OUTAGE, Lapse.NOT_PLAYED}


@dataclass(frozen=True)
class Comparison:
    run: Run
    other: Run
    pairs: list[tuple[Attempt, Attempt]]
    test: PairedTest
    left_out: int

    @classmethod
    def of(cls, run: Run, other: Run) -> "Comparison":
        """A task that a run has more than once is taken as it came first."""
        theirs = {each.key.casefold(): each for each in reversed(other.results)}
        shared = [(a, theirs.pop(key)) for a in run.results if (key := a.key.casefold()) in theirs]
        pairs = [(a, b) for a, b in shared if not {a.failure, b.failure} & _UNPLAYED]
        if not pairs:
            raise InputError(
                f"The two runs have no task in common{' that both played' * bool(shared)}."
            )
        test = paired_test([(a.reward, b.reward) for a, b in pairs])
        return cls(run, other, pairs, test, len(shared) - len(pairs))

    @property
    def flipped(self) -> list[tuple[Attempt, Attempt]]:
        """The greatest gain first."""
        changed = [(a, b) for a, b in self.pairs if a.reward != b.reward]
        return sorted(changed, key=lambda pair: pair[1].reward - pair[0].reward)

    @property
    def rewards(self) -> tuple[float, float]:
        ours, theirs = (sum(a.reward for a in side) for side in zip(*self.pairs, strict=True))
        return ours / len(self.pairs), theirs / len(self.pairs)

    @property
    def sentence(self) -> str:
        test, count = self.test, len(self.pairs)
        chance = "is unlikely to be" if test.p_value < _SIGNIFICANT else "could be"
        p_value = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
        shared = f"On {count:,} shared task{'s' * (count != 1)}"
        if not self.flipped:
            return f"{shared}, both runs earn the same on each."
        return (
            f"{shared}, the first run earns more on {test.better:,} and less on {test.worse:,}: "
            f"{test.difference * 100:+.1f} points, which {chance} chance (sign test, {p_value})."
        )

    @property
    def warnings(self) -> list[str]:
        digests = {self.run.digest, self.other.digest} - {""}
        found = {
            f"Left out, for an outage or as not playable: {self.left_out:,}.": self.left_out,
            "The runs are on different datasets, so an id may not mean one task.": len(digests) > 1,
            "The runs’ modes pay rewards differently.": self.run.mode is not self.other.mode,
        }
        return [warning for warning, holds in found.items() if holds]

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "run": self.other.id,
            "shared": len(self.pairs),
            **vars(self.test),
            "flipped": [
                {"task": a.task, "database": a.database, "reward": a.reward, "against": b.reward}
                for a, b in self.flipped
            ],
        }
