"""The charts of the Dashboard and of reports. Each mark's `customdata` is a link to its tasks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import plotly.graph_objects as go

from birdplay.debugging.repair.edit import EditKind
from birdplay.metrics.scores import Technique
from birdplay.reporting.costs import Cost
from birdplay.reporting.paper import with_table
from birdplay.reporting.plotting import (
    AFTER_A_SCORE,
    GOLD,
    GREY,
    ORANGE,
    PERCENT,
    SERIES,
    TEAL,
    bars,
    error_bars,
    escaped,
    plot,
    short,
    with_interval,
)
from birdplay.reporting.scaling import Sweep
from birdplay.reporting.slices import STAGES, Facet, JoinCount, overlap_part, parts, tasks_of
from birdplay.runs import failures
from birdplay.runs.run import Run
from birdplay.session.actions import Mode

if TYPE_CHECKING:
    from birdplay.reporting.morphs import MorphReport


def funnel(run: Run) -> go.Figure:
    reached = {part.name: len(part.attempts) for part in parts(run, Facet.STAGE)}
    stages = STAGES if any(each.traits.phases == 2 for each in run.results) else STAGES[:3]
    counts = {stage: reached.get(stage, 0) for stage in stages}
    return _bars(run, Facet.STAGE, counts, lambda n: f"{n:,} · {n / len(run.tasks):.0%}", TEAL)


def causes(run: Run) -> go.Figure | None:
    """What is not the agent's doing is grey."""
    ranked = run.failures.most_common()
    counts = {failures.label(each): count for each, count in ranked}
    colours = [GREY if each in failures.BLAMELESS else ORANGE for each, _ in ranked]
    return _bars(run, Facet.FAILURE, counts, "{:,}".format, colours) if counts else None


def edits(run: Run) -> go.Figure | None:
    """A failure counts under each kind of edit that it needs. What is no kind is grey, and last."""
    found = parts(run, Facet.EDIT)
    found.sort(key=lambda part: (part.name.lower() not in list(EditKind), -len(part.attempts)))
    counts = {part.name: len(part.attempts) for part in found}
    colours = [ORANGE if name.lower() in list(EditKind) else GREY for name in counts]
    return _bars(run, Facet.EDIT, counts, "{:,}".format, colours) if counts else None


def spending(run: Run) -> go.Figure | None:
    """The mean for a task, by action."""
    spent: dict[str, float] = defaultdict(float)
    for attempt in run.results:
        for tool, coins in attempt.spent_by_label.items():
            spent[tool] += coins / len(run.results)
    ranked = dict(sorted(spent.items(), key=lambda item: -item[1]))
    unit = f"{'Coins' if run.mode is Mode.AGENTIC else 'Questions'} a task"
    return _bars(run, Facet.ACTION, ranked, "{:.2f}".format, GOLD, unit) if ranked else None


def slices(run: Run, facet: Facet) -> go.Figure | None:
    if not (found := parts(run, facet)):
        return None
    figure = _bars(run, facet, {part.name: part.reward for part in found}, lambda _: "", TEAL)
    figure.data[-1].error_x = error_bars([(part.reward, part.task_count) for part in found])
    figure.update_traces(
        hovertext=[
            f"{escaped(part.name)}: {part.reward:.1%} of the reward, on {part.task_count:,} tasks"
            for part in found
        ],
    )
    labels = [f"{short(part.name)} ({part.task_count:,})" for part in found]
    figure.update_yaxes(ticktext=labels)
    rows = ((part.name, *with_interval(part.reward, part.task_count)) for part in found)
    whole = [f"{part.name} ({part.task_count:,})" for part in found]
    with_table(figure, (facet.label, "Reward", *AFTER_A_SCORE), rows, whole)
    return figure.update_xaxes(visible=True, range=[0, 1.02], tickformat=".0%")


def overlap(run: Run, technique: Technique) -> go.Figure | None:
    """Tasks that score alike share a mark, which grows with them."""
    scored = [each.scores.techniques[technique] for each in run.results if each.scores]
    places = Counter(
        (round(each.exp, 2), round(each.exr, 2))
        for each in scored
        if each.exp is not None and each.exr is not None
    )
    if not places:
        return None
    most = max(places.values())
    trace = go.Scatter(
        x=[exr for _, exr in places],
        y=[exp for exp, _ in places],
        mode="markers",
        marker={"size": [9 + 21 * (n / most) ** 0.5 for n in places.values()], "color": TEAL},
        hovertext=[f"{n:,} at EXP {exp:.2f}, EXR {exr:.2f}" for (exp, exr), n in places.items()],
        customdata=[
            tasks_of(run, Facet.OVERLAP, overlap_part(technique.label, *p)) for p in places
        ],
    )
    wide = PERCENT | {"range": [-0.1, 1.1]}
    figure = plot(
        [trace], {"title": "EXR: the gold’s cells found", **wide}, {"title": "EXP", **wide}
    )
    rows = ((technique.label, *place, n) for place, n in places.items())
    return with_table(figure, ("Technique", "EXP", "EXR", f"{run.unit.capitalize()}s"), rows)


