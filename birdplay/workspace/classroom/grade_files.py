"""A gradebook as CSV, for a spreadsheet or a course system. A blank means not attempted."""

import codecs
import re
from collections.abc import Callable
from typing import NamedTuple

from birdplay.db.downloads import csv_of
from birdplay.errors import InputError
from birdplay.workspace.classroom.gradebook import FIGURES, Gradebook, Mark

_Table = list[list[str | None]]
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(r?uary|ch|il|e|y|ust|t|t?ember|ober)?"
# Quotation marks do not stop a spreadsheet from making a number, a date or a truth value of these.
_NOT_TAKEN_FOR_TEXT = re.compile(
    r"(?i)[\W\d]*\d[\W\d]*(e[-+]?\d+|[ap]m)?|true|false|-inf(inity)?"
    rf"|\d+\W?{_MONTH}(\W?\d+)?|{_MONTH}\W?\d+"
)


class Format(NamedTuple):
    label: str
    table: Callable[[Gradebook], _Table]
    has_mark: bool = False
    """Excel needs a byte-order mark to read accents. A course system needs none."""


def _spreadsheet(book: Gradebook) -> _Table:
    def figures(mark: Mark) -> list[str | None]:
        return [_number(getattr(mark, each)) for each in FIGURES]

    names = ["Total", *(each.name for each in book.columns)]
    header = [f"{name} {figure}" for name in names for figure in FIGURES]
    table: _Table = [["Student", "Possible", *header, "Remarks"]]
    for row in book.rows:
        name = "'" * bool(_NOT_TAKEN_FOR_TEXT.fullmatch(row.student)) + row.student
        cells = [cell for mark in (row.total, *row.marks) for cell in figures(mark)]
        remarks = "; ".join(
            f"{column.name}: {', '.join(mark.remarks)}"
            for column, mark in zip(book.columns, row.marks, strict=True)
            if mark.remarks
        )
        table.append([name, _number(book.possible), *cells, remarks or None])
    return table


def _moodle(book: Gradebook) -> _Table:
    """Its import asks which column goes where, and leaves a blank without a grade."""
    header: list[str | None] = ["Student", *(each.name for each in book.columns), "Total"]
    rows = ([e.student, *(_number(m.best) for m in (*e.marks, e.total))] for e in book.rows)
    return [header, *rows]


def _canvas(book: Gradebook) -> _Table:
    """Its import wants these five columns first, and makes an assignment of each further one."""
    ids = ["ID", "SIS User ID", "SIS Login ID", "Section"]
    if book.is_course:
        items = [(each.name, each.possible) for each in book.columns]
    else:
        items = [(book.name, book.possible)]
    blank = [None] * len(ids)
    table: _Table = [
        ["Student", *ids, *(name for name, _ in items)],
        ["Points Possible", *blank, *(_number(possible) for _, possible in items)],
    ]
    for row in book.rows:
        marks = row.marks if book.is_course else [row.total]
        table.append([row.student, *blank, *(_number(each.best) for each in marks)])
    return table


FORMATS = {
    "spreadsheet": Format("For a spreadsheet", _spreadsheet, has_mark=True),
    "moodle": Format("For Moodle", _moodle),
    "canvas": Format("For Canvas", _canvas),
}


def as_csv(book: Gradebook, format: str = "spreadsheet") -> bytes:
    if not (chosen := FORMATS.get(format.lower())):
        raise InputError(f"There is no format {format}. There are: {', '.join(FORMATS)}.")
    header, *rows = chosen.table(book)
    content = csv_of([each or "" for each in header], rows)
    return content if chosen.has_mark else content.removeprefix(codecs.BOM_UTF8)


def _number(figure: float | None) -> str | None:
    return None if figure is None else f"{figure:.10g}"
