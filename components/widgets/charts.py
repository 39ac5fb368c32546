"""Draw a chart whose marks lead to their tasks. `clicks.js` follows a click on one."""

from importlib import import_module
from typing import Any

import streamlit as st

from birdplay.reporting import paper
from components.text import empty_state
from components.widgets.chart_files import chart_files

# Plotly uses pandas if it finds it, even while another thread is still importing it.
import_module("pandas")


def chart(figure: Any, name: str, instead: str = "") -> None:
    """If there is no figure, the text `instead` is shown."""
    if figure is None:
        empty_state(instead)
        return
    files = paper.table_csv(figure), paper.for_paper(figure)
    dark = st.context.theme.type == "dark"
    axes = {"gridcolor": "rgba(128, 148, 156, 0.2)"}
    figure.update_layout(
        font={"color": "#e4ecee" if dark else "#17262b", "family": "Source Sans, sans-serif"},
        paper_bgcolor="rgba(0, 0, 0, 0)",
        plot_bgcolor="rgba(0, 0, 0, 0)",
        xaxis=axes,
        yaxis=axes,
    )
    with st.container(gap=None):
        st.plotly_chart(figure, theme=None, key=f"chart-{name}", config={"displayModeBar": False})
        chart_files(name, *files)
