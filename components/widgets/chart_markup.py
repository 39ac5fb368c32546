"""A Plotly figure of `reporting` as plain HTML, since Plotly itself takes seconds to load.

It draws the two kinds that there are: horizontal bars, and marks that lines may join.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from html import unescape
from itertools import repeat
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from components.text import html, joined

_Json = dict[str, Any]
_DASHES = {"dash": "9 6", "dot": "2 4", "dashdot": "9 4 2 4"}
_TICKS = 6
_ASIDE_PIXELS = 11


def markup(figure: _Json) -> Markup:
    draw = _bars if figure["data"][0]["type"] == "bar" else _marks
    return draw(figure["data"], figure["layout"])


def _bars(traces: Sequence[_Json], layout: _Json) -> Markup:
    track, bars = traces
    whole, rows = track["x"][0], []
    columns = (layout["yaxis"]["ticktext"], bars["x"], track["text"], bars["hovertext"])
    more = (_each(bars.get("customdata")), _each(bars["marker"]["color"]), _spans(bars, "x"))
    for name, value, said, hover, link, colour, span, base in zip(
        *columns, *more, _each(bars.get("base", 0)), strict=False
    ):
        style = f"margin-left: {base / whole:.2%}; width: {value / whole:.2%}; background: {colour}"
        bar = html('<i style="{}"></i>', style)
        if span:
            low, high = (base + each for each in span)
            bar += html('<u style="left: {:.2%}; right: {:.2%}"></u>', low, 1 - high)
        cells = html(
            '<span>{}</span><span class="track">{}</span><span>{}</span>', unescape(name), bar, said
        )
        rows.append(_point(link, hover, "", cells))
    if layout["xaxis"]["visible"]:
        ticks = (html('<s style="left: {0:.0%}">{0:.0%}</s>', n / 5) for n in range(6))
        rows.append(html('<div class="axis">{}</div>', joined(ticks)))
    return html('<div class="bp-bars trace">{}</div>', joined(rows))


class _Axis:
    def __init__(self, given: _Json, values: Sequence[float]) -> None:
        self._given, self.title = given, given["title"]["text"]
        low, high = 0 if "rangemode" in given else min(values), max(values)
        margin = (high - low) * 0.06 or 0.5
        self._low, self._high = map(float, given.get("range") or (low - margin, high + margin))

    def share(self, value: float) -> float:
        place = math.log10(value) if self._given.get("type") == "log" else value
        return (place - self._low) / (self._high - self._low)

    def ticks(self, side: str) -> Markup:
        least = (self._high - self._low) / _TICKS
        unit = 10 ** math.floor(math.log10(least))
        step = self._given.get("dtick") or next(
            n * unit for n in (1, 2, 5, 10) if n * unit >= least * 0.99
        )
        steps = range(math.ceil(self._low / step), math.floor(self._high / step) + 1)
        form = self._given.get("tickformat", ",.10g")
        return joined(
            html(
                '<s class="{0}" style="{0}: {1:.2%}">{2}</s>', side, self.share(n), format(n, form)
            )
            for n in self._given.get("tickvals") or [n * step for n in steps]
        )


def _marks(traces: Sequence[_Json], layout: _Json) -> Markup:
    across, up = (_Axis(layout[f"{a}axis"], [n for e in traces for n in e[a]]) for a in "xy")
    keys = (
        html("<span><i {}></i>{}</span>", _shape(each, 10), unescape(each["name"]))
        for each in traces
        if layout["showlegend"]
    )
    taken: Counter[tuple[int, int]] = Counter()
    return html(
        '<div class="bp-plot"><div class="legend">{}</div><b class="up">{}</b>'
        '<div class="area">{}{}{}</div><b>{}</b></div>',
        joined(keys),
        up.title,
        across.ticks("left"),
        up.ticks("bottom"),
        joined(_trace(each, across, up, taken) for each in traces),
        across.title,
    )


def _trace(trace: _Json, across: _Axis, up: _Axis, taken: Counter[tuple[int, int]]) -> Markup:
    """A link steps aside from those that have `taken` its place, so that each can be clicked."""
    places = [(across.share(x), up.share(y)) for x, y in zip(trace["x"], trace["y"], strict=True)]
    parts = [_line(trace, places)] if "lines" in trace["mode"] else []
    columns = (trace["hovertext"], trace.get("customdata"), trace["marker"]["size"])
    for (x, y), span, hover, link, size in zip(
        places, _spans(trace, "y"), *map(_each, columns), strict=False
    ):
        if span:
            whisker = '<u style="left: {:.2%}; bottom: {:.2%}; top: {:.2%}; color: {}"></u>'
            parts.append(html(whisker, x, up.share(span[0]), 1 - up.share(span[1]), _colour(trace)))
        shape = html("<i {}></i>", _shape(trace, size))
        spot = round(x * 100), round(y * 50)
        aside = f"margin-left: {taken[spot] * _ASIDE_PIXELS}px; " * bool(link and taken[spot])
        taken[spot] += 1
        parts.append(_point(link, hover, f"{aside}left: {x:.2%}; bottom: {y:.2%}", shape))
    return html('<div class="trace">{}</div>', joined(parts))


def _line(trace: _Json, places: Sequence[tuple[float, float]]) -> Markup:
    """As an image, since Streamlit takes SVG out of HTML."""
    points = " ".join(f"{x:.4f},{1 - y:.4f}" for x, y in places)
    dashes = _DASHES.get(trace.get("line", {}).get("dash"), "none")
    image = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1" preserveAspectRatio="none">'
        f'<polyline points="{points}" fill="none" stroke="{_colour(trace)}" stroke-width="2" '
        f'stroke-dasharray="{dashes}" vector-effect="non-scaling-stroke"/></svg>'
    )
    return html('<img alt="" src="data:image/svg+xml,{}">', quote(image))


def _point(link: str | None, hover: str, style: str, content: Markup) -> Markup:
    """The `link` is a page with its query, or Debug's query. `clicks.js` shows the label."""
    address = link if "?" in (link or "") else f"Debug?{link}"
    target = html('class="point bp-link" href="{}"', address) if link else html('class="point"')
    return html('<a {} aria-label="{}" style="{}">{}</a>', target, unescape(hover), style, content)


def _shape(trace: _Json, size: float) -> Markup:
    symbol = trace["marker"].get("symbol", "circle")
    return html('class="{}" style="color: {}; --size: {:.0f}px"', symbol, _colour(trace), size)


def _colour(trace: _Json) -> str:
    return str(trace["marker"].get("color") or trace["line"]["color"])


def _spans(trace: _Json, axis: str) -> Iterator[tuple[float, float] | None]:
    """The interval of each value, if they have any."""
    if not (error := trace.get(f"error_{axis}")):
        return repeat(None)
    bounds = zip(trace[axis], error["arrayminus"], error["array"], strict=True)
    return ((value - below, value + above) for value, below, above in bounds)


def _each(value: Any) -> Iterator[Any]:
    """Plotly takes one value for all of a trace's marks, or one for each."""
    return iter(value) if isinstance(value, list | tuple) else repeat(value)
