"""A metric that is 1 for a prediction with as many columns as the gold."""

from birdplay.metrics.metric import Metric
from birdplay.metrics.registry import METRICS


class Width(Metric):
    name = "width"
    label = "Same width"

    def score(self, pair):
        return int(bool(pair.predicted) and len(pair.predicted.columns) == len(pair.gold.columns))


METRICS[Width.name] = Width()
