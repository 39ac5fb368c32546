"""A chart as a paper wants it: dark on white, with every label in full, and its table."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from html import escape, unescape
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from birdplay.db.downloads import csv_of

_WIDTH = 640
"""In pixels. At the width of a page, its letters are about as large as a caption's."""
_LINE_PIXELS = 18
_LABEL_CHARACTERS, _LEGEND_CHARACTERS = 34, 72
_SYMBOLS = ("circle", "square", "triangle-up", "cross", "x", "star", "triangle-down")


def with_table(
    figure: go.Figure,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    labels: Sequence[str] = (),
) -> go.Figure:
    """The numbers that it draws. The `labels` are those of its bars, which a page may cut short."""
    cells = [[_cell(each) for each in row] for row in rows]
    return figure.update_layout(meta={"header": header, "rows": cells, "labels": labels})


def table_csv(figure: go.Figure) -> bytes:
    return csv_of(figure.layout.meta["header"], figure.layout.meta["rows"])


def file_name(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower()))


def for_paper(figure: go.Figure) -> str:
    """As JSON, of which Plotly in a browser makes the SVG. A caption will be its title."""
    paper = go.Figure(figure).update_traces(customdata=None, hovertext=None)
    axis: dict[str, Any] = {"gridcolor": "#e3e3e3", "linecolor": "#444444", "title_font_size": 14}
    axis |= {"showline": True, "title_standoff": 10}
    paper.update_layout(
        width=_WIDTH,
        height=340,
        font={"color": "#111111", "family": "Helvetica, Arial, sans-serif", "size": 14},
        paper_bgcolor="white",
        plot_bgcolor="white",
        margin={"l": 16, "r": 24, "t": 12, "b": 12},
        xaxis=axis | {"ticks": "outside"},
        yaxis=axis | {"ticklabelstandoff": 6},
    )
    if labels := figure.layout.meta["labels"]:
        _fit_bars(paper, labels, figure.layout.meta["header"][1])
    elif paper.layout.showlegend:
        _fit_legend(paper)
    else:
        # A page tells how many tasks a mark stands for when it is pointed at.
        counts = [row[-1] for row in figure.layout.meta["rows"]]
        paper.update_traces(mode="markers+text", text=counts, textposition="top right")
    paper.layout.meta = None
    return str(paper.to_json())


def _fit_bars(paper: go.Figure, names: Sequence[str], unit: str) -> None:
    labels = [_wrapped(each, _LABEL_CHARACTERS) for each in names]
    track, bars = paper.data
    paper.data = [bars]  # The pale bars behind are only there to be clicked.
    bars.update(text=track.text, textposition="outside", error_x_color="#111111")
    paper.update_layout(
        height=(12 + _LINE_PIXELS * max(map(_lines, labels))) * len(labels) + 72,
        xaxis={"visible": True, "title_text": unit},
        yaxis={"ticktext": labels},
    )
    if all(isinstance(each, int) for each in bars.x) and max(bars.x) < 10:
        paper.layout.xaxis.dtick = 1


def _fit_legend(paper: go.Figure) -> None:
    for trace, symbol in zip(paper.data, cycle(_SYMBOLS)):
        trace.name = _wrapped(unescape(trace.name), _LEGEND_CHARACTERS)
        trace.marker.symbol = trace.marker.symbol or symbol  # For print without colour.
    tall = sum(4 + _LINE_PIXELS * _lines(trace.name) for trace in paper.data) + 12
    paper.layout.height += tall
    paper.layout.legend.update(orientation="v", x=0, xanchor="left", maxheight=2 * tall)


def _cell(value: object) -> str | None:
    return None if value is None else str(round(value, 6) if isinstance(value, float) else value)


def _wrapped(text: str, characters: int) -> str:
    return "<br>".join(escape(line, quote=False) for line in textwrap.wrap(text, characters))


def _lines(label: str) -> int:
    return label.count("<br>") + 1
