"""Find the columns of a wide result that, read together, give a narrower one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from birdplay.db.values import Row

_MOST_TRIES = 2_000


def projections(wide: Sequence[Row], narrow: Sequence[Row]) -> Iterator[tuple[int, ...]]:
    """Each choice of `wide`'s columns that gives `narrow`'s rows, in any order. Rows stay whole."""
    if not narrow or len(wide) != len(narrow):
        return
    offered = list(zip(*wide, strict=True))
    tallies = list(map(Counter, offered))
    candidates = [
        [position for position, tally in enumerate(tallies) if tally == wanted]
        for wanted in map(Counter, zip(*narrow, strict=True))
    ]
    if not all(candidates):
        return

    def tries() -> Iterator[tuple[int, ...] | None]:
        stack: list[tuple[int, ...]] = [()]
        while stack:
            chosen = stack.pop()
            fits = Counter(projected(wide, chosen)) == Counter(row[: len(chosen)] for row in narrow)
            whole = len(chosen) == len(candidates)
            yield chosen if fits and whole else None
            if fits and not whole:
                # Of columns that are alike from top to bottom, one is as good as another.
                unused = {
                    offered[p]: p for p in reversed(candidates[len(chosen)]) if p not in chosen
                }
                stack += [(*chosen, position) for position in unused.values()]

    yield from filter(None, islice(tries(), _MOST_TRIES))


def projected(rows: Sequence[Row], positions: Sequence[int]) -> list[Row]:
    return [tuple(row[position] for position in positions) for row in rows]
