"""EX by join count, on queries that differ in little but their number of joins."""

from collections.abc import Mapping
from itertools import cycle

import plotly.graph_objects as go

from birdplay.morph.study.balance import MOST_JOINS, STRATA, Sample
from birdplay.reporting.morphs import Share
from birdplay.reporting.paper import with_table
from birdplay.reporting.plotting import (
    AFTER_A_SCORE,
    PERCENT,
    SERIES,
    error_bars,
    escaped,
    plot,
    with_interval,
)
from birdplay.reporting.study.section import REQUEST, Cell, Row, Section, Table, Trials, outcome

_TITLE = "The balanced join curve"
_METHOD = (
    "The expanded queries of both buckets whose join graph is a tree are grouped by database, "
    "number of conditions and number of output columns. Each group gives as many queries at every "
    "join count, so that only the joins differ. The whiskers are 95% intervals."
)


def balanced(sample: Sample, systems: Mapping[str, Trials]) -> Section:
    section = Section(_TITLE, _METHOD)
    section.summary = {"joins": list(sample.joins), "strata": sample.strata}
    section.summary |= {"tasks": sample.keys, "systems": []}
    if not sample.sets:
        section.advice = (
            "No database has trees of two sizes, so nothing can be balanced. Add a "
            "join to a dataset with more golds, which read different numbers of tables."
        )
        return section
    section.notes.append(_about(sample))
    curves = {title: _curve(section, sample, title, own) for title, own in systems.items()}
    if not (curves := {title: curve for title, curve in curves.items() if curve}):
        section.advice = f"Run a player on the {len(sample.keys):,} sampled tasks."
        return section
    header = ("System", *(f"{n} join{'s' * (n > 1)}" for n in sample.joins))
    rows: list[Row] = [
        [title, *(Cell(str(share), part) for share, part in curve.values())]
        for title, curve in curves.items()
    ]
    section.tables["EX on the sample"] = Table(header, rows)
    section.charts["EX by join count, balanced"] = _figure(curves)
    return section


def _about(sample: Sample) -> str:
    sizes = f"{', '.join(map(str, sample.joins[:-1]))} and {sample.joins[-1]}"
    parts = {
        f"Queries in the sample: {len(sample.sets):,} at each of {sizes} joins.": True,
        "No group has queries of all four sizes.": len(sample.joins) < MOST_JOINS,
        "There are so few that they are balanced only by database.": sample.strata != STRATA,
    }
    return " ".join(part for part, holds in parts.items() if holds)


_Curve = dict[int, tuple[Share, str]]


def _curve(section: Section, sample: Sample, title: str, trials: Trials) -> _Curve:
    """Only of the sets that it tried at every size, so that part of a sample is balanced too."""
    own = {key.casefold(): each for key, each in trials.items()}
    whole = [keys for keys in sample.sets if all(key.casefold() in own for key in keys)]
    if not whole:
        return {}
    if len(whole) < len(sample.sets):
        section.notes.append(
            f"{title} tried only part of the sample, and is scored on {len(whole):,} at each size."
        )
    curve = {}
    for joins, keys in zip(sample.joins, zip(*whole, strict=True), strict=True):
        tasks = [own[key.casefold()] for key in keys]
        rows = ((a.key, outcome(a, len(each)), a.request) for each in tasks for a in each)
        name = f"{joins} join{'s' * (joins > 1)}: {title}"
        curve[joins] = Share.of(tasks), section.add_part(name, ("Task", "Outcome", REQUEST), rows)
    points = [{"joins": n, "tasks": each.tasks, "ex": each.rate} for n, (each, _) in curve.items()]
    section.summary["systems"].append({"system": title, "ex_by_joins": points})
    return curve


def _figure(curves: Mapping[str, _Curve]) -> go.Figure:
    traces = [
        go.Scatter(
            x=list(curve),
            y=[share.rate for share, _ in curve.values()],
            name=escaped(title),
            mode="lines+markers",
            marker={"size": 11, "color": colour},
            error_y=error_bars([(share.rate, share.tasks) for share, _ in curve.values()], colour),
            hovertext=[f"{escaped(part)}: {share}" for share, part in curve.values()],
            customdata=[part for _, part in curve.values()],
        )
        for (title, curve), colour in zip(curves.items(), cycle(SERIES))
    ]
    rows = (
        (title, joins, *with_interval(share.rate, share.tasks))
        for title, curve in curves.items()
        for joins, (share, _) in curve.items()
    )
    figure = plot(traces, {"title": "Joins", "dtick": 1}, {"title": "EX", **PERCENT}, legend=True)
    return with_table(figure, ("System", "Joins", "EX", *AFTER_A_SCORE), rows)
