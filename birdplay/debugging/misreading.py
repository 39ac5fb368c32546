"""Find the readings of a task's terms that would give what a wrong submission gave."""

import time
from collections.abc import Callable, Iterator
from itertools import combinations, islice, product
from typing import NamedTuple

from birdplay.settings import MAX_TRIED_READINGS
from birdplay.tasks.readings import options, sql_of
from birdplay.tasks.task import Ambiguity, Reading, Task

_MOST_SECONDS = 10


class Misreading(NamedTuple):
    ambiguity: Ambiguity
    reading: Reading

    @property
    def sentence(self) -> str:
        meaning = self.reading.meaning.strip().rstrip(".")
        return f"It took “{self.ambiguity.term}” to mean “{meaning}”."


def misreadings(task: Task, gives_the_same: Callable[[str], bool]) -> tuple[Misreading, ...]:
    """The fewest that explain it. None are needed if the gold itself gives the same."""
    deadline = time.monotonic() + _MOST_SECONDS
    for choices in islice(_choices(task), MAX_TRIED_READINGS):
        if gives_the_same(sql_of(task, choices)):
            return choices
        if time.monotonic() > deadline:
            break
    return ()


def _choices(task: Task) -> Iterator[tuple[Misreading, ...]]:
    others = [[Misreading(a, r) for r in options(a, task)[1:]] for a in task.ambiguities]
    others = list(filter(None, others))
    for count in range(len(others) + 1 if others else 0):
        for terms in combinations(others, count):
            yield from product(*terms)
