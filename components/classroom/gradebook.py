"""The gradebook: students by tasks, or by assignments. A cell opens the tries behind it."""

from functools import partial
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from birdplay.session.assignment import Assignment
from birdplay.workspace.classroom.board import CAUTIONS
from birdplay.workspace.classroom.grade_files import FORMATS, as_csv
from birdplay.workspace.classroom.gradebook import FIGURES, Column, Gradebook, Mark, Row
from birdplay.workspace.workspace import Workspace
from components.classroom.choice import (
    BOARD_OF,
    COLUMN,
    NO_ASSIGNMENT,
    STUDENT,
    chosen_assignment,
    file_name,
)
from components.classroom.tries import tries
from components.shell.url import in_url
from components.text import empty_state, html, joined, quiet, show

GRADEBOOK = "Gradebook"
_SHOW, _EVERYTHING = "show", "Everything"
_SHOWN = (_EVERYTHING, *(each.capitalize() for each in FIGURES))
_UNTRIED = Markup('<td class="untried" title="Not attempted">–</td>')
_LEGEND = (
    "The large figure is the best reward. Tries, coins and questions add up all tries. "
    "A dash means not attempted."
)


def gradebook(workspace: Workspace) -> None:
    room, query = workspace.classroom, st.query_params
    if not room.assignments():
        empty_state(NO_ASSIGNMENT)
        return
    if STUDENT in query and tries(
        workspace, back=_address(query.get(BOARD_OF, ""), query.get(_SHOW, ""))
    ):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        assignment = chosen_assignment(room, "The whole course")
        shown = st.segmented_control(
            "Figures", _SHOWN, required=True, label_visibility="collapsed", **in_url(_SHOW, _SHOWN)
        )
        with st.spinner("Reading the sessions…"):
            book = room.gradebook(assignment)
        st.space("stretch")
        st.button("Refresh", icon=":material/refresh:", type="tertiary")
        _downloads(book)
    if not book.rows:
        empty_state("Nobody is in the class yet. Give out the join link, or mark answer files.")
        return
    figure = "" if shown == _EVERYTHING else shown.lower()
    legend = quiet(_LEGEND if not figure else "A dash means not attempted, and a dot a remark.")
    show(
        html('<div class="bp-scroll bp-grades">{}</div>{}', table(book, assignment, figure), legend)
    )


def _downloads(book: Gradebook) -> None:
    with st.popover("Export CSV", icon=":material/download:", disabled=not book.rows):
        for name, each in FORMATS.items():
            st.download_button(
                each.label,
                partial(as_csv, book, name),
                file_name(book.name, f"{'grades' if each.has_mark else name}.csv"),
                "text/csv",
                on_click="ignore",
                width="stretch",
            )
        st.caption("Canvas finds students by name. Moodle needs their ids or email addresses.")


def table(book: Gradebook, assignment: Assignment | None, figure: str = "") -> Markup:
    """With a `figure`, each cell holds only that."""
    shown = figure.capitalize()

    def cell(row: Row, column: Column, mark: Mark) -> Markup:
        if not (mark.tries or mark.remarks):
            return _UNTRIED
        place = {COLUMN: column.name, STUDENT: row.guest.id}
        address = (
            _address(assignment.id, shown, **place) if assignment else _address(column.key, shown)
        )
        return html(
            '<td style="--share: {}%"><a class="bp-link" href="{}">{}</a></td>',
            round(100 * (mark.best or 0) / (column.possible or 1)),
            address,
            _figures(mark, figure),
        )

    def line(row: Row) -> Markup:
        total = html("<td>{}</td>", _figures(row.total, figure)) if row.total.tries else _UNTRIED
        cells = joined(map(partial(cell, row), book.columns, row.marks))
        return html('<tr><th scope="row">{}</th>{}{}</tr>', row.student, total, cells)

    heads = [("Total", book.possible), *((each.name, each.possible) for each in book.columns)]
    columns = zip(*((row.total, *row.marks) for row in book.rows), strict=True)
    return html(
        '<table class="{}"><thead><tr><th>Student</th>{}</tr></thead><tbody>{}</tbody>'
        "<tfoot><tr><th>Mean</th>{}</tr></tfoot></table>",
        "one" if figure else "all",
        joined(html("<th>{}<small>of {}</small></th>", n, f"{most:.1f}") for n, most in heads),
        joined(map(line, book.rows)),
        joined(_mean(each, figure or "best") for each in columns),
    )


def _figures(mark: Mark, figure: str) -> Markup:
    tone = "fail" * any(each in CAUTIONS for each in mark.remarks)
    if figure:
        flag = html('<sup class="{}" title="{}">●</sup>', tone, ", ".join(mark.remarks))
        return html("<b>{}</b>", _number(getattr(mark, figure), figure)) + flag * bool(mark.remarks)
    said = (
        html('<small class="{}">{}</small>', tone, ", ".join(mark.remarks)) if mark.remarks else ""
    )
    if not mark.tries:
        return html("<b>–</b>{}", said)
    spent = [f"{mark.coins:g} coins"] if mark.coins is not None else []
    spent += [f"{mark.questions} asked"] if mark.questions is not None else []
    return html(
        "<b>{:.1f}</b> <span>first {:.1f} · {} {}</span><small>{}</small>{}",
        mark.best,
        mark.first,
        mark.tries,
        "try" if mark.tries == 1 else "tries",
        " · ".join(spent),
        said,
    )


def _mean(marks: tuple[Mark, ...], figure: str) -> Markup:
    given = [value for e in marks if e.tries and (value := getattr(e, figure)) is not None]
    if not given:
        return _UNTRIED
    mean = f"{sum(given) / len(given):.2f}"
    return html(
        "<td><b>{}</b><small>{} of {} tried</small></td>",
        mean,
        sum(bool(e.tries) for e in marks),
        len(marks),
    )


def _number(value: float | None, figure: str) -> str:
    return "–" if value is None else f"{value:.1f}" if figure in ("best", "first") else f"{value:g}"


def _address(assignment: str, shown: str, **cell: str) -> str:
    query = {"view": GRADEBOOK, BOARD_OF: assignment, _SHOW: shown, **cell}
    return f"Class?{urlencode({name: value for name, value in query.items() if value})}"
