"""Print a report of injected errors for people."""

from collections.abc import Mapping, Sequence

from birdplay.cli import output
from birdplay.morph.errors import figures
from birdplay.morph.errors.operators import OPERATORS
from birdplay.morph.errors.report import ErrorReport, Group


def print_report(report: ErrorReport) -> None:
    header, mutated = report.header, sum(bool(task.mutants) for task in report.tasks)
    output.say(
        f"{output.count(len(report.mutants), 'mutant')} of {output.count(mutated, 'task')} of "
        f"{header.dataset}, with the seed {header.seed}. "
        f"EXP, EXR and F1 are by “{figures.USUAL_TECHNIQUE.label}” unless a technique is named."
    )
    columns = figures.figures_of(report) + figures.figures_of_technique(figures.USUAL_TECHNIQUE)
    alone = {OPERATORS[name].label: group for name, group in report.operators().items()}
    _table("Operator, alone", alone, columns)
    depths = report.depths()
    if header.depth > 1:
        _table("Depth", {figures.depth_label(n): each for n, each in depths.items()}, columns)
        kept = {figures.depth_label(n): each for n, each in report.depths(stacked=True).items()}
        output.say(
            "\nSQLMorph's stacked experiment drops a task if any of its mutants has EX 1. "
            f"That leaves {output.count(mutated - len(report.dropped), 'task')}."
        )
        if kept:
            _table("Depth", kept, columns)
    rows = (
        (each.label, depth, *(f.shown(group) for f in figures.figures_of_technique(each)))
        for each in figures.techniques_of(report)
        for depth, group in depths.items()
    )
    output.say("")
    output.print_table(("Technique", "Depth", "EXP", "EXR", "F1"), rows)
    output.say("\n--json and the Mutate page have every mutant.")


def _table(title: str, groups: Mapping[str, Group], columns: Sequence[figures.Figure]) -> None:
    output.say("")
    rows = ((name, *(each.shown(group) for each in columns)) for name, group in groups.items())
    output.print_table((title, *(each.label for each in columns)), rows)
