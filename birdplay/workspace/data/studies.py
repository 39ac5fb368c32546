"""SQLMorph's study: report on it, and run the experiments that call a model."""

from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, TypeVar

from birdplay.errors import InputError
from birdplay.morph.records import Mutation
from birdplay.morph.study.balance import Sample, balanced_sample
from birdplay.morph.study.records import Controlled, Finding, Linked
from birdplay.reporting.study.report import Study
from birdplay.runs.run import Run
from birdplay.store.findings import StoredFindings
from birdplay.workspace.runs.service import Runs
from birdplay.workspace.services import Services

if TYPE_CHECKING:
    from birdplay.workspace.data.morphs import Morphs

_Found = TypeVar("_Found", bound=Finding)


class Studies:
    def __init__(self, services: Services, runs: Runs, morphs: "Morphs") -> None:
        self._services, self._runs, self._morphs = services, runs, morphs
        self._library = services.library

    def report(self, dataset: str, runs: Sequence[str] = ()) -> Study:
        """The `runs` count as one system's. With none, all are grouped by player and terms."""
        one_system = "The chosen runs" * bool(runs)
        if not (opened := self._library.open(dataset)).lineage:
            given = list(map(self._runs.get, runs))
            if strange := [run.id for run in given if run.digest != opened.digest]:
                raise InputError(f"The run {strange[0]} is not on {opened.name}.")
            own = [r for r in given or self._runs.all() if r.digest == opened.digest and r.results]
            return Study(opened.name, {opened.name: own}, one_system=one_system)
        report = self._morphs.report(dataset, runs)
        mutation = report.mutation
        names = [*self._morphs.datasets(mutation).values()]
        names[:0] = [mutation.source] * self._morphs.has_source(mutation)
        by_dataset: dict[str, list[Run]] = {name: [] for name in names}
        for run in report.runs:
            by_dataset.setdefault(run.dataset, []).append(run)
        return Study(
            opened.name,
            by_dataset,
            report,
            cache(partial(self._sample, mutation)),
            self._stored(mutation, Linked).all(),
            self._stored(mutation, Controlled).all(),
            one_system,
        )

    def sampled(self, dataset: str) -> dict[str, list[str]]:
        """The tasks of the balanced sample, by the dataset that holds them."""
        mutation = self._morphs.get(dataset)
        keys, found = set(self._sample(mutation).keys), {}
        for name in self._morphs.datasets(mutation).values():
            if own := [task.key for task in self._library.open(name).tasks if task.key in keys]:
                found[name] = own
        return found

    def _sample(self, mutation: Mutation) -> Sample:
        datasets = map(self._library.open, self._morphs.datasets(mutation).values())
        dialects = {d.name.casefold(): d.dialect for each in datasets for d in each.databases}
        return balanced_sample(mutation, dialects)

    def _stored(self, mutation: Mutation, kind: type[_Found]) -> StoredFindings[_Found]:
        return StoredFindings(self._services.runtime.settings.home, mutation, kind)
