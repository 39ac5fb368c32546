"""The metrics, in the order in which they are shown."""

from birdplay.metrics.bird import Ex, RVes, SoftF1, Ves
from birdplay.metrics.metric import Metric, Pair
from birdplay.metrics.scores import Scores
from birdplay.metrics.sqlmorph import Techniques

METRICS: dict[str, Metric] = {
    metric.name: metric for metric in (Ex(), SoftF1(), Ves(), RVes(), Techniques())
}


def measure(pair: Pair) -> Scores:
    found = {name: metric.score(pair) for name, metric in METRICS.items()}
    return Scores(**{name: score for name, score in found.items() if score is not None})
