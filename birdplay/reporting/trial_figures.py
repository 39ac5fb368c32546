"""The chart of pass@k and pass^k."""

import plotly.graph_objects as go

from birdplay.reporting.paper import with_table
from birdplay.reporting.plotting import (
    AFTER_A_SCORE,
    ORANGE,
    PERCENT,
    TEAL,
    error_bars,
    plot,
    with_interval,
)
from birdplay.reporting.slices import tasks_of
from birdplay.runs.run import Run

_MOST_TICKS = 16


def curves(run: Run) -> go.Figure | None:
    found = run.reliability
    if run.trials == 1 or not found.ks:
        return None
    series = (
        ("pass@k", "at least one of k passes", found.pass_at, TEAL, "circle"),
        ("pass^k", "all k pass", found.pass_all, ORANGE, "square"),
    )
    count = len(found.tasks)
    traces = [
        go.Scatter(
            x=list(shares),
            y=list(shares.values()),
            name=f"{name}: {meaning}",
            mode="lines+markers",
            marker={"size": 9, "color": colour, "symbol": symbol},
            error_y=error_bars([(share, count) for share in shares.values()], colour),
            hovertext=[f"{name[:-1]}{k}: {share:.1%}" for k, share in shares.items()],
            customdata=[tasks_of(run)] * len(shares),
        )
        for name, meaning, shares, colour, symbol in series
    ]
    across = {"title": "k trials", "dtick": 1 + (len(found.ks) - 1) // _MOST_TICKS}
    figure = plot(traces, across, {"title": "Share of tasks", **PERCENT}, legend=True)
    rows = (
        (name, k, *with_interval(share, count))
        for name, _, shares, *_ in series
        for k, share in shares.items()
    )
    return with_table(figure, ("Series", "k", "Share", *AFTER_A_SCORE), rows)