def ex_by_join_count(report: "MorphReport") -> go.Figure | None:
    """A colour is a system. Its source queries are dotted."""
    traces = [
        go.Scatter(
            x=list(shares),
            y=[each.rate for each in shares.values()],
            name=escaped(f"{side}: {system.title}"),
            mode="lines+markers",
            line={"color": colour, "dash": dash},
            marker={"size": 10, "symbol": symbol},
            hovertext=[escaped(f"{side}: {system.title}: {each}") for each in shares.values()],
            customdata=[JoinCount(report.dataset, system.runs, side, n).link for n in shares],
        )
        for system, colour in zip(report.systems, cycle(SERIES))
        for (side, shares), dash, symbol in zip(
            system.by_join_count().items(), ("dot", "solid"), ("circle-open", "circle"), strict=True
        )
        if shares
    ]
    if not traces:
        return None
    rows = (
        (system.title, side, joins, each.rate, *each)
        for system in report.systems
        for side, shares in system.by_join_count().items()
        for joins, each in shares.items()
    )
    figure = plot(traces, {"title": "Joins", "dtick": 1}, {"title": "EX", **PERCENT}, legend=True)
    return with_table(figure, ("System", "Queries", "Joins", "EX", "Passed", "Tasks"), rows)


def patience(sweeps: Sequence[Sweep], *, phase_1: bool) -> go.Figure:
    traces, rows = [], list[tuple[object, ...]]()
    singles = {sweep.single.id: sweep.single for sweep in sweeps if sweep.single}
    levels = sorted({run.patience or 0 for sweep in sweeps for run in sweep.runs})
    uneven = len({sweep.runs[0].task_count for sweep in sweeps}) > 1

    def name(title: str, run: Run) -> str:
        return escaped(title + f" · {run.task_count:,} tasks" * uneven)

    for sweep, colour in zip(sorted(sweeps, key=lambda each: each.title), cycle(SERIES)):
        scores = [run.rate(1) if phase_1 else run.reward for run in sweep.runs]
        scored = list(zip(sweep.runs, scores, strict=True))
        rows += [
            (sweep.title, r.patience, *with_interval(n, r.task_count), r.id) for r, n in scored
        ]
        traces.append(
            go.Scatter(
                x=[run.patience for run in sweep.runs],
                y=scores,
                name=name(sweep.title, sweep.runs[0]),
                mode="lines+markers",
                marker={"size": 11, "color": colour},
                error_y=error_bars([(score, run.task_count) for run, score in scored], colour),
                hovertext=[f"{escaped(run.title)}: {score:.1%}" for run, score in scored],
                customdata=list(map(tasks_of, sweep.runs)),
            )
        )
    for run, dash in zip(singles.values(), cycle(("dash", "dot", "dashdot"))):
        rows.append((run.title, None, *with_interval(run.rate(1), run.task_count), run.id))
        traces.append(
            go.Scatter(
                x=[levels[0] - 0.4, levels[-1] + 0.4],
                y=[run.rate(1)] * 2,
                name=name(run.title, run),
                mode="lines+markers",
                line={"dash": dash, "color": GREY},
                marker={"size": 8, "symbol": "diamond"},
                hovertext=f"{escaped(run.title)}: {run.rate(1):.1%}",
                customdata=[tasks_of(run)] * 2,
            )
        )
    title = "Phase 1 solved" if phase_1 else "Reward"
    across, up = {"title": "Patience", "tickvals": levels}, {"title": title, **PERCENT}
    header = ("Series", "Patience", title, *AFTER_A_SCORE, "Run")
    return with_table(plot(traces, across, up, legend=True), header, rows)


def cost(runs: Sequence[Run], measure: Cost) -> go.Figure:
    series: dict[str, list[Run]] = {}
    for run in runs:
        if measure.of(run) is not None:
            series.setdefault(
                f"{run.player} · {run.mode.label}" + " · regraded" * bool(run.regrade), []
            ).append(run)
    traces = [
        go.Scatter(
            x=list(map(measure.of, members)),
            y=[run.reward for run in members],
            name=escaped(name),
            mode="markers",
            marker={"size": 12, "color": colour},
            hovertext=[
                f"{escaped(r.title)}: {r.reward:.1%} for {measure.of(r):.4g}" for r in members
            ],
            customdata=list(map(tasks_of, members)),
        )
        for (name, members), colour in zip(sorted(series.items()), cycle(SERIES))
    ]
    across = {"title": f"{measure} a task", "rangemode": "tozero"}
    figure = plot(traces, across, {"title": "Reward", **PERCENT}, legend=True)
    rows = (
        (name, run.patience, measure.of(run), *with_interval(run.reward, run.task_count), run.id)
        for name, members in sorted(series.items())
        for run in members
    )
    header = ("Series", "Patience", across["title"], "Reward", *AFTER_A_SCORE, "Run")
    return with_table(figure, header, rows)


def _bars(
    run: Run,
    facet: Facet,
    values: dict[str, Any],
    said: Callable[[Any], str],
    colour: object,
    unit: str = "",
) -> go.Figure:
    whole = 1 if facet.is_trait else len(run.tasks) if facet is Facet.STAGE else 0
    links = [tasks_of(run, facet, name) for name in values]
    figure = bars(values, list(map(said, values.values())), links, colour, whole)
    rows = ((name, value, len(run.tasks)) for name, value in values.items())
    counted = f"{run.unit}s"
    header = (facet.label, unit or counted.capitalize(), f"Of {counted}")
    return with_table(figure, header, rows, list(values))
