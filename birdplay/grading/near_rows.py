"""Match rows whose fractions may be off by as much as arithmetic in single precision is."""

import json
import re
from typing import NamedTuple

from birdplay.db.result import TextRow
from birdplay.tasks.checks import Check, Rows

_NUMBER = re.compile(r"-?[0-9]+([.][0-9]+)?")
_RELATIVE_SLACK = 1e-5
"""A `real` keeps six digits when it is cast to `numeric`."""


class _Cell(NamedTuple):
    is_text: bool
    number: float
    text: str


def first_lacking(check: Check, rows: Rows) -> TextRow | None:
    """An expected row that none of these is near to. Each serves for one only."""

    def form(row: TextRow) -> list[_Cell]:
        cells = list(map(_cell, row))
        return sorted(cells) if check.any_column_order else cells

    def near(one: _Cell, other: _Cell) -> bool:
        slack = _RELATIVE_SLACK * abs(one.number) + 1.5 * 10**-check.places
        fraction = not (one.is_text or other.is_text) and "." in one.text + other.text
        return one == other or (fraction and abs(one.number - other.number) <= slack)

    left = list(map(form, rows)) if check.ordered else sorted(map(form, rows))
    for row in check.rows if check.ordered else sorted(check.rows, key=form):
        wanted = form(row)
        for place, other in enumerate(left[:1] if check.ordered else left):
            if len(wanted) == len(other) and all(map(near, wanted, other)):
                del left[place]
                break
        else:
            return row
    return None


def has_fractions(rows: Rows) -> bool:
    return any(cell and "." in cell and _NUMBER.fullmatch(cell) for row in rows for cell in row)


def _cell(text: str | None) -> _Cell:
    if text and _NUMBER.fullmatch(text):
        return _Cell(False, float(text), text)
    return _Cell(True, 0, json.dumps(text))
