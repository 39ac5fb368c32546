"""Partial matching and the Debug page's alignment at 10,000 rows a side, against 1,000."""

import random
import time
from collections.abc import Callable

from birdplay.db.result import Column, Result
from birdplay.debugging.alignment import align
from birdplay.metrics.metric import Pair
from birdplay.metrics.registry import measure
from birdplay.metrics.table import Table

_INTEGER = 23


def results(rows: int, *, keyed: bool) -> tuple[Result, Result]:
    """Six columns, and no row that is on both sides. With no key, every row is near every other."""
    dice = random.Random(rows)

    def result(side: int) -> Result:
        cells = (
            (n if keyed else dice.randrange(10), side, *(dice.randrange(10) for _ in range(4)))
            for n in dice.sample(range(rows), rows)
        )
        columns = tuple(Column(name, _INTEGER) for name in "abcdef")
        return Result(columns, tuple(tuple(map(str, row)) for row in cells))

    return result(-1), result(-2)


def _score(gold: Result, answer: Result) -> None:
    measure(Pair(Table.of(gold) or Table((), ()), Table.of(answer)))


def _align(gold: Result, answer: Result) -> None:
    align(answer, gold, 2, ordered=True)


def seconds(work: Callable[[Result, Result], None], rows: int, keyed: bool) -> float:
    pair, times = results(rows, keyed=keyed), []
    for _ in range(3):
        started = time.perf_counter()
        work(*pair)
        times.append(time.perf_counter() - started)
    return sorted(times)[1]


def main() -> None:
    for name, work in (("Every metric that needs no model", _score), ("The alignment", _align)):
        for keyed in (True, False):
            few, many = (seconds(work, rows, keyed) for rows in (1_000, 10_000))
            kind = "with a key" if keyed else "with no key"
            print(f"{name}, {kind}: {few:.2f} s and {many:.2f} s: {many / few:.0f} times as long")


if __name__ == "__main__":
    main()
