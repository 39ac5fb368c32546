"""A result as a grid, every cell exactly as the database spelled it. A click sorts it."""

from functools import lru_cache

import streamlit as st
from markupsafe import Markup

from birdplay.db.grid import Grid
from components.shell.scripts import script
from components.text import counted, html, joined, show

_LONG_CELL = 60
_sorter = script("sorting")


def sort_on_click() -> None:
    """Once on a page, for all its grids. The browser sorts, so no query runs again."""
    with st.container(key="unseen-sorting"):
        _sorter(key="sorting")


def sort_button(name: str) -> Markup:
    return html('<button class="bp-sort">{}</button>', name)


def sortable(grid: Markup, part: str) -> Markup:
    """`part` says which rows a sort is limited to, and is blank if the grid holds all."""
    return html(
        '<div class="bp-sortable"><div class="bp-sorted" aria-live="polite" data-part="{}"></div>'
        "{}</div>",
        f"Only {part} are sorted." if part else "",
        grid,
    )


def result_grid(grid: Grid, seconds: float, sql: str) -> None:
    count = counted(len(grid.rows), "row")
    summary = f"Truncated: these are only the first {count}" if grid.truncated else count
    show(grid_markup(grid, f"{summary} · {seconds:.2f} s · {sql[:200]}", "tall"))


@lru_cache(maxsize=32)  # The page is drawn again at every pause in typing.
def grid_markup(grid: Grid, caption: str, height: str) -> Markup:
    """`height` is a class of the style sheet."""
    kinds = ["number" if numeric else "" for numeric in grid.numeric]
    header = joined(
        html('<th class="{}">{}</th>', kind, sort_button(name))
        for kind, name in zip(kinds, grid.columns, strict=True)
    )
    rows = joined(
        html('<tr><td class="row">{}</td>{}</tr>', number, joined(map(_cell, kinds, row)))
        for number, row in enumerate(grid.rows, 1)
    )
    table = html(
        '<div class="bp-scroll {}" tabindex="0">'
        '<table class="bp-grid"><thead><tr><th></th>{}</tr></thead>'
        "<tbody>{}</tbody></table></div>",
        height,
        header,
        rows,
    )
    part = f"these first {len(grid.rows):,} rows" * grid.truncated
    return html('<div class="bp-quiet bp-one-line">{}</div>{}', caption, sortable(table, part))


def _cell(kind: str, text: str | None) -> Markup:
    if text is None:
        return html('<td class="null {}">NULL</td>', kind)
    if len(text.rstrip()) > _LONG_CELL:
        return html('<td class="long"><div>{}</div></td>', text)
    return html('<td class="{}">{}</td>', kind, text)
