"""A result as a chart shows it. Each row is one mark, and nothing is added up."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

from birdplay.db.grid import Grid

DAY_MILLISECONDS = 86_400_000
_DAY = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:.*)?")
_MONTH = re.compile(r"\d{4}-\d\d")
_CLOCK = re.compile(r"\d\d:\d\d(:.*)?")


class Mark(StrEnum):
    BARS = "Bars"
    LINE = "Line"
    POINTS = "Points"


class Scale(StrEnum):
    LABELS = "labels"
    NUMBERS = "numbers"
    DATES = "dates"
    TIMESTAMPS = "timestamps"
    TIMES = "times"
    """Of the day."""


@dataclass(frozen=True)
class Point:
    x: float
    """A label's place from 0, a number, or milliseconds since 1970 in UTC."""
    y: float | None
    """None keeps the label's place empty, or breaks the line."""
    label: str
    value: str
    """Like `label`, it is the cell as the database spelled it."""


@dataclass(frozen=True)
class Chart:
    scale: Scale
    points: list[Point]
    notes: list[str]
    """What is not drawn, or could be misread."""


def column_names(grid: Grid) -> list[str]:
    """No two are the same."""
    return [
        f"{name} ({number})" if grid.columns.count(name) > 1 else name
        for number, name in enumerate(grid.columns, 1)
    ]


def chart(grid: Grid, across: int, up: int, mark: Mark) -> Chart:
    cells = [row[across] for row in grid.rows]
    scale, places = _places(cells, grid.numeric[across], mark)
    points = [
        Point(x, _number(row[up]), _label(cell), _label(row[up]))
        for x, cell, row in zip(places, cells, grid.rows, strict=True)
        if x is not None
    ]
    if scale is not Scale.LABELS:
        points.sort(key=lambda point: point.x)
    drawn = [point for point in points if point.y is not None]
    notes = []
    if grid.truncated:
        notes.append(f"Truncated: only the first {len(grid.rows):,} rows are drawn.")
    if missing := len(grid.rows) - len(drawn):
        notes.append(f"Rows that are not drawn, as a value is NULL or out of range: {missing:,}.")
    if len({point.label for point in drawn}) < len(drawn):
        notes.append("Some rows share a label. Each is drawn by itself, and none are added up.")
    return Chart(scale, points, notes)


def _places(
    cells: Sequence[str | None], numeric: bool, mark: Mark
) -> tuple[Scale, Sequence[float | None]]:
    if numeric and mark is not Mark.BARS:
        return Scale.NUMBERS, [_number(cell) for cell in cells]
    # SQLite keeps dates as text, and so does to_char, so the cells decide and not their type.
    filled = [cell for cell in cells if cell and not cell.endswith(("infinity", " BC"))]
    if filled and not numeric and all(_moment(cell) is not None for cell in filled):
        moments = [_moment(cell or "") for cell in cells]
        if all(map(_CLOCK.fullmatch, filled)):
            return Scale.TIMES, moments
        timed = any(moment % DAY_MILLISECONDS for moment in moments if moment)
        return Scale.TIMESTAMPS if timed else Scale.DATES, moments
    if mark is Mark.POINTS:
        order = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
        return Scale.LABELS, [order[cell] for cell in cells]
    return Scale.LABELS, range(len(cells))


def _label(cell: str | None) -> str:
    """Text that would look like NULL, or like nothing, is quoted."""
    if cell is None:
        return "NULL"
    return f"'{cell}'" if cell in ("", "NULL") or cell != cell.strip() else cell


def _number(cell: str | None) -> float | None:
    number = float(cell or "nan")
    return number if math.isfinite(number) else None


def _moment(cell: str) -> float | None:
    text = cell.replace("/", "-")
    if _MONTH.fullmatch(text):
        text = f"{text}-01"
    elif _CLOCK.fullmatch(text):
        text = f"1970-01-01 {text}"
    if not _DAY.fullmatch(text):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000
