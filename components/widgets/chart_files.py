"""The buttons that save a chart as SVG, and its table as CSV. `clicks.js` makes the files."""

from base64 import b64encode

from markupsafe import Markup

from components.text import html


def chart_files(name: str, table: bytes, figure: str = "") -> Markup:
    """The SVG is of Plotly's `figure`, or else of the chart in the container `paper-chart`."""
    return html(
        '<div class="bp-quiet" style="text-align: right" data-file="{}">Download '
        '<button class="bp-pick" data-svg="{}" title="The chart, for a paper">SVG</button> · '
        '<button class="bp-pick" data-csv="{}" title="Its table">CSV</button></div>',
        name,
        figure,
        b64encode(table).decode(),
    )
