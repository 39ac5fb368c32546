"""SQLMorph's two uses of embeddings: to pair columns, and to pair whole rows."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from birdplay.metrics.scores import Embedder, NotScoredError
from birdplay.metrics.table import Table
from birdplay.settings import MAX_EMBEDDED_CHARACTERS, MAX_EMBEDDED_ROWS

_LEAST_COSINE = 0.7
_COMMON_VALUES = 10


def paired_columns(gold: Table, predicted: Table, embedder: Embedder) -> list[tuple[int, int]]:
    """The positions of each pair in the gold and in the prediction, by the predicted name."""
    cosines = _cosines(_descriptions(gold), _descriptions(predicted), embedder)
    pairs = [pair for pair in _assigned(cosines) if cosines[pair] > _LEAST_COSINE]
    return sorted(pairs, key=lambda pair: predicted.columns[pair[1]])


def row_similarity(gold: Table, predicted: Table, embedder: Embedder) -> float:
    """That of all assigned rows together, times the share of gold columns that are present."""
    if max(len(gold.rows), len(predicted.rows)) > MAX_EMBEDDED_ROWS:
        raise NotScoredError(f"Too many rows to embed: the limit is {MAX_EMBEDDED_ROWS:,} a side.")
    wanted, given = set(gold.columns), set(predicted.columns)
    coverage = 1.0 if len(wanted) <= 1 else len(wanted & given) / len(wanted)
    if not coverage:
        return 0.0
    names = sorted(wanted | given)
    cosines = _cosines(_rendered(gold, names), _rendered(predicted, names), embedder)
    return max(0.0, sum(float(cosines[pair]) for pair in _assigned(cosines))) * coverage


def _descriptions(table: Table) -> list[str]:
    described = []
    for position, name in enumerate(table.columns):
        values = Counter(row[position] for row in table.rows if row[position] is not None)
        kinds = sorted({type(value).__name__ for value in values})
        common = ", ".join(str(value) for value, _ in values.most_common(_COMMON_VALUES))
        described.append(f"{name} ({' or '.join(kinds) or 'empty'}): {common}")
    return described


def _rendered(table: Table, names: Sequence[str]) -> list[str]:
    positions = {name: position for position, name in enumerate(table.columns)}
    return [
        " | ".join(str(row[positions[name]]) if name in positions else "N/A" for name in names)
        for row in table.rows
    ]


def _cosines(gold: Sequence[str], predicted: Sequence[str], embedder: Embedder) -> NDArray[Any]:
    if not gold or not predicted:
        return np.zeros((len(gold), len(predicted)))
    numbers = {text: number for number, text in enumerate(dict.fromkeys([*gold, *predicted]))}
    # Servers refuse an empty text, and a long one.
    vectors = embedder.embed([text[:MAX_EMBEDDED_CHARACTERS].strip() or '""' for text in numbers])
    vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    left, right = (np.array([numbers[text] for text in side]) for side in (gold, predicted))
    cosines: NDArray[Any] = np.minimum(vectors[left] @ vectors[right].T, 1)
    cosines[left[:, None] == right] = 1
    return cosines


def _assigned(cosines: NDArray[Any]) -> list[tuple[int, int]]:
    from scipy.optimize import linear_sum_assignment  # It is slow to import.

    rows, columns = linear_sum_assignment(cosines, maximize=True)
    return list(zip(rows.tolist(), columns.tolist(), strict=True))
