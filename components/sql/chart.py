"""The SQL page's Chart tab."""

from functools import partial
from typing import Any

import streamlit as st

from birdplay.db.chart import DAY_MILLISECONDS, Chart, Mark, Scale, chart, column_names
from birdplay.db.downloads import csv_of
from birdplay.db.grid import Grid
from birdplay.settings import MAX_GRID_ROWS
from birdplay.workspace.data.console import Ran
from components.text import empty_state, show
from components.widgets import clicks
from components.widgets.chart_files import chart_files

_COLOUR = "#1299a8"
# Without `utc`, the browser would move every date into its own time zone.
_TIME = {"type": "temporal", "scale": {"type": "utc", "padding": 16}}
_AXES: dict[Scale, dict[str, Any]] = {
    Scale.LABELS: {
        "type": "ordinal",
        "axis": {
            "labelOverlap": True,
            "labelExpr": "slice(datum.value, indexof(datum.value, ' '))",
        },
    },
    Scale.NUMBERS: {"type": "quantitative", "scale": {"zero": False}},
    Scale.DATES: _TIME | {"axis": {"format": "%Y-%m-%d", "tickMinStep": DAY_MILLISECONDS}},
    Scale.TIMESTAMPS: _TIME | {"axis": {"format": "%Y-%m-%d %H:%M:%S"}},
    Scale.TIMES: _TIME | {"axis": {"format": "%H:%M:%S"}},
}
_INK = {"labelColor": "#111111", "titleColor": "#111111", "labelFontSize": 13, "titleFontSize": 14}
_FOR_PAPER = {
    "width": 560,
    "height": 260,
    "padding": dict.fromkeys(("left", "right", "top", "bottom"), 12),
    "background": "white",
    "autosize": {"type": "pad"},
    "config": {
        "font": "Helvetica, Arial, sans-serif",
        "axis": _INK
        | {
            "labelLimit": 0,
            "maxExtent": 10_000,
            "gridColor": "#e3e3e3",
            "titleFontWeight": "normal",
        },
    },
}


def chart_tab(ran: Ran | None) -> None:
    result = ran.last_rows if ran else None
    grid = Grid.of(result, MAX_GRID_ROWS, shortened=True) if result else None
    if grid and not grid.rows:
        empty_state("The query gave no rows, so there is nothing to chart.")
        return
    numbers = [index for index, numeric in enumerate(grid.numeric) if numeric] if grid else []
    if not grid or not numbers:
        empty_state("Run a query that has a column of numbers, and it can be charted here.")
        return
    names = column_names(grid)
    choices, picture = st.columns([1, 4])
    across = choices.selectbox("Across", range(len(names)), format_func=names.__getitem__)
    up = choices.selectbox("Up", numbers, len(numbers) - 1, format_func=names.__getitem__)
    mark = Mark(choices.selectbox("As", [each.value for each in Mark]))
    drawn = chart(grid, across, up, mark)
    if drawn.notes:
        picture.caption(" ".join(drawn.notes))
    clicks.listen()
    spec = partial(_spec, drawn, mark, names[across], names[up])
    picture.vega_lite_chart(spec=spec(), height=250)
    with choices.popover("Download", icon=":material/download:", width="stretch", key="save-chart"):
        rows = ((row[across], row[up]) for row in grid.rows)
        show(chart_files("chart", csv_of((names[across], names[up]), rows)))
        with st.container(key="paper-chart"):
            st.vega_lite_chart(spec=spec() | _FOR_PAPER, theme=None, width="content")


def _spec(drawn: Chart, mark: Mark, across: str, up: str) -> dict[str, Any]:
    labelled = drawn.scale is Scale.LABELS
    # Bars of one date lie over each other, and the top of each must show.
    outlined = {"stroke": _COLOUR, "strokeWidth": 1, "fillOpacity": 0.45}
    marks: dict[Mark, dict[str, Any]] = {
        Mark.BARS: {"type": "bar"} | ({} if labelled else outlined),
        Mark.LINE: {"type": "line", "point": {"color": _COLOUR}},
        Mark.POINTS: {"type": "point"},
    }
    values = [
        {
            "x": f"{point.x} {point.label}" if labelled else point.x,
            "y": point.y,
            "label": point.label,
            "value": point.value,
            "said": f"{point.label}: {point.value}",
        }
        for point in drawn.points
    ]
    x = {"field": "x", "title": across, **_AXES[drawn.scale]}
    if labelled:
        x["scale"] = {"domain": list(dict.fromkeys(each["x"] for each in values))}
    return {
        "data": {"values": values},
        "mark": marks[mark] | {"color": _COLOUR},
        "encoding": {
            "x": x,
            "y": {"field": "y", "title": up, "type": "quantitative", "stack": None},
            "description": {"field": "said"},
            "tooltip": [{"field": "label", "title": across}, {"field": "value", "title": up}],
        },
    }
