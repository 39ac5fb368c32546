"""How well three schema linkers find the gold's columns, on each of the four naming variants."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from birdplay.morph.study.records import Linked, Linker, LinkScores
from birdplay.reporting.plotting import SERIES
from birdplay.reporting.study.section import Bar, Cell, Row, Section, Table, cost, percent
from birdplay.tasks.lineage import RENAMINGS, Variant

TITLE = "Schema linking"
METHOD = (
    "A linker keeps the columns that it takes a question to need. The full schema keeps all, TCSL "
    "asks for tables and then for their columns, and SCSL asks about each column alone. FPR is the "
    "share of the kept columns that the gold does not use, and SLR the share of questions for "
    "which none was missed. Each figure is a mean over questions. Keeping no column gives an FPR "
    "of 0."
)
ADVICE = "Score the linkers, with a model or with the scripted stand-in."
_LABELS = ("Precision", "Recall", "F1", "FPR", "SLR")
_CHARTS = {
    "recall": "Recall: needed and kept",
    "fpr": "FPR: kept and not needed",
    "slr": "SLR: no column missed",
    "f1": "F1",
}
_PART = ("Task", "F1", "Kept", "Missed", "Kept and not needed", "Question")


def linking(model: str, title: str, findings: Sequence[Linked]) -> Section:
    """Of each linker, only the tasks that it has linked in all four variants."""
    section = Section(f"{TITLE}: {title}", METHOD, notes=cost(findings))
    section.summary = {"model": model, "scores": []}
    rows, charts = list[Row](), {score: dict[str, Bar]() for score in _CHARTS}
    colours = []
    for linker, colour in zip(Linker, SERIES, strict=False):
        original = None
        for variant, own in _by_variant([e for e in findings if e.linker is linker]).items():
            mean = LinkScores(*map(fmean, zip(*(each.scores for each in own), strict=True)))
            original, kept = original or mean, fmean(each.kept for each in own)
            change = LinkScores(*(a - b for a, b in zip(mean, original, strict=True)))
            section.summary["scores"].append(
                {"linker": linker, "variant": variant, "tasks": len(own), "kept": kept}
                | {**mean._asdict(), "change": change._asdict()}
            )
            listed = map(_row, sorted(own, key=lambda each: (each.scores.recall, each.scores.f1)))
            part = section.add_part(
                f"{linker.label}, {variant.label.lower()}: {title}", _PART, listed
            )
            first = variant is Variant.ORIGINAL
            cells = [
                percent(n) + _points(d) * (not first) for n, d in zip(mean, change, strict=True)
            ]
            counts = Cell(f"{len(own):,}", part), f"{kept:,.1f}"
            rows.append([linker.label * first, variant.label, *counts, *cells])
            name = f"{linker.label}: {variant.name.lower()}"
            for score, marks in charts.items():
                marks[name] = Bar(value := getattr(mean, score), percent(value), part)
            colours.append(colour)
    if not rows:
        section.advice = "No task has been linked in all four variants yet. Go on with the linkers."
        return section
    header = ("Linker", "Variant", "Tasks", "Columns kept", *_LABELS)
    section.tables["Scores, and their change in points from the original"] = Table(header, rows)
    for score, name in _CHARTS.items():
        section.add_bars(name, ("Linker", name.partition(":")[0]), charts[score], colours, 1)
    return section


def _by_variant(findings: Sequence[Linked]) -> dict[Variant, list[Linked]]:
    tasks: dict[str, dict[Variant, Linked]] = defaultdict(dict)
    for each in findings:
        tasks[each.task][each.variant] = each
    whole = [each for each in tasks.values() if len(each) == len(RENAMINGS)]
    return {variant: [each[variant] for each in whole] for variant in reversed(RENAMINGS) if whole}


def _points(change: float) -> str:
    return f" ({100 * change:+z.1f})".replace("-", "−")


def _row(linked: Linked) -> tuple[str, ...]:
    unnamed = linked.kept - len(linked.needed) + len(linked.missed) - len(linked.extra)
    extra = ", ".join(linked.extra) + f" and {unnamed:,} more" * bool(unnamed)
    counts = percent(linked.scores.f1), f"{linked.kept:,}"
    return linked.task, *counts, ", ".join(linked.missed), extra, linked.question
