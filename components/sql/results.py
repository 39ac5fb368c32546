"""What came of the SQL page's last run: its statements, rows, error or plan."""

import json
from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from birdplay.db import downloads, plans, undecodable
from birdplay.db.grid import Grid
from birdplay.db.result import Result
from birdplay.settings import MAX_GRID_ROWS
from birdplay.workspace.data.console import Ran, summary
from components.text import counted, empty_state, html, joined, note, quiet, show, tag
from components.widgets.result_grid import grid_markup

_MOST_LISTED_STATEMENTS = 100
_CONTEXT_CHARACTERS = 60
_NOT_UTF8 = "⟨E9⟩ and the like stand for bytes that are not UTF-8."
_CSV_HELP = "Text that a spreadsheet would take for a formula gets an apostrophe in front."


def run_notices(ran: Ran) -> None:
    """They stand above the tabs, so that none of those hides them."""
    if ran.error:
        show(_error(ran, ran.error))
    for notice in dict.fromkeys(ran.batch.notices):
        show(note(notice))


def result_tab(ran: Ran | None) -> None:
    if ran is None:
        empty_state(
            "Write some SQL and run it. Your changes stay in your own copy until you reset it."
        )
        return
    if ran.plan is not None:
        show(_plan(ran.plan))
        return
    results = [result for _, result in ran.batch.results]
    if len(results) > 1 or (results[0].columns is None and not results[0].error):
        show(_statements(ran))
    with_rows = [n for n, each in enumerate(results, 1) if each.columns is not None]
    if with_rows:
        _rows(results, with_rows)


def _rows(results: Sequence[Result], numbers: list[int]) -> None:
    bar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    number = numbers[-1]
    if len(numbers) > 1:
        number = bar.selectbox(
            "Statement",
            numbers,
            len(numbers) - 1,
            "Statement {}".format,
            label_visibility="collapsed",
            width=160,
        )
    result = results[number - 1]
    grid = Grid.of(result, MAX_GRID_ROWS, shortened=True)
    said = f"{summary(result)} · {result.seconds:.3f} s"
    if result.truncated:
        said += f" · Truncated: a download holds only the first {len(result.rows):,}"
    if result.truncated and result.row_count is None:
        said += " · The query was stopped there, and changed nothing"
    if len(grid.rows) < len(result.rows):
        said += f" · The grid shows only the first {len(grid.rows):,}"
    bar.html(str(html('<div id="summary">{}</div>', said)))
    name = f"result-first-{len(result.rows)}-rows" if result.truncated else "result"
    files = {
        "CSV": (lambda: downloads.as_csv(result), "text/csv"),
        "JSON": (
            lambda: json.dumps(downloads.as_json(result), ensure_ascii=False).encode(),
            "application/json",
        ),
    }
    for kind, (content, mime) in files.items():
        bar.download_button(
            kind,
            content,
            f"{name}.{kind.lower()}",
            mime,
            on_click="ignore",
            help=_CSV_HELP if kind == "CSV" else None,
            icon=":material/download:",
        )
    if grid.columns == ("QUERY PLAN",):
        st.code("\n".join(row[0] or "" for row in grid.rows), None)
    else:
        marked = any(undecodable.MARK.search(cell or "") for row in grid.rows for cell in row)
        show(grid_markup(grid, _NOT_UTF8 * marked, "low"))


def _statements(ran: Ran) -> Markup:
    results = ran.batch.results
    rows = joined(
        html(
            '<tr><td class="row">{}</td><td class="bp-name">{}</td><td>{}</td>'
            '<td class="number">{} s</td></tr>',
            number,
            " ".join(statement.text.split())[:90],
            tag("error", "fail") if result.error else tag(summary(result)),
            f"{result.seconds:.3f}",
        )
        for number, (statement, result) in list(enumerate(results, 1))[-_MOST_LISTED_STATEMENTS:]
    )
    return html(
        '<div class="bp-scroll short"><table class="bp-grid bp-statements">{}</table></div>', rows
    )


def _error(ran: Ran, message: str) -> Markup:
    # PostgreSQL's own pointer counts lines from the statement, and ours from the editor's first.
    lines = message.splitlines()
    said = "\n".join(each for each in lines if not each.startswith("LINE ") and each.strip() != "^")
    if not (place := ran.error_place):
        return note(said, "fail")
    line, column = place
    start = max(0, column - 1 - _CONTEXT_CHARACTERS)
    code = ran.selection.text.split("\n")[line - 1].replace("\t", " ")
    return html(
        '<div class="bp-note fail" role="status">'
        '<b>Line {}, column {}:</b> <span class="bp-text">{}</span>'
        '<div class="bp-code">{}\n{}^</div></div>',
        line,
        column,
        said,
        code[start : column + _CONTEXT_CHARACTERS],
        " " * (column - 1 - start),
    )


def _plan(nodes: Sequence[plans.Node]) -> Markup:
    def estimates(node: plans.Node) -> Markup:
        if node.rows is None or node.share is None:
            return Markup()
        return html(
            '<td class="number">{}</td><td><div class="bp-bar"><div style="width: {}%"></div>'
            "</div></td>"
            '<td class="number">{}</td>',
            f"about {counted(node.rows, 'row')}",
            round(100 * node.share),
            f"{node.share:.0%} of the cost",
        )

    rows = joined(
        html(
            '<tr><td style="padding-left: {}rem">{}<b>{}</b> <span class="bp-quiet">{}</span>'
            '<div class="bp-code">{}</div></td>{}</tr>',
            0.7 + 1.2 * node.depth,
            "↳ " * bool(node.depth),
            node.name,
            node.meaning,
            node.detail,
            estimates(node),
        )
        for node in nodes
    )
    caption = "Each step is fed by those indented below it. Nothing was run."
    steps = html('<div class="bp-scroll low"><table class="bp-grid bp-plan">{}</table></div>', rows)
    return quiet(caption if nodes else "This needs no plan.") + steps
