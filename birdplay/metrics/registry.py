"""The metrics, in the order in which they are shown."""

from collections.abc import Collection

from birdplay.metrics.bird import Ex, RVes, SoftF1, Ves
from birdplay.metrics.metric import Metric, Pair
from birdplay.metrics.scores import Scores
from birdplay.metrics.spider.exact_match import ExactMatch
from birdplay.metrics.sqlmorph import Techniques

METRICS: dict[str, Metric] = {
    metric.name: metric for metric in (Ex(), ExactMatch(), SoftF1(), Ves(), RVes(), Techniques())
}


def metrics_for(scored: Collection[Scores]) -> dict[str, Metric]:
    """Those that are to be shown with these scores."""
    return {
        name: metric
        for name, metric in METRICS.items()
        if metric.everywhere or any(each.get(name) is not None for each in scored)
    }


def measure(pair: Pair) -> Scores:
    found = {name: metric.score(pair) for name, metric in METRICS.items()}
    return Scores(**{name: score for name, score in found.items() if score is not None})
