"""The columns of a table of injected errors, as the command prints them and the page draws them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from birdplay.metrics.metric import Metric
from birdplay.metrics.scores import Technique
from birdplay.morph.errors.report import ErrorReport, Group, ScoredMutant

USUAL_TECHNIQUE = Technique.EXACT_PARTIAL
_PARTS = ("exp", "exr", "f1")


@dataclass(frozen=True)
class Figure:
    name: str
    label: str
    of_group: Callable[[Group], Any]
    of_mutant: Callable[[ScoredMutant], Any]
    """What one mutant adds to it. None if that was not measured."""
    is_count: bool = False

    def shown(self, group: Group) -> str:
        value = self.of_group(group)
        return "–" if value is None else f"{value:,}" if self.is_count else f"{value:.1%}"

    def behind(self, group: Group) -> list[ScoredMutant]:
        """Those that it counts, or for a mean all of them, the highest first."""
        found = [each for each in group.mutants if self.of_mutant(each) or not self.is_count]
        return sorted(found, key=lambda each: -(self.of_mutant(each) or 0))


def _summed(name: str) -> Callable[[Group], Any]:
    return lambda group: group.summary[name]


def _of_metric(metric: Metric) -> Figure:
    return Figure(
        metric.name, metric.label, _summed(metric.name), lambda e: metric.stored(e.scores, None)
    )


def figures_of(report: ErrorReport) -> list[Figure]:
    """Those that do not depend on a technique."""
    whole = Group(report.mutants[:1], report.metrics).summary
    return [
        Figure("mutants", "Mutants", _summed("mutants"), lambda _: True, is_count=True),
        Figure("errors", "No result", _summed("errors"), lambda e: bool(e.error), is_count=True),
        Figure("passed", "Pass", _summed("passed"), lambda each: each.passed),
        *(_of_metric(m) for name, m in report.metrics.items() if m.shown(whole[name], of_run=True)),
    ]


def figures_of_technique(technique: Technique) -> list[Figure]:
    def of_group(part: str, group: Group) -> Any:
        return group.summary["techniques"][technique][part]

    def of_mutant(part: str, mutant: ScoredMutant) -> Any:
        return getattr(mutant.scores.techniques[technique], part)

    return [Figure(p, p.upper(), partial(of_group, p), partial(of_mutant, p)) for p in _PARTS]


def techniques_of(report: ErrorReport) -> list[Technique]:
    """Those that were measured, except the one that is EX."""
    return [
        technique
        for technique in Technique
        if technique is not Technique.EXECUTION
        and any(each.scores.techniques[technique].f1 is not None for each in report.mutants)
    ]


def depth_label(depth: int) -> str:
    return f"{depth} error{'s' * (depth > 1)}"
