"""Two runs on the tasks that both have played."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from birdplay.db import lexer
from birdplay.errors import InputError
from birdplay.metrics.inference import PairedTest, paired_test
from birdplay.runs.attempt import Attempt, by_task
from birdplay.runs.failures import RunFailure
from birdplay.runs.gist import fail_alike
from birdplay.runs.reliability import TaskTrials
from birdplay.runs.run import Run
from birdplay.session.actions import Mode
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import some

ALIKE = (
    "Each run gives the same wrong result, or needs the same repair. That suggests a wrong gold, "
    "or a question that does not say what the gold does."
)
_SIGNIFICANT = 0.05
_UNPLAYED = {RunFailure.NOT_DECIDABLE, RunFailure.NOT_PLAYED}


@dataclass(frozen=True)
class Comparison:
    run: Run
    other: Run
    pairs: list[tuple[TaskTrials, TaskTrials]]
    test: PairedTest
    left_out: int
    other_gold: list[Attempt]
    """Left out, since the two runs judged them by different golds."""

    @classmethod
    def of(cls, run: Run, other: Run, task_of: Callable[[Attempt], Task | None]) -> "Comparison":
        """A task counts once, by the mean of the trials that each run has played of it."""
        if run.phase != other.phase:
            raise InputError("One run is of the follow-ups alone, and the other is not.")
        ours, theirs = _played(run), _played(other)
        shared = [(own, theirs[key]) for key, own in ours.items() if key in theirs]
        played = [(TaskTrials.of(a), TaskTrials.of(b)) for a, b in shared if a and b]
        phases = (run.phase,) if Mode.SINGLE in (run.mode, other.mode) else (1, 2)
        comparable = (run.digest and run.digest == other.digest) or _are_kin(run, other)
        pairs, other_gold = [], []
        for a, b in played:
            if comparable or _same_gold(task_of(a.first), task_of(b.first), phases):
                pairs.append((a, b))
            else:
                other_gold.append(a.first)
        if not pairs:
            which = " with the same gold" if played else " that both played" * bool(shared)
            raise InputError(f"The two runs have no task in common{which}.")
        return cls(run, other, pairs, _test(pairs), len(shared) - len(played), other_gold)

    @property
    def flipped(self) -> list[tuple[TaskTrials, TaskTrials]]:
        """The greatest gain first."""
        changed = [(a, b) for a, b in self.pairs if a.reward() != b.reward()]
        return sorted(changed, key=lambda pair: pair[1].reward() - pair[0].reward())

    @property
    def same_answers(self) -> bool:
        """Then it is no sign of a wrong gold that both fail alike."""
        return _are_kin(self.run, self.other)

    def failed_alike(self, more: Sequence["Comparison"] = ()) -> list[list[Attempt]]:
        """Every run's attempts at each task that all fail in one way, as far as is explained.

        `more` compares this run with yet others.
        """
        if self.same_answers and not more:
            return []
        others = [{a.first.key: b.attempts for a, b in each.pairs} for each in (self, *more)]
        shared = (a for a, _ in self.pairs if all(a.first.key in each for each in others))
        groups = (sum((each[a.first.key] for each in others), a.attempts) for a in shared)
        return [g for g in groups if all(a.failed for a in g) and fail_alike([a.gist for a in g])]

    @property
    def flipped_rows(self) -> list[tuple[str, str, str]]:
        """Each task, with this run's reward and the other's."""
        return [(a.first.key, f"{a.reward():.3g}", f"{b.reward():.3g}") for a, b in self.flipped]

    @property
    def rewards(self) -> tuple[float, float]:
        ours, theirs = (sum(a.reward() for a in side) for side in zip(*self.pairs, strict=True))
        return ours / len(self.pairs), theirs / len(self.pairs)

    @property
    def sentence(self) -> str:
        test, count = self.test, len(self.pairs)
        chance = "is unlikely to be" if test.p_value < _SIGNIFICANT else "could be"
        p_value = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
        shared = f"On {count:,} shared task{'s' * (count != 1)}"
        if any(len(each.attempts) > 1 for pair in self.pairs for each in pair):
            shared += ", each by the mean of its trials"
        if not self.flipped:
            return f"{shared}, both runs earn the same on each."
        uneven = any(len(a.attempts) != len(b.attempts) for a, b in self.pairs)
        method = "sign test" + " on as many trials from each run" * uneven
        return (
            f"{shared}, the first run earns more on {test.better:,} and less on {test.worse:,}: "
            f"{test.difference * 100:+.1f} points, which {chance} chance ({method}, {p_value})."
        )

    @property
    def warnings(self) -> list[str]:
        digests = {self.run.dataset_digest, self.other.dataset_digest} - {""}
        differing = some(each.task for each in self.other_gold)
        found = {
            f"Left out, for an outage or as not gradable: {self.left_out:,}.": self.left_out,
            f"Left out, since their golds differ between the runs: {differing}.": self.other_gold,
            "One run is a regrade of the other, so their answers are the same.": (
                _are_kin(self.run, self.other)
            ),
            "The runs are on different datasets.": len(digests) > 1,
            "One run is scored strictly and the other is not, which alone can flip a task.": (
                bool(self.run.scored_strictly) != bool(self.other.scored_strictly)
            ),
            "The runs are not comparable: one has a solver, which reads the database for free.": (
                self.run.comparable != self.other.comparable
            ),
            "The runs’ modes pay rewards differently.": self.run.mode is not self.other.mode,
        }
        return [warning for warning, holds in found.items() if holds]

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "run": self.other.id,
            "shared": len(self.pairs),
            **vars(self.test),
            "other_gold": [{"task": a.task, "database": a.database} for a in self.other_gold],
            "failed_alike": [
                {"task": a.task, "database": a.database} for a, *_ in self.failed_alike()
            ],
            "flipped": [
                {"task": a.task, "database": a.first.database}
                | {"reward": a.reward(), "against": b.reward()}
                for a, b in self.flipped
            ],
        }


def _played(run: Run) -> dict[str, list[Attempt]]:
    return {
        key.casefold(): [each for each in own if each.finished and each.failure not in _UNPLAYED]
        for key, own in by_task(run.results).items()
    }


def _test(pairs: Sequence[tuple[TaskTrials, TaskTrials]]) -> PairedTest:
    """Its p-value takes as many trials from each side, since only then is either as likely to lead.

    One trial of an agent that mostly passes will mostly beat the mean of five of its own.
    """
    even = [(a.reward(len(b.attempts)), b.reward(len(a.attempts))) for a, b in pairs]
    whole = paired_test([(a.reward(), b.reward()) for a, b in pairs])
    return replace(whole, p_value=paired_test(even).p_value)


def _are_kin(run: Run, other: Run) -> bool:
    """The other golds of a regrade are the very thing to compare with its parent."""
    return run.parent == other.id or other.parent == run.id


def _same_gold(one: Task | None, other: Task | None, phases: tuple[int, ...]) -> bool:
    """A file that was imported without its dataset has no gold to differ."""
    return not (one and other) or all(_gold(one, n) == _gold(other, n) for n in phases)


def _gold(task: Task, number: int) -> object:
    """Without regard to comments, spacing, or the letter case of what is not quoted."""
    if number > task.phase_count:
        return None
    phase = task.phase(number)
    tokens = (t for text in phase.gold for each in lexer.split(text) for t in each.tokens)
    return [t if t[-1] in "'\"" else t.lower() for t in tokens], phase.tests
