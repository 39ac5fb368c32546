"""BIRD-SQL's metrics of one question: EX, Soft-F1, and its part of VES and R-VES."""

import math
import statistics
from bisect import bisect_right
from collections.abc import Sequence

from birdplay.db.values import Row

_RATIO_STEPS = (0.25, 0.5, 1, 2)
_REWARDS = (0.25, 0.5, 0.75, 1, 1.25)
_SHORTEST_SECONDS = 1e-9


def ex(gold: Sequence[Row], predicted: Sequence[Row]) -> int:
    return int(set(gold) == set(predicted))


def soft_f1(gold: Sequence[Row], predicted: Sequence[Row]) -> float:
    """Rows pair by position, and a cell counts wherever in the other row it stands."""
    if not gold and not predicted:
        return 1.0
    gold, predicted = list(dict.fromkeys(gold)), list(dict.fromkeys(predicted))
    found = 0.0
    surplus = float(max(0, len(predicted) - len(gold)))
    missed = float(max(0, len(gold) - len(predicted)))
    for wanted, given in zip(gold, predicted, strict=False):
        width, hits = len(wanted) or 1, sum(cell in wanted for cell in given)
        found += hits / width
        surplus += (len(given) - hits) / width
        missed += sum(cell not in given for cell in wanted) / width
    return harmonic_mean(found / (found + surplus), found / (found + missed)) if found else 0.0


def harmonic_mean(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def time_ratio(seconds: Sequence[tuple[float, float]]) -> float:
    """The mean of gold's time over the prediction's, without what lies 3 deviations out."""
    ratios = [max(gold, _SHORTEST_SECONDS) / max(own, _SHORTEST_SECONDS) for gold, own in seconds]
    mean, spread = statistics.fmean(ratios), statistics.pstdev(ratios)
    # With no variance nothing lies strictly inside, and the reference then scores 0 by accident.
    return statistics.fmean([each for each in ratios if abs(each - mean) < 3 * spread] or ratios)


def ves(ratio: float) -> float:
    """`ratio` is 0 for a wrong prediction. A run's score is 100 times the mean of these."""
    return math.sqrt(ratio)


def r_ves(ratio: float) -> float:
    return math.sqrt(_REWARDS[bisect_right(_RATIO_STEPS, ratio)]) if ratio > 0 else 0.0
