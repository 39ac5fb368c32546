"""The buttons that save a chart as SVG, and its table as CSV. `clicks.js` makes the files."""

from base64 import b64encode

from components.text import html, show


def chart_files(name: str, table: bytes, figure: str = "") -> None:
    """The SVG is of Plotly's `figure`, or else of the chart in the container `paper-chart`."""
    show(
        html(
            '<div class="bp-quiet" style="text-align: right" data-file="{}">Download '
            '<button class="bp-pick" data-svg="{}" title="The chart, for a paper">SVG</button> · '
            '<button class="bp-pick" data-csv="{}" title="Its table">CSV</button></div>',
            name,
            figure,
            b64encode(table).decode(),
        )
    )
