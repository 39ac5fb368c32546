"""BIRD-SQL's metrics of one question: EX, Soft-F1, and its part of VES and R-VES."""

import math
import statistics
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from birdplay.db.values import Row
from birdplay.metrics.metric import Metric, Pair
from birdplay.metrics.scores import Scores, Speed

_RATIO_STEPS = (0.25, 0.5, 1, 2)
_REWARDS = (0.25, 0.5, 0.75, 1, 1.25)
_SHORTEST_SECONDS = 1e-9


class Ex(Metric):
    name = "ex"
    label = "EX"

    def score(self, pair: Pair) -> int:
        return int(pair.ex)


class SoftF1(Metric):
    name = "soft_f1"
    label = "Soft-F1"

    def score(self, pair: Pair) -> float:
        return soft_f1(pair.gold.rows, pair.predicted.rows) if pair.predicted else 0.0


class Ves(Metric):
    """It cannot be scored from results. It comes from an attempt's speed, timed on request."""

    name = "ves"
    label = "VES"

    def score(self, pair: Pair) -> None:
        return None

    def ratio(self, speed: Speed) -> float:
        return speed.executing

    def reward(self, ratio: float) -> float:
        return ratio

    def stored(self, scores: Scores, speed: Speed | None) -> float | None:
        return math.sqrt(self.reward(self.ratio(speed))) if speed else None

    def shown(self, score: float | None, *, of_run: bool) -> str:
        return "" if score is None else f"{score * 100:.1f}"

    def columns(
        self, scores: Scores | None, speed: Speed | None, unscored: int | None
    ) -> dict[str, Any]:
        return {f"{self.name}_ratio": speed and self.ratio(speed)}


class RVes(Ves):
    name = "r_ves"
    label = "R-VES"

    def ratio(self, speed: Speed) -> float:
        return speed.fetching

    def reward(self, ratio: float) -> float:
        return _REWARDS[bisect_right(_RATIO_STEPS, ratio)] if ratio > 0 else 0.0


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
    """The mean of gold's time over the prediction's, without outliers beyond 3 deviations."""
    ratios = [max(gold, _SHORTEST_SECONDS) / max(own, _SHORTEST_SECONDS) for gold, own in seconds]
    mean, spread = statistics.fmean(ratios), statistics.pstdev(ratios)
    # With no variance nothing lies strictly inside, and the reference then scores 0 by accident.
    return statistics.fmean([each for each in ratios if abs(each - mean) < 3 * spread] or ratios)
