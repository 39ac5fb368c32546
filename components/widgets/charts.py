"""Draw a chart whose marks lead to their tasks."""

import sys
from importlib import import_module
from typing import Any

from birdplay.reporting import paper
from components.text import empty_state, html, show
from components.widgets.chart_files import chart_files
from components.widgets.chart_markup import markup
from components.widgets.clicks import wants_svg


def await_pandas() -> None:
    """Call it before making figures. Plotly would use a pandas that another thread is importing."""
    if "pandas" in sys.modules:
        import_module("pandas")


def chart(figure: Any, name: str, instead: str = "") -> None:
    """If there is no figure, the text `instead` is shown."""
    if figure is None:
        empty_state(instead)
        return
    for_paper = paper.for_paper(figure) if wants_svg() else "later"  # `clicks.js` then asks.
    files = chart_files(name, paper.table_csv(figure), for_paper)
    show(html('<div id="chart-{}">{}{}</div>', name, markup(figure.to_dict()), files))
