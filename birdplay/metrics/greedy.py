"""Pair rows greedily: the most similar first, then the earliest gold, then the earliest predicted.

An optimal assignment would give other scores than SQLMorph's. Trying every pair for each choice
is cubic, so each gold row waits in a heap with its best partner, and looks again only when that
one has been taken.
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Adding a whole vector is quicker than scattering into it, once this share of rows hold a token.
_DENSE_SHARE = 1 / 64

Tokens = Collection[Hashable]


class Match(NamedTuple):
    gold: int
    predicted: int
    shared: int


def greedy_pairs(
    gold: Sequence[Tokens], predicted: Sequence[Tokens], *, jaccard: bool = False
) -> Iterator[Match]:
    """Similarity is the number of tokens that two rows share, or else their Jaccard index."""
    if not gold or not predicted:
        return
    index = _Index(predicted, {token for row in gold for token in row})
    sizes = np.array([len(row) for row in predicted], dtype=np.float32)
    free = np.ones(len(predicted), dtype=np.int16)
    heap: list[tuple[float, int, int, int]] = []

    def queue(number: int) -> None:
        shared = index.shared_with(gold[number]) * free
        similarity = shared / (sizes + (len(gold[number]) or 1) - shared) if jaccard else shared
        if shared[best := int(similarity.argmax())]:
            heapq.heappush(heap, (-float(similarity[best]), number, best, int(shared[best])))

    for number in range(len(gold)):
        queue(number)
    while heap:
        _, number, partner, shared = heapq.heappop(heap)
        if free[partner]:
            free[partner] = 0
            yield Match(number, partner, shared)
        else:
            queue(number)


class _Index:
    """Which rows hold each of the `wanted` tokens."""

    def __init__(self, rows: Sequence[Tokens], wanted: set[Hashable]) -> None:
        self._length = len(rows)
        holders: dict[Hashable, list[int]] = defaultdict(list)
        for number, row in enumerate(rows):
            for token in wanted.intersection(row):
                holders[token].append(number)
        self._dense: dict[Hashable, NDArray[Any]] = {}
        self._sparse: dict[Hashable, NDArray[Any]] = {}
        for token, numbers in holders.items():
            if len(numbers) > _DENSE_SHARE * len(rows):
                self._dense[token] = np.bincount(numbers, minlength=len(rows)).astype(np.int16)
            else:
                self._sparse[token] = np.array(numbers)

    def shared_with(self, row: Tokens) -> NDArray[np.int16]:
        counts = np.zeros(self._length, dtype=np.int16)
        for token in row:
            if token in self._dense:
                counts += self._dense[token]
            elif token in self._sparse:
                counts[self._sparse[token]] += 1
        return counts
