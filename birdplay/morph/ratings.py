"""How well a rewritten question says what its gold does, as a person has rated it."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from birdplay.errors import InputError
from birdplay.morph.records import Candidate, Fate, Mutation


class Rating(StrEnum):
    ALIGNED = "aligned"
    PARTLY = "partly"
    LOST = "lost"

    @property
    def label(self) -> str:
        return {"aligned": "Fully aligned", "partly": "Partly aligned", "lost": "Intent lost"}[self]

    @classmethod
    def named(cls, name: str) -> "Rating":
        for each in cls:
            if name.strip().casefold() in (each.value, each.label.casefold()):
                return each
        raise InputError(f"The rating must be one of {', '.join(cls)}, not {name}.")


@dataclass(frozen=True)
class Ratings:
    given: Mapping[str, Rating] = field(default_factory=dict)
    """By the task's key."""
    questions: int = 0
    """How many could be rated."""

    @property
    def tally(self) -> dict[Rating, int]:
        counts = Counter(self.given.values())
        return {each: counts[each] for each in Rating}

    @property
    def sentence(self) -> str:
        rated = len(self.given)
        parts = (f"{n:,} {r.label.lower()} ({n / rated:.1%})" for r, n in self.tally.items() if n)
        return f"Rated {rated:,} of {self.questions:,}{': ' * bool(rated)}{', '.join(parts)}."

    def next_unrated(self, rewritten: Sequence[Candidate], after: Candidate) -> Candidate | None:
        """The kept ones first, and at random, so that the tally of a few stands for them all."""
        order = random.Random(1).sample(rewritten, len(rewritten))
        place = order.index(after)
        waiting = (e for e in order[place + 1 :] + order[:place] if e.key not in self.given)
        return min(waiting, key=lambda each: each.fate is not Fate.KEPT, default=None)

    def table(self) -> tuple[Sequence[str], Sequence[Sequence[str]]]:
        rated = len(self.given)
        rows = [(r.label, f"{n:,}", f"{n / (rated or 1):.1%}") for r, n in self.tally.items()]
        unrated = "Not rated", f"{self.questions - rated:,}", ""
        return ("Rating", "Questions", "Of those rated"), [*rows, unrated]

    @property
    def summary(self) -> dict[str, Any]:
        counts = {"questions": self.questions, "rated": len(self.given)}
        return {**counts, "tally": self.tally, "tasks": dict(self.given)}


def rewritten_task(mutation: Mutation, task: str) -> Candidate:
    """By its id, or by `database/id`."""
    wanted = task.strip().casefold()
    found = [e for e in mutation.rewritten if wanted in (e.key.casefold(), e.task.casefold())]
    if not found:
        raise InputError(f"The mutation {mutation.name} has no rewritten question {task}.")
    if found[1:]:
        raise InputError(f"Say which {task}: {' or '.join(each.key for each in found)}.")
    return found[0]
