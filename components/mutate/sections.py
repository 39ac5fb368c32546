"""Draw a result of the study, or the tasks behind one of its figures."""

from collections.abc import Sequence
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from birdplay.reporting.paper import file_name
from birdplay.reporting.study.section import Cell, Section, Table
from components.shell.page import DEBUG, MUTATE
from components.text import counted, empty_state, heading, html, quiet, show, table
from components.widgets.charts import chart
from components.widgets.clicks import link
from components.widgets.pager import one_page

PART = "part"
_PAGE = 100


def sections(found: Sequence[Section], *, charts_first: bool = False) -> None:
    """If the URL names a part of one, that part is shown in their place."""
    name = st.query_params.get(PART, "")
    if part := next((each.parts[name] for each in found if name in each.parts), None):
        _part(name, part)
        return
    for number, section in enumerate(found):
        named = html('<div class="bp-study">{}</div>', section.title)
        show(named + Markup().join(map(quiet, section.notes)))
        if section.advice:
            empty_state(section.advice)
        if charts_first:
            show(quiet(section.method))
        # A lone chart stands beside its table.
        beside = st.columns([3, 2], gap="medium") if len(section.charts) == 1 else None
        first, second = beside or (st.container(), st.container())
        with second if charts_first else first:
            for title, (header, rows) in section.tables.items():
                listed = table(header, ([*map(_cell, row)] for row in rows), "bp-scores")
                show(heading(title) + html('<div class="bp-study-table">{}</div>', listed))
        with first if charts_first else second:
            _charts(section, number)
        if not charts_first:
            show(quiet(section.method))


def _charts(section: Section, number: int) -> None:
    charts = list(section.charts.items())
    across = 1 if len(charts) == 1 else 3 if len(charts) % 3 == 0 else 2
    for start in range(0, len(charts), across):
        columns = st.columns(across, gap="medium")
        for place, (title, figure) in enumerate(charts[start : start + across], start):
            for trace in figure.data:
                trace.customdata = [f"Mutate?{_query(e)}" * bool(e) for e in trace.customdata]
            with columns[place - start]:
                show(heading(title))
                chart(figure, f"{file_name(title)}-{number + 1}-{place + 1}")


def _part(name: str, part: Table) -> None:
    with (bar := st.container(horizontal=True, vertical_alignment="center")):
        back = link("← Back to the figures", MUTATE, _query(""))
        count = counted(len(part.rows), "row")
        show(back + html('<div class="bp-study">{}</div>', name) + quiet(count))
    rows = one_page(bar, "Rows", part.rows, _PAGE, f"part:{name}")
    listed = table(part.header, ([*map(_cell, row)] for row in rows), "bp-study-part")
    show(html('<div class="bp-study-table">{}</div>', listed))


def _query(part: str) -> str:
    others = [(k, v) for k in st.query_params if k != PART for v in st.query_params.get_all(k)]
    return urlencode(others + [(PART, part)] * bool(part))


def _cell(cell: str | Cell) -> str:
    if isinstance(cell, Cell) and cell.case:
        return link(cell.text, DEBUG, urlencode({"case": cell.case}))
    if isinstance(cell, Cell) and cell.part:
        return link(cell.text, MUTATE, _query(cell.part))
    return str(cell)
