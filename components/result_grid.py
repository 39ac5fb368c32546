"""A result as a grid, every cell exactly as PostgreSQL spelled it."""

from functools import lru_cache

from markupsafe import Markup

from birdplay.db.grid import Grid
from components.text import counted, html, joined, show

_LONG_CELL = 60


def result_grid(grid: Grid, seconds: float, sql: str) -> None:
    show(_markup(grid, seconds, sql))


@lru_cache(maxsize=32)  # The page is drawn again at every pause in typing.
def _markup(grid: Grid, seconds: float, sql: str) -> Markup:
    kinds = ["number" if numeric else "" for numeric in grid.numeric]
    header = joined(
        html('<th class="{}">{}</th>', *each) for each in zip(kinds, grid.columns, strict=True)
    )
    rows = joined(
        html('<tr><td class="row">{}</td>{}</tr>', number, joined(map(_cell, kinds, row)))
        for number, row in enumerate(grid.rows, 1)
    )
    count = counted(len(grid.rows), "row")
    summary = f"Truncated: these are only the first {count}" if grid.truncated else count
    return html(
        '<div class="bp-quiet bp-one-line">{} · {} s · {}</div>'
        '<div class="bp-scroll tall" tabindex="0">'
        '<table class="bp-grid"><thead><tr><th></th>{}</tr></thead>'
        "<tbody>{}</tbody></table></div>",
        summary,
        f"{seconds:.2f}",
        sql[:200],
        header,
        rows,
    )


def _cell(kind: str, text: str | None) -> Markup:
    if text is None:
        return html('<td class="null {}">NULL</td>', kind)
    if len(text.rstrip()) > _LONG_CELL:
        return html('<td class="long"><div>{}</div></td>', text)
    return html('<td class="{}">{}</td>', kind, text)
