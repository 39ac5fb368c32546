"""Charts as the Dashboard draws them, which is without Plotly."""

import re

import plotly.graph_objects as go
import pytest

from birdplay.reporting import figures
from birdplay.reporting.plotting import PERCENT, TEAL, error_bars, escaped, plot
from birdplay.reporting.slices import Facet, parts
from components.widgets.chart_markup import markup


def drawn(x, y, across, **trace):
    trace.setdefault("customdata", [""] * len(x))
    marks = go.Scatter(x=x, y=y, mode="markers", marker={"size": 9, "color": TEAL}, **trace)
    return str(markup(plot([marks], {"title": "x", **across}, {"title": "y", **PERCENT}).to_dict()))


def test_a_bar_is_as_long_as_its_value(workspace):
    tasks = ["cafe_1", "cafe_2", "cafe_3"]
    run = workspace.run("demo", agent="scripted", patience=0, tasks=tasks)
    html = markup(figures.slices(run, Facet.AMBIGUITY).to_dict())
    rewards = [100 * each.reward for each in parts(run, Facet.AMBIGUITY)]
    widths = list(map(float, re.findall(r"width: ([\d.]+)%", html)))
    assert any(rewards) and widths == pytest.approx(rewards, abs=0.01)
    assert html.count("<u ") == html.count('href="Debug?') == len(rewards)


def test_a_mark_stands_on_its_ticks_and_its_label_stays_text():
    label = escaped('<b a="1">')
    html = drawn(
        [1, 3], [0.2, 1], {"dtick": 1}, hovertext=label, error_y=error_bars([(0.2, 9), (1, 9)])
    )
    ticks = {text: place for place, text in re.findall(r'<s [^>]*: ([\d.]+%)">([^<]+)', html)}
    marks = re.findall(r'<a [^>]*left: ([\d.]+%); bottom: ([\d.]+%)"', html)
    assert marks == [(ticks["1"], ticks["20%"]), (ticks["3"], ticks["100%"])]
    assert 'aria-label="&lt;b a=&#34;1&#34;&gt;"' in html


def test_a_link_does_not_hide_another():
    html = drawn([1, 1, 1, 2], [0.5] * 4, {}, hovertext="", customdata=list("abcd"))
    assert re.findall(r'\?(\w)"[^>]*margin-left: (\d+)px', html) == [("b", "11"), ("c", "22")]


@pytest.mark.parametrize(("most", "last"), [(0, "0.4"), (0.00031, "0.0003"), (52_000, "50,000")])
def test_an_axis_has_round_ticks_at_any_scale(most, last):
    html = drawn([most], [0.5], {"rangemode": "tozero"}, hovertext="")
    assert re.findall(r'<s class="left"[^>]*>([^<]+)', html)[-1] == last
