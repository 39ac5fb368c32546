"""The charts that compare methods. Each numbers them as their table does."""

import math
from collections.abc import Sequence
from itertools import cycle, product
from typing import Any

import plotly.graph_objects as go

from birdplay.reporting.costs import Cost
from birdplay.reporting.methods import COSTS, Method
from birdplay.reporting.paper import with_table
from birdplay.reporting.plotting import (
    AFTER_A_SCORE,
    GOLD,
    GREY,
    PERCENT,
    SERIES,
    TEAL,
    bars,
    error_bars,
    escaped,
    plot,
    with_interval,
)
from birdplay.reporting.slices import ANY_RIGHT, MAJORITY_RIGHT, STAGES, Facet

_LOOKS = list(product(("circle", "square", "diamond"), SERIES))


def against_cost(methods: Sequence[Method], measure: Cost) -> go.Figure | None:
    traces, rows = [], []
    for number, (each, (symbol, colour)) in enumerate(zip(methods, cycle(_LOOKS)), 1):
        if (cost := each.cost(measure)) is None:
            continue
        count, said = each.run.task_count, f"{cost:{COSTS[measure]}} {measure.lower()} a task"
        rows.append((each.name, cost, *with_interval(each.accuracy, count), each.run.id))
        traces.append(
            go.Scatter(
                x=[cost],
                y=[each.accuracy],
                name=escaped(f"{number}. {each.name}"),
                mode="markers",
                marker={"size": 12, "color": colour, "symbol": symbol},
                error_y=error_bars([(each.accuracy, count)], colour),
                hovertext=[escaped(f"{each.name}: {each.accuracy:.1%} for {said}")],
                customdata=[each.link()],
            )
        )
    if not traces:
        return None
    title = f"{measure} a task"
    across = _cost_axis(title, [each.x[0] for each in traces])
    figure = plot(traces, across, {"title": "Accuracy", **PERCENT}, legend=True)
    return with_table(figure, ("Method", title, "Accuracy", *AFTER_A_SCORE, "Run"), rows)


def _cost_axis(title: str, costs: Sequence[float]) -> dict[str, Any]:
    """One method can cost a hundred times what another does, and would crowd out the rest."""
    if not 0 < min(costs) < max(costs) / 10:
        return {"title": title, "rangemode": "tozero"}
    low, high = math.log10(min(costs) / 1.4), math.log10(max(costs) * 1.4)
    steps = (n * 10.0**power for power in range(math.floor(low), math.ceil(high)) for n in (1, 3))
    ticks = [each for each in steps if low <= math.log10(each) <= high]
    return {
        "title": f"{title}, on a log scale",
        "type": "log",
        "range": [low, high],
        "tickvals": ticks,
    }


def choosing(methods: Sequence[Method]) -> go.Figure | None:
    """Three bars for each method that chose among candidates."""
    found = [
        (number, each, answer, share, each.link(facet, part), colour)
        for number, each in enumerate(methods, 1)
        for answer, share, facet, part, colour in (
            ("upper bound", each.upper_bound, Facet.CANDIDATES, ANY_RIGHT, GREY),
            ("chosen", each.accuracy, Facet.STAGE, STAGES[2], TEAL),
            ("vote", each.majority, Facet.CANDIDATES, MAJORITY_RIGHT, GOLD),
        )
        if each.upper_bound is not None and share is not None
    ]
    if not found:
        return None
    values = {f"{n}. {e.name.partition(' · ')[0]}: {a}": share for n, e, a, share, *_ in found}
    links, colours = [each[4] for each in found], [each[5] for each in found]
    figure = bars(values, [f"{each:.1%}" for each in values.values()], links, colours, whole=1)
    rows = ((e.name, a, *with_interval(share, e.run.task_count)) for _, e, a, share, *_ in found)
    return with_table(figure, ("Method", "Answer", "Accuracy", *AFTER_A_SCORE), rows, list(values))
