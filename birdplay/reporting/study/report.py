"""The whole study of one mutation, or of a dataset that none made."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from birdplay.metrics.scores import Technique
from birdplay.morph.study.balance import Sample
from birdplay.morph.study.records import Controlled, Linked
from birdplay.players.agents.scripted import SCRIPTED
from birdplay.reporting.morphs import MorphReport
from birdplay.reporting.study import balanced, control, distributions, failures, linking, shapes
from birdplay.reporting.study.section import Section, Table, Trials, trials_of
from birdplay.runs.run import Run

_SCRIPTED = "scripted stand-in, no model"


@dataclass(frozen=True)
class Study:
    dataset: str
    runs: dict[str, list[Run]]
    """By dataset, the newest first."""
    report: MorphReport | None = None
    sample: Callable[[], Sample] = Sample
    linked: dict[str, list[Linked]] = field(default_factory=dict)
    controlled: dict[str, list[Controlled]] = field(default_factory=dict)
    """Both are by model."""
    one_system: str = ""
    """What to call all the runs, if they count as one system's."""

    @property
    def title(self) -> str:
        made = self.report and f"{self.report.mutation.name}, made of {self.report.mutation.source}"
        return f"SQLMorph’s study of {made or self.dataset}"

    @property
    def kind(self) -> str | None:
        return self.report.mutation.kind if self.report else None

    def systems(self, *datasets: str) -> dict[str, Trials]:
        """By their titles, in the order of their first runs."""
        runs = [run for each in datasets for run in self.runs[each]]
        titles = {run.id: self.one_system or run.title for run in sorted(runs, key=lambda r: r.at)}
        return {
            title: trials_of(run for run in runs if titles[run.id] == title)
            for title in dict.fromkeys(titles.values())
        }

    def failures(
        self,
        dataset: str,
        systems: Sequence[str] = (),
        technique: Technique | None = None,
        drawn: str = "f1",
    ) -> Section:
        """Of the `systems` with those titles, or of all."""
        found = {t: own for t, own in self.systems(dataset).items() if t in systems or not systems}
        return failures.failures(dataset, found, technique, drawn)

    def balanced(self) -> Section:
        return balanced.balanced(self.sample(), self.systems(*self.runs))

    def distributions(self) -> dict[str, Section]:
        if not self.report:
            return {}
        mutation = self.report.mutation
        if mutation.kind == "names":
            return {"naturalness": distributions.naturalness_shares(mutation)}
        deltas = distributions.deltas(mutation, self.report.systems)
        return {"cyclic": distributions.cyclic(mutation), "delta_ex_counts": deltas}

    def linking(self) -> list[Section]:
        found = [linking.linking(m, _title(m), own) for m, own in self.linked.items()]
        return found or [Section(linking.TITLE, linking.METHOD, linking.ADVICE)]

    def control(self) -> list[Section]:
        found = [control.control(m, _title(m), own) for m, own in self.controlled.items()]
        return found or [Section(control.TITLE, control.METHOD, control.ADVICE)]

    @cached_property
    def _experiments(self) -> dict[str, Section | list[Section]]:
        """By their keys in the summary."""
        played = [name for name, runs in self.runs.items() if runs] or list(self.runs)[:1]
        found: dict[str, Section | list[Section]] = {"failures": list(map(self.failures, played))}
        if self.kind == "joins":
            found |= {"balanced": self.balanced(), "context_control": self.control()}
        if self.kind == "names":
            found["linking"] = self.linking()
        return {**found, **self.distributions(), "shape_sensitivity": shapes.shape_sensitivity()}

    def sections(self) -> Iterator[Section]:
        """The mutation's own report, and then every experiment that applies."""
        if self.report:
            tables = self.report.tables()
            filled = {title: Table(*each) for title, each in tables.items() if each[1]}
            empty = [f"{title}: {self.report.advice}" for title in tables if title not in filled]
            yield Section("The mutation", self.report.mutation.authorship, "", empty, filled)
        for each in self._experiments.values():
            yield from each if isinstance(each, list) else [each]

    @property
    def summary(self) -> dict[str, Any]:
        own = {
            key: each.summary
            if isinstance(each, Section)
            else [section.summary for section in each if not section.advice]
            for key, each in self._experiments.items()
        }
        return (self.report.summary if self.report else {"source": self.dataset}) | own

    def as_html(self) -> bytes:
        """One file, which needs no network and no birdplay to be read."""
        from birdplay.reporting.html_report import rendered

        return rendered("study.html", study=self)


def _title(model: str) -> str:
    return _SCRIPTED if model == SCRIPTED.name else f"the model {model.removeprefix('model:')}"
