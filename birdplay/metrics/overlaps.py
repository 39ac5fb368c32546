"""How far a predicted result overlaps the gold's, by each of SQLMorph's seven techniques."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from birdplay.db.values import Row
from birdplay.metrics import bird, cells, semantic
from birdplay.metrics.metric import Pair
from birdplay.metrics.scores import Embedder, NotScoredError, Overlap, Technique
from birdplay.metrics.table import Table

_Count = Callable[[Sequence[Row], Sequence[Row]], int]


def overlaps(pair: Pair) -> dict[Technique, Overlap]:
    predicted, embedder, ex = pair.predicted, pair.embedder, int(pair.ex)
    scorer = predicted and _Scorer(pair.gold, predicted, embedder, pair.ignore_extra_columns)

    def score(technique: Technique) -> Overlap:
        if technique.needs_embeddings and isinstance(embedder, str):
            return Overlap(note=embedder)
        if ex or not scorer or technique is Technique.EXECUTION:
            return _overlap(ex, ex)
        if pair.same_rows:
            return _overlap(1, 1)
        try:
            return scorer.score(technique)
        except NotScoredError as error:
            return Overlap(note=str(error))

    return {technique: score(technique) for technique in Technique}


@dataclass(frozen=True)
class _Scorer:
    gold: Table
    predicted: Table
    embedder: Embedder | str
    ignore_extra_columns: bool

    def score(self, technique: Technique) -> Overlap:
        if technique is Technique.VALUE_SETS:
            wanted, given = cells.value_sets(self.gold.rows), cells.value_sets(self.predicted.rows)
            shared = cells.in_value_sets(wanted, given)
            return _of_counts(shared, sum(map(len, given)), sum(map(len, wanted)))
        if technique is Technique.UNIFIED:
            return self._unified()
        pairs = self._by_meaning if technique.needs_embeddings else self._by_name()
        whole = technique in (Technique.EXACT_EXACT, Technique.SEMANTIC_EXACT)
        return self._on_columns(pairs, cells.in_whole_rows if whole else cells.in_partial_rows)

    def _by_name(self) -> list[tuple[int, int]]:
        wanted, given = (
            {name: position for position, name in enumerate(table.columns)}
            for table in (self.gold, self.predicted)
        )
        return [(wanted[name], given[name]) for name in sorted(wanted.keys() & given.keys())]

    @cached_property
    def _by_meaning(self) -> list[tuple[int, int]]:
        assert not isinstance(self.embedder, str)
        return semantic.paired_columns(self.gold, self.predicted, self.embedder)

    def _on_columns(self, pairs: Sequence[tuple[int, int]], count: _Count) -> Overlap:
        if not pairs:
            return _overlap(0, 0)
        wanted = [tuple(row[position] for position, _ in pairs) for row in self.gold.rows]
        given = [tuple(row[position] for _, position in pairs) for row in self.predicted.rows]
        matched, cells_wanted = count(wanted, given), len(wanted) * len(self.gold.columns)
        lenient = _of_counts(matched, len(given) * len(pairs), cells_wanted)
        if self.ignore_extra_columns:
            return lenient
        penalised = _of_counts(matched, len(given) * len(self.predicted.columns), cells_wanted)
        return penalised.model_copy(update={"exp_without_penalty": lenient.exp})

    def _unified(self) -> Overlap:
        assert not isinstance(self.embedder, str)
        if not self.gold.rows or not self.predicted.rows:
            return _overlap(0, 0)
        similarity = semantic.row_similarity(self.gold, self.predicted, self.embedder)
        return _of_counts(similarity, len(self.predicted.rows), len(self.gold.rows))


def _of_counts(matched: float, predicted: int, gold: int) -> Overlap:
    return _overlap(matched / predicted if predicted else 1, matched / gold if gold else 1)


def _overlap(precision: float, recall: float) -> Overlap:
    f1 = bird.harmonic_mean(precision, recall)
    return Overlap(exp=precision, exr=recall, f1=f1, exp_without_penalty=precision)
