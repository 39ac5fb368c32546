"""The charts of a training: its loss, and the EX of its checkpoints."""

import math
from statistics import fmean
from typing import Any

import plotly.graph_objects as go

from birdplay.reporting.plotting import ORANGE, PERCENT, TEAL, plot
from birdplay.solvers.t5.record import ModelRecord

_MOST_POINTS = 100


def loss_curve(record: ModelRecord) -> go.Figure | None:
    """In a long training, each point is the mean of the steps since the last."""
    if not (losses := [each for each in record.losses if math.isfinite(each[1])]):
        return None
    size = math.ceil(len(losses) / _MOST_POINTS)
    groups = [losses[start : start + size] for start in range(0, len(losses), size)]
    points = {group[-1][0]: fmean(loss for _, loss in group) for group in groups}
    trace = _trace(points, [f"Step {n:,}: {loss:.3f}" for n, loss in points.items()], TEAL, 4)
    return plot([trace], _steps(record), {"title": "Loss", "rangemode": "tozero"})


def validation_curve(record: ModelRecord) -> go.Figure | None:
    """The checkpoint that is kept has the larger mark."""
    if not (points := dict(record.validations)):
        return None
    sizes = [13 if step == record.best_step else 7 for step in points]
    trace = _trace(points, [f"Step {n:,}: {ex:.1%}" for n, ex in points.items()], ORANGE, sizes)
    return plot([trace], _steps(record), {"title": "Validation EX", **PERCENT})


def _trace(points: dict[int, float], texts: list[str], colour: str, size: object) -> go.Scatter:
    return go.Scatter(
        x=list(points),
        y=list(points.values()),
        mode="lines+markers",
        marker={"size": size, "color": colour},
        hovertext=texts,
        customdata=[""] * len(points),
    )


def _steps(record: ModelRecord) -> dict[str, Any]:
    """All that are planned, so that the axis stands still while the line grows."""
    whole = {"dtick": 1} if record.steps < 6 else {}
    return {"title": "Step", "range": [0, record.steps * 1.02], **whole}
