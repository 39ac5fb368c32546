"""How far a mean score can be trusted, and whether two runs really differ."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

_Z = statistics.NormalDist().inv_cdf(0.975)


def interval(mean: float, count: int) -> tuple[float, float]:
    """Wilson's, at 95%. No score from 0 to 1 varies more than a share does, so for rewards it
    errs on the wide side. Unlike a bootstrap's, it does not shrink to a point at 0 or 1.
    """
    if not count:
        return 0.0, 1.0
    weight = _Z**2 / count
    centre = (mean + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * max(0.0, mean * (1 - mean)) + weight**2 / 4) / (1 + weight)
    return max(0.0, min(mean, centre - margin)), min(1.0, max(mean, centre + margin))


@dataclass(frozen=True)
class PairedTest:
    better: int
    worse: int
    difference: float
    """The mean of the first score minus the second."""
    p_value: float


def paired_test(pairs: Sequence[tuple[float, float]]) -> PairedTest:
    """The exact two-sided sign test, which for passes and failures is McNemar's."""
    from scipy.special import bdtr  # It is slow to import.

    better, worse = sum(a > b for a, b in pairs), sum(a < b for a, b in pairs)
    p_value = min(1.0, 2 * float(bdtr(min(better, worse), better + worse, 0.5)))
    return PairedTest(better, worse, statistics.fmean(a - b for a, b in pairs), p_value)
