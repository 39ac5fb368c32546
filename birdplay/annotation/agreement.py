"""How far annotators agree: span F1 by overlap, and Krippendorff's alpha."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from birdplay.annotation.draft import Draft
from birdplay.annotation.settling import Review, paired
from birdplay.tasks.spans import overlap

TITLES = {
    "term_f1": "Span F1, words",
    "sql_f1": "Span F1, SQL",
    "type_alpha": "Alpha, type",
    "critical_alpha": "Alpha, critical",
}


class Figure(NamedTuple):
    value: float | None
    """None where it is not defined."""
    n: int
    """The spans or the ambiguities that it rests on."""

    def __str__(self) -> str:
        return f"{'undefined' if self.value is None else f'{self.value:.2f}'} (n = {self.n:,})"


@dataclass(frozen=True)
class Agreement:
    tasks: int
    term_f1: Figure
    sql_f1: Figure
    type_alpha: Figure
    critical_alpha: Figure

    @classmethod
    def of(cls, tasks: Iterable[Mapping[str, Draft]]) -> "Agreement":
        """Each task's drafts by annotator. One with fewer than two has no say."""
        shared = [drafts for drafts in tasks if len(drafts) > 1]
        pairs = [pair for drafts in shared for pair in combinations(drafts.values(), 2)]
        units = [row.labels for each in shared for row in Review(each, {}).rows if not row.field]
        return cls(
            len(shared),
            _span_f1([(a, b) for a, b in pairs if a.request == b.request], "span"),
            _span_f1([(a, b) for a, b in pairs if a.gold == b.gold], "sql_span"),
            alpha([{name: label.kind for name, label in unit.items()} for unit in units]),
            alpha([{name: label.critical for name, label in unit.items()} for unit in units]),
        )


def alpha(units: Sequence[Mapping[str, Hashable]]) -> Figure:
    """For nominal values, by coder. It is not defined where all the values are the same."""
    counted = [Counter(unit.values()) for unit in units if len(unit) > 1]
    pooled = sum(counted, Counter[Hashable]())
    if len(pooled) < 2:
        return Figure(None, len(counted))
    return Figure(1 - sum(map(_disagreement, counted)) / _disagreement(pooled), len(counted))


def _disagreement(values: Counter[Hashable]) -> float:
    """The ordered pairs of values that differ, weighted so that each value counts once."""
    total = values.total()
    return (total**2 - sum(count**2 for count in values.values())) / (total - 1)


def _span_f1(pairs: Iterable[tuple[Draft, Draft]], field: str) -> Figure:
    matched = total = 0
    for pair in pairs:
        first, second = ([e for e in draft.labels if getattr(e, field)] for draft in pair)
        found = paired(
            first, second, lambda a, b: overlap(getattr(a, field), getattr(b, field)) > 0
        )
        matched += 2 * len(found)
        total += len(first) + len(second)
    return Figure(matched / total if total else None, total)
