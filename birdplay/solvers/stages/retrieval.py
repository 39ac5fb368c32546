"""Find the values in a database that a question's keywords may mean."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np

from birdplay.metrics.scores import Embedder
from birdplay.solvers.stages.records import Match, Retrieval
from birdplay.solvers.stages.schema import Examples
from birdplay.solvers.stages.value_index import EXAMPLES, Value, ValueIndex
from birdplay.tasks.task_file import some

EDIT_FILTER_ALONE = "No model for embeddings is in use, so values are matched by spelling alone."
_LEAST_RATIO = 0.3
_LEAST_COSINE = 0.6
_CLOSEST = 10
_SHARE_OF_BEST = 0.9
_QUOTES = "'\"“”‘’ "


def retrieve(keywords: Sequence[str], index: ValueIndex, embedder: Embedder | None) -> Retrieval:
    """Alpha-SQL's way, which keeps each column's three best."""
    hits = _hits((each for keyword in keywords for each in _variants(keyword)), index.like)
    if embedder and hits:
        hits = _by_meaning(hits, embedder)
    matches = [hit for own in _by_column(hits) for hit in own[:EXAMPLES]]
    return _noted(keywords, matches, index, embedder)


def closest_values(
    keywords: Sequence[str],
    index: ValueIndex,
    columns: Container[tuple[str, str]],
    embedder: Embedder | None,
) -> Retrieval:
    """CHESS's way, which keeps those that come near to their column's best."""
    parts = (each for keyword in keywords for each in _halves(keyword))
    hits = _hits(parts, lambda part: index.like(part, columns)[:_CLOSEST])
    ratios = {(hit.keyword, hit.value): hit.score for hit in hits}
    if embedder and hits:
        hits = _by_meaning(hits, embedder)
    hits = _near_the_best(hits, lambda hit: ratios[hit.keyword, hit.value])
    hits = _near_the_best(hits, lambda hit: hit.score)
    return _noted(keywords, [hit for own in _by_column(hits) for hit in own], index, embedder)


def examples(retrieval: Retrieval, index: ValueIndex) -> Examples:
    """A column's matches take the place of its usual examples."""
    return {**index.examples, **retrieval.by_column}


def _hits(keywords: Iterable[str], like: Callable[[str], Sequence[Value]]) -> list[Match]:
    return [
        Match(table=table, column=column, value=value, keyword=keyword, score=ratio)
        for keyword in dict.fromkeys(filter(None, keywords))
        for table, column, value in like(keyword)
        if (ratio := SequenceMatcher(None, keyword.casefold(), value.casefold()).ratio())
        >= _LEAST_RATIO
    ]


def _by_column(hits: Sequence[Match]) -> list[list[Match]]:
    """Each value once, and the best first."""
    best: dict[tuple[str, str], dict[str, Match]] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        best.setdefault((hit.table, hit.column), {}).setdefault(hit.value, hit)
    return [list(own.values()) for own in best.values()]


def _near_the_best(hits: Sequence[Match], score: Callable[[Match], float]) -> list[Match]:
    best = {(hit.table, hit.column): score(hit) for hit in sorted(hits, key=score)}
    return [hit for hit in hits if score(hit) >= _SHARE_OF_BEST * best[hit.table, hit.column]]


def _noted(
    keywords: Sequence[str], matches: Sequence[Match], index: ValueIndex, embedder: Embedder | None
) -> Retrieval:
    notes = {
        EDIT_FILTER_ALONE: embedder is None,
        "The model listed no keywords.": not keywords,
        f"Not every value is indexed in {some(index.partial)}.": bool(index.partial),
    }
    return Retrieval(
        keywords=tuple(keywords),
        matches=tuple(matches),
        notes=tuple(note for note, holds in notes.items() if holds),
    )


def _halves(keyword: str) -> Iterator[str]:
    """The whole, both halves at every space, and whatever follows an equals sign."""
    words = keyword.split()
    cuts = (half for n in range(1, len(words)) for half in (words[:n], words[n:]))
    for part in (keyword, *map(" ".join, cuts), keyword.partition("=")[2]):
        yield part.strip(_QUOTES)


def _variants(keyword: str) -> Iterator[str]:
    yield keyword
    yield (bare := keyword.strip(_QUOTES)).replace("/", "-")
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
