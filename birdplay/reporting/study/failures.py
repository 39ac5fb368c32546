"""The partial credit that systems earn on their own failures, and on those that all share."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, quantiles
from string import ascii_uppercase

import plotly.graph_objects as go

from birdplay.metrics.bird import harmonic_mean
from birdplay.metrics.scores import NEEDS_A_MODEL, NOT_ASKED_FOR, Overlap, Technique
from birdplay.reporting.morphs import solved
from birdplay.reporting.paper import with_table
from birdplay.reporting.plotting import GREY, ORANGE, TEAL, bars
from birdplay.reporting.study.section import (
    REQUEST,
    Bar,
    Cell,
    Section,
    Table,
    Trials,
    outcome,
    percent,
)
from birdplay.runs.attempt import Attempt

USUAL_TECHNIQUE = Technique.EXACT_PARTIAL
SCORES = {
    "exp": "EXP",
    "exr": "EXR",
    "f1": "F1",
    "exp_without_penalty": "EXP, no penalty",
    "f1_without_penalty": "F1, no penalty",
}
_SUBSETS = {"all": "All tasks", "own": "Own failures", "shared": "Shared failures"}
_MOST_OVERLAPS = 12
_METHOD = (
    "A failure is a task that a system failed with EX 0, and a shared one is a task that every "
    "system tried and failed. EXP is the share of the answer’s cells that are right, and EXR the "
    "share of the gold’s that it finds. The penalty counts extra columns against EXP. With trials, "
    "a task counts once, by the mean of those that failed."
)
_OLDER = (
    "Scores without the penalty are blank for a run from before they were kept. Regrade it, or "
    "grade its predictions again."
)
_Scores = dict[str, float | None]


def techniques_of(systems: Mapping[str, Trials]) -> list[Technique]:
    """Those that give partial credit. Embeddings count only if some run measured them."""
    every = [a.scores for own in systems.values() for e in own.values() for a in e if a.scores]
    return [
        technique
        for technique in list(Technique)[1:]
        if not technique.needs_embeddings
        or any(each.techniques[technique].f1 is not None for each in every)
    ]


def failures(
    dataset: str, systems: Mapping[str, Trials], only: Technique | None = None, drawn: str = "f1"
) -> Section:
    """`drawn` is the score of the box plots."""
    section = Section(f"Failures on {dataset}", _METHOD, summary={"dataset": dataset})
    tried = {title: found for title, own in systems.items() if (found := _comparable(own))}
    if not tried:
        section.advice = f"Run a player on {dataset}, or two to see the failures that they share."
        return section
    own = {title: _failed(each) for title, each in tried.items()}
    common = set.intersection(*map(set, tried.values()))
    shared = common.intersection(*own.values())
    techniques = [only] if only else techniques_of(tried)
    shown = only or USUAL_TECHNIQUE
    boxes: dict[str, tuple[Trials, str]] = {}
    rows: dict[Technique, list[list[str | Cell]]] = defaultdict(list)
    section.summary |= {"shared": sorted(shared), "systems": []}
    for title, letter in _letters(tried).items():
        subsets = {"all": tried[title], "own": own[title]}
        if len(tried) > 1:
            subsets["shared"] = {key: each for key, each in own[title].items() if key in shared}
        summary: dict[str, object] = {"system": title}
        section.summary["systems"].append(summary)
        for subset, tasks in subsets.items():
            label = _SUBSETS[subset]
            part = _list(section, f"{label}: {title}", tasks, tried[title], shown)
            ex = fmean(fmean(map(_ex, each)) for each in tasks.values()) if tasks else None
            means = {each: _means(tasks, each) for each in techniques}
            summary[subset] = {"tasks": len(tasks), "ex": ex, "techniques": means}
            if subset == "shared" and not shared:
                continue
            name = f"{letter}. {title}" * (subset == "all")
            for technique, mean in means.items():
                figures = map(percent, (ex, *mean.values()))
                rows[technique].append([name, label, Cell(f"{len(tasks):,}", part), *figures])
                if mean["exp"] is not None and mean["exp_without_penalty"] is None:
                    section.notes = [_OLDER]
            if subset != "all":
                boxes[f"{letter}, {subset}"] = tasks, part
    header = ("System", "Over", "Tasks", "EX", *SCORES.values())
    section.tables = {each.label: Table(header, rows[each]) for each in techniques}
    for score in (each for each in SCORES if each.startswith(drawn)):
        if figure := _box_plot(boxes, shown, score):
            section.charts[f"{SCORES[score]}: middle half and range"] = figure
    if len(tried) > 1:
        _overlaps(section, own, common)
    else:
        section.notes.append("Run a second player to see the failures that they share.")
    return section


def _letters(titles: Iterable[str]) -> dict[str, str]:
    """A title is too long for a chart. After Z comes AA."""
    return {title: ascii_uppercase[n % 26] * (1 + n // 26) for n, title in enumerate(titles)}


def _comparable(trials: Trials) -> Trials:
    return {k: own for k, e in trials.items() if (own := [a for a in e if a.compares_results])}


def _ex(attempt: Attempt) -> int:
    return attempt.scores.ex if attempt.scores else solved(attempt)


def _failed(trials: Trials) -> Trials:
    found = {key: [a for a in own if not (solved(a) or _ex(a))] for key, own in trials.items()}
    return {key: own for key, own in found.items() if own}


def _scores(attempt: Attempt, technique: Technique) -> _Scores:
    """No answer earns nothing."""
    ex = _ex(attempt)
    found = (
        attempt.scores.techniques[technique] if attempt.scores else Overlap(exp=ex, exr=ex, f1=ex)
    )
    lenient = found.exp_without_penalty
    if found.exp in (0, 1) or technique in (Technique.VALUE_SETS, Technique.UNIFIED):
        lenient = found.exp  # The penalty cannot have changed it, so older runs have it too.
    f1 = None if lenient is None else harmonic_mean(lenient, found.exr or 0)
    return dict(zip(SCORES, (found.exp, found.exr, found.f1, lenient, f1), strict=True))


def _by_task(tasks: Trials, technique: Technique, score: str) -> list[float]:
    """A result that was too large for the technique is left out. Empty if it was not measured."""
    found = []
    for own in tasks.values():
        measured = [e[score] for a in own if (e := _scores(a, technique))["f1"] is not None]
        if None in measured or (not measured and _lacks_embeddings(own, technique)):
            return []
        if measured:
            found.append(fmean(each or 0 for each in measured))
    return found


def _lacks_embeddings(own: Sequence[Attempt], technique: Technique) -> bool:
    notes = (each.scores.techniques[technique].note for each in own if each.scores)
    return any(note in (NEEDS_A_MODEL, NOT_ASKED_FOR) for note in notes)


def _means(tasks: Trials, technique: Technique) -> _Scores:
    found = {score: _by_task(tasks, technique, score) for score in SCORES}
    return {score: fmean(values) if values else None for score, values in found.items()}


def _list(section: Section, name: str, tasks: Trials, tried: Trials, technique: Technique) -> str:
    rows = (
        (key, outcome(a, len(tried[key])), *map(percent, _scores(a, technique).values()), a.request)
        for key, own in tasks.items()
        for a in own
    )
    return section.add_part(name, ("Task", "Outcome", *SCORES.values(), REQUEST), rows)


def _box_plot(
    groups: Mapping[str, tuple[Trials, str]], technique: Technique, score: str
) -> go.Figure | None:
    found = {name: _by_task(tasks, technique, score) for name, (tasks, _) in groups.items()}
    if not (boxes := {name: _five_numbers(values) for name, values in found.items() if values}):
        return None
    least, low, _, high, most = zip(*boxes.values(), strict=True)
    widths = {f"{name}: median {box[2]:.0%}": box[3] - box[1] for name, box in boxes.items()}
    colours = [ORANGE if name.endswith("shared") else TEAL for name in boxes]
    parts = [groups[name][1] for name in boxes]
    figure = bars(widths, [""] * len(boxes), parts, colours, 1)
    said = "{}, from {:.0%} to {:.0%}".format
    figure.update_traces(hovertext=list(map(said, widths, least, most)))
    figure.data[-1].base = low
    figure.data[-1].error_x = {
        "array": [a - b for a, b in zip(most, high, strict=True)],
        "arrayminus": [a - b for a, b in zip(high, least, strict=True)],
        "color": GREY,
        "thickness": 1.2,
    }
    figure.update_xaxes(visible=True, range=[0, 1.02], tickformat=".0%", dtick=0.2)
    header = ("System", SCORES[score], "Least", "Lower quartile", "Upper quartile", "Most", "Tasks")
    rows = ((n, b[2], *b[:2], *b[3:], len(found[n])) for n, b in boxes.items())
    return with_table(figure, header, rows, list(widths))


def _five_numbers(values: Sequence[float]) -> tuple[float, ...]:
    middle = quantiles(values, method="inclusive") if values[1:] else [values[0]] * 3
    return min(values), *middle, max(values)


def _overlaps(section: Section, own: Mapping[str, Trials], common: set[str]) -> None:
    """The regions of a Venn diagram as bars, which can be read with any number of systems."""
    regions: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for key in sorted(common):
        if failing := tuple(title for title, failed in own.items() if key in failed):
            regions[failing].append(key)
    ranked = sorted(regions.items(), key=lambda each: (-len(each[0]), -len(each[1])))
    section.summary["failed_by"] = [{"systems": who, "tasks": len(keys)} for who, keys in ranked]
    letters, marks = _letters(own), {}
    largest = sorted(ranked, key=lambda each: -len(each[1]))[:_MOST_OVERLAPS]
    for who, keys in (each for each in ranked if each in largest):
        name = "all" if len(who) == len(own) else f"only {', '.join(letters[e] for e in who)}"
        rows = (
            (key, *(outcome(own[title][key][0]) for title in who), own[who[0]][key][0].request)
            for key in keys
        )
        part = section.add_part(f"Failed by {name}", ("Task", *who, REQUEST), rows)
        marks[name] = Bar(len(keys), f"{len(keys):,}", part)
    if marks:
        section.add_bars("Which systems fail a task", ("Failed by", "Tasks"), marks, ORANGE, 0)
    by_all, by_any = len(regions.get(tuple(own), ())), sum(map(len, regions.values()))
    section.notes.append(
        f"Tasks that every system tried: {len(common):,}. Failed by all: {by_all:,}. "
        f"Failed by only some: {by_any - by_all:,}."
    )
