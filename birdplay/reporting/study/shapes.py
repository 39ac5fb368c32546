"""How each score answers to a result with too few or too many rows and columns."""

from functools import cache

import plotly.graph_objects as go

from birdplay.metrics import table
from birdplay.metrics.metric import Pair
from birdplay.metrics.overlaps import overlaps
from birdplay.metrics.scores import Technique
from birdplay.reporting.paper import with_table
from birdplay.reporting.plotting import PERCENT, SERIES, plot
from birdplay.reporting.study.section import Section, Table

TECHNIQUES = (Technique.EXACT_EXACT, Technique.EXACT_PARTIAL, Technique.VALUE_SETS)
_SIZES, _GOLD, _FIXED = range(1, 10), 5, (1, 5, 9)
_SCORES = ("ex", "exp", "exr", "f1")
_METHOD = (
    "Of one result of 9 rows and 9 columns, in which no two cells are alike, the gold is the first "
    "5 rows and 5 columns. Each prediction is the first so many of each, and is scored like any "
    "other. No system or task takes part."
)


def shape_sensitivity(technique: Technique = TECHNIQUES[0], *, penalty: bool = True) -> Section:
    section = Section("Shape sensitivity", _METHOD)
    grid = {(r, c): _scored(r, c, penalty)[technique] for r in _SIZES for c in _SIZES}
    section.summary = {
        "technique": technique,
        "penalty": penalty,
        "points": [{"rows": r, "columns": c, **scores} for (r, c), scores in grid.items()],
    }
    rows = []
    for swept, other in (("Rows", "column"), ("Columns", "row")):
        for fixed in _FIXED:
            title = f"{swept}, with {fixed} {other}{'s' * (fixed > 1)}"
            points = [grid[(n, fixed) if swept == "Rows" else (fixed, n)] for n in _SIZES]
            lines = {name.upper(): [each[name] for each in points] for name in _SCORES}
            section.charts[title] = _figure(swept, lines)
            for name, line in lines.items():
                rows.append([title * (name == "EX"), name, *(f"{each:.2f}" for each in line)])
    heading = f"{technique.label}, {'with' if penalty else 'without'} the penalty"
    section.tables[heading] = Table(("Predicted", "Score", *map(str, _SIZES)), rows)
    return section


def _corner(rows: int, columns: int) -> table.Table:
    cells = tuple(tuple(10 * row + column for column in range(columns)) for row in range(rows))
    return table.Table(tuple(f"c{n}" for n in range(columns)), cells)


@cache
def _scored(rows: int, columns: int, penalty: bool) -> dict[Technique, dict[str, float]]:
    pair = Pair(_corner(_GOLD, _GOLD), _corner(rows, columns), ignore_extra_columns=not penalty)
    return {
        technique: {"ex": int(pair.ex), **each.model_dump(include=set(_SCORES))}
        for technique, each in overlaps(pair).items()
    }


def _figure(swept: str, lines: dict[str, list[float]]) -> go.Figure:
    """Lines often lie on each other, so each has smaller marks than the one below it."""
    traces = [
        go.Scatter(
            x=list(_SIZES),
            y=line,
            name=name,
            mode="lines+markers",
            marker={"size": size, "color": colour},
            hovertext=[
                f"{swept} {n}: " + ", ".join(f"{k} {own[n - 1]:.2f}" for k, own in lines.items())
                for n in _SIZES
            ],
            customdata=[""] * len(line),
        )
        for (name, line), colour, size in zip(lines.items(), SERIES, (15, 12, 9, 6), strict=False)
    ]
    across = {"title": f"{swept} predicted", "dtick": 1}
    figure = plot(traces, across, {"title": "Score", **PERCENT}, legend=True)
    return with_table(figure, (swept, *lines), zip(_SIZES, *lines.values(), strict=True))
