"""What every chart shares: its frame, its colours and its intervals."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go

from birdplay.metrics.inference import interval

TEAL, ORANGE, GOLD, GREY = "#1299a8", "#d9730d", "#e0a817", "#80949c"
SERIES = (TEAL, "#cc79a7", "#3b6fd0", ORANGE, GOLD, "#2e9e6b")
PERCENT = {"range": [-0.03, 1.05], "tickformat": ".0%"}
BAR_PIXELS = 28
AFTER_A_SCORE = ("95% from", "95% to", "Tasks")


def with_interval(mean: float, count: int) -> tuple[float, ...]:
    return mean, *interval(mean, count), count


def error_bars(means: Sequence[tuple[float, int]], colour: str = GREY) -> dict[str, Any]:
    bounds = [(mean, *interval(mean, count)) for mean, count in means]
    return {
        "array": [high - mean for mean, _, high in bounds],
        "arrayminus": [mean - low for mean, low, _ in bounds],
        "color": colour,
        "thickness": 1.2,
    }


def plot(
    traces: Sequence[Any], x: dict[str, Any], y: dict[str, Any], *, legend: bool = False
) -> go.Figure:
    """A trace's `customdata` has each mark's link to its tasks, or "" for a mark with none."""
    for trace in traces:
        if len(trace.customdata or ()) != len(trace.x):
            raise ValueError("Each mark needs a link to its tasks, or a blank if it has none.")
    fixed = {"fixedrange": True, "automargin": True, "zeroline": False, "title_font_size": 13}
    layout = {
        "template": "none",
        "xaxis": fixed | x,
        "yaxis": fixed | y,
        "height": 280 + 22 * len(traces) * legend,
        "margin": {"l": 10, "r": 10, "t": 5, "b": 5},
        "minreducedheight": BAR_PIXELS,  # Or a chart of one bar has no room for its axis.
        "showlegend": legend,
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02},
        "hovermode": "closest",
        "font": {"size": 13},
    }
    return go.Figure(traces, layout).update_traces(hoverinfo="text")


def bars(
    values: Mapping[str, float],
    texts: Sequence[str],
    links: Sequence[str],
    colour: object,
    whole: float = 0,
) -> go.Figure:
    """A pale bar behind each makes a short one as easy to click as a long one."""
    places, most = list(range(len(values))), whole or max(values.values()) or 1
    shared = {
        "y": places,
        "orientation": "h",
        "hovertext": [f"{escaped(name)}: {text}" for name, text in zip(values, texts, strict=True)],
        "customdata": links,
    }
    track = {"color": "rgba(128, 148, 156, 0.1)", "line_width": 0}
    traces = [
        go.Bar(x=[most] * len(values), marker=track, text=texts, textposition="outside", **shared),
        go.Bar(x=list(values.values()), marker={"color": colour, "line_width": 0}, **shared),
    ]
    names = {"tickvals": places, "ticktext": list(map(short, values)), "autorange": "reversed"}
    figure = plot(traces, {"visible": False, "range": [0, most * 1.3]}, names)
    figure.update_yaxes(showgrid=False, ticklabelstandoff=8)
    return figure.update_layout(barmode="overlay", bargap=0.3, height=BAR_PIXELS * len(values) + 40)


def escaped(text: str) -> str:
    """Plotly reads some HTML in every label, links included."""
    return escape(text, quote=False)


def short(text: str) -> str:
    return escaped(text if len(text) <= 36 else text[:35] + "…")
