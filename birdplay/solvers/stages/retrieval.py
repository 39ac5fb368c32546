"""Find the values in a database that a question's keywords may mean."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np

from birdplay.metrics.scores import Embedder
from birdplay.solvers.stages.records import Match, Retrieval
from birdplay.solvers.stages.schema import Examples
from birdplay.solvers.stages.value_index import EXAMPLES, ValueIndex
from birdplay.tasks.task_file import some

EDIT_FILTER_ALONE = "No model for embeddings is in use, so values are matched by spelling alone."
_LEAST_RATIO = 0.3
_LEAST_COSINE = 0.6


def retrieve(keywords: Sequence[str], index: ValueIndex, embedder: Embedder | None) -> Retrieval:
    variants = dict.fromkeys(each for keyword in keywords for each in _variants(keyword) if each)
    hits = [
        Match(table=table, column=column, value=value, keyword=keyword, score=ratio)
        for keyword in variants
        for table, column, value in index.like(keyword)
        if (ratio := SequenceMatcher(None, keyword.casefold(), value.casefold()).ratio())
        >= _LEAST_RATIO
    ]
    if embedder and hits:
        hits = _by_meaning(hits, embedder)
    best: dict[tuple[str, str], dict[str, Match]] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        if len(own := best.setdefault((hit.table, hit.column), {})) < EXAMPLES:
            own.setdefault(hit.value, hit)
    notes = {
        EDIT_FILTER_ALONE: embedder is None,
        "The model listed no keywords.": not keywords,
        f"Not every value is indexed in {some(index.partial)}.": bool(index.partial),
    }
    return Retrieval(
        keywords=tuple(keywords),
        matches=tuple(hit for own in best.values() for hit in own.values()),
        notes=tuple(note for note, holds in notes.items() if holds),
    )


def examples(retrieval: Retrieval, index: ValueIndex) -> Examples:
    """A column's matches take the place of its usual examples."""
    found: dict[tuple[str, str], list[str]] = {}
    for match in retrieval.matches:
        found.setdefault((match.table, match.column), []).append(match.value)
    return {**index.examples, **found}


def _variants(keyword: str) -> Iterator[str]:
    yield keyword
    yield (bare := keyword.strip("'\"“”‘’ ")).replace("/", "-")
    yield from (piece.strip("'\"") for piece in re.split(r"[\s=()_]+", bare))


def _by_meaning(hits: list[Match], embedder: Embedder) -> list[Match]:
    vectors = embedder.embed([text for hit in hits for text in (hit.keyword, hit.value)])
    vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    cosines = (vectors[::2] * vectors[1::2]).sum(axis=1)
    return [
        hit.model_copy(update={"score": float(cosine)})
        for hit, cosine in zip(hits, cosines, strict=True)
        if cosine >= _LEAST_COSINE
    ]
