"""SQLMorph's study: report on it, and run the experiments that call a model."""

from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, TypeVar

from birdplay.errors import InputError
from birdplay.llm.endpoint import Role
from birdplay.morph.records import BUCKETS, Fate, Mutation
from birdplay.morph.study.balance import Sample, balanced_sample
from birdplay.morph.study.records import Controlled, Finding, Linked, Linker
from birdplay.players.agents.kind import AgentKind
from birdplay.players.agents.model import MODEL
from birdplay.players.agents.scripted import SCRIPTED
from birdplay.reporting.study.report import Study
from birdplay.runs.run import Run
from birdplay.store.findings import StoredFindings
from birdplay.tasks.lineage import Variant
from birdplay.workspace.data.experiments import Experiment, Planner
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
            own = [run for run in given or self._runs.on_dataset(opened.digest) if run.results]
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

    def linking(
        self,
        dataset: str,
        *,
        model: str | bool | None = None,
        linkers: Sequence[str] = tuple(Linker),
        limit: int | None = None,
    ) -> Experiment[Linked]:
        """On all four naming variants. No call is made until it is `run`."""
        mutation, names = self._mutation(dataset, "names", "Schema linking", limit)
        if gone := [name for variant, name in mutation.variants.items() if variant not in names]:
            raise InputError(f"Schema linking needs all four variants, and {gone[0]} was removed.")
        wanted = {each.strip().lower() for each in linkers}
        if not wanted or wanted - set(Linker):
            raise InputError(f"Choose among the linkers {', '.join(Linker)}.")
        planner = Planner(self._services, self._player(model))
        variants = {variant: self._library.open(name) for variant, name in names.items()}
        work = planner.linking(variants, [each for each in Linker if each in wanted], limit)
        return Experiment(planner.player, work, self._stored(mutation, Linked))

    def control(
        self,
        dataset: str,
        *,
        model: str | bool | None = None,
        balanced: bool = False,
        limit: int | None = None,
    ) -> Experiment[Controlled]:
        """On the kept expansions, or the `balanced` sample. No call is made until it is `run`."""
        mutation, names = self._mutation(dataset, "joins", "The context control", limit)
        if not self._morphs.has_source(mutation):
            raise InputError(
                f"The control needs the seeds, and {mutation.source} was removed or changed."
            )
        here = {e.key: e for e in mutation.candidates if BUCKETS.get(e.fate) in names}
        kept = (key for key, each in here.items() if each.fate is Fate.KEPT)
        keys = self._sample(mutation).keys if balanced else kept
        planner = Planner(self._services, self._player(model))
        work = planner.control(mutation, [here[key] for key in keys if key in here], limit)
        return Experiment(planner.player, work, self._stored(mutation, Controlled))

    def _mutation(
        self, dataset: str, kind: str, experiment: str, limit: int | None
    ) -> tuple[Mutation, dict[Variant, str]]:
        if limit is not None and limit < 1:
            raise InputError("The limit must be at least 1.")
        if (mutation := self._morphs.get(dataset)).kind != kind:
            how = "abbreviating names" if kind == "names" else "adding a join"
            raise InputError(f"{experiment} is for datasets made by {how}, and {dataset} was not.")
        return mutation, self._morphs.datasets(mutation)

    def _player(self, model: str | bool | None) -> AgentKind:
        """As for a mutation, no `model` means the agent's if it is set, and False the stand-in."""
        if model is False or (model is None and not self._morphs.usual_model()):
            return SCRIPTED
        named = model.strip().removeprefix("model:") if isinstance(model, str) else ""
        return MODEL.with_model(self._services.models.client(Role.AGENT, named).endpoint.model)

    def _sample(self, mutation: Mutation) -> Sample:
        datasets = map(self._library.open, self._morphs.datasets(mutation).values())
        dialects = {d.name.casefold(): d.dialect for each in datasets for d in each.databases}
        return balanced_sample(mutation, dialects)

    def _stored(self, mutation: Mutation, kind: type[_Found]) -> StoredFindings[_Found]:
        return StoredFindings(self._services.runtime.settings.home, mutation, kind)
