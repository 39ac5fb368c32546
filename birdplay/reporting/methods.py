"""Pipelines, the search and one shot side by side, on the tasks that all of them answered."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from birdplay.players.registry import agent_of
from birdplay.reporting.costs import Cost
from birdplay.reporting.slices import STAGES, Facet, tasks_of
from birdplay.runs.run import Run
from birdplay.session.actions import Mode
from birdplay.solvers.stages.losses import Loss

METHOD = (
    "Chosen is the method’s own answer. The vote takes the result that most of its candidates "
    "give. The upper bound counts a task if any candidate is right, so the gap to it is what a "
    "perfect chooser would gain."
)
COSTS = {Cost.CALLS: ",.1f", Cost.TOKENS: ",.0f", Cost.DOLLARS: ".4f"}
"""Each with the form in which it is written."""


@dataclass(frozen=True)
class Method:
    run: Run
    """With only the tasks that are compared."""
    among: str = ""
    """If it answered other tasks too, the id of a run that answered only these."""

    def link(self, facet: Facet = Facet.STAGE, value: str = STAGES[0]) -> str:
        """The query string with which the Debug page lists those tasks, or one part of them."""
        return tasks_of(self.run, facet, value) + f"&among={self.among}" * bool(self.among)

    @property
    def name(self) -> str:
        agent = agent_of(self.run.agent)
        method = agent.solver.label if agent.solver else "one shot"
        model = agent.model or f"{agent.chooser.name}, no model"
        return " · ".join([method[:1].upper() + method[1:], model, *self.run.terms])

    @property
    def accuracy(self) -> float:
        return self.run.rate(1)

    @property
    def is_diagnosed(self) -> bool:
        return _is_diagnosed(self.run)

    @property
    def majority(self) -> float | None:
        """None, like the upper bound, if it never had two results to choose between."""
        share = self.run.mean(lambda each: bool(each.diagnosis and each.diagnosis.majority))
        return share if self._chooses else None

    @property
    def upper_bound(self) -> float | None:
        share = self.run.mean(lambda each: bool(each.judgement and each.judgement.upper_bound))
        return share if self._chooses else None

    @property
    def losses(self) -> Counter[Loss]:
        found = (each.diagnosis.loss for each in self.run.results if each.diagnosis)
        return Counter(filter(None, found))

    def stages_of(self, loss: Loss) -> list[tuple[str, int]]:
        """Where that loss happened, the commonest first."""
        found = (each.diagnosis for each in self.run.results)
        return Counter(s for e in found if e and e.loss is loss for s in e.stages).most_common()

    def cost(self, measure: Cost) -> float | None:
        """For a task. A script's replies count as the calls that a model would have been sent."""
        if measure is Cost.CALLS and not agent_of(self.run.agent).uses_model:
            return self.run.mean(lambda each: each.diagnosis.calls if each.diagnosis else 0) or None
        return measure.of(self.run)

    @property
    def _chooses(self) -> bool:
        judged = (each.judgement for each in self.run.results if each.diagnosis)
        return any(each and len(each.accepted) > 1 for each in judged)


@dataclass(frozen=True)
class Field:
    """The methods that answered one set of tasks."""

    id: str
    """That of the newest run that answered just those."""
    task_count: int
    methods: list[Method]
    """The most accurate first."""


def fields(runs: Sequence[Run]) -> list[Field]:
    """The `runs` are the newest first. The set of tasks that most were given comes first."""
    played = [run.gradable for run in runs if _is_a_finished_single_turn(run)]
    sets: dict[tuple[str | None, frozenset[str]], list[Run]] = {}
    for run in filter(_is_diagnosed, played):
        sets.setdefault((run.digest, frozenset(run.tasks)), []).append(run)
    found = []
    for (digest, keys), own in sorted(sets.items(), key=lambda each: -len(each[1])):
        newest: dict[str, Method] = {}
        for run in (*own, *played):
            if run.digest == digest and keys <= set(run.tasks):
                method = Method(_on(run, keys), own[0].id if keys < set(run.tasks) else "")
                newest.setdefault(method.name, method)
        ranked = sorted(newest.values(), key=lambda each: -each.accuracy)
        found.append(Field(own[0].id, len(keys), ranked))
    return found


def _is_a_finished_single_turn(run: Run) -> bool:
    """Of a solver, or of a model's one shot."""
    if run.mode is not Mode.SINGLE or run.kind != "played" or run.regrade:
        return False
    agent = agent_of(run.agent)
    stopped = run.unreached or any(each.resumable for each in run.results)
    return bool(agent.solver or agent.uses_model) and not stopped


def _is_diagnosed(run: Run) -> bool:
    return any(each.diagnosis for each in run.results)


def _on(run: Run, keys: frozenset[str]) -> Run:
    tasks = tuple(each for each in run.tasks if each in keys)
    results = tuple(each for each in run.results if each.key in keys)
    return run.model_copy(update={"tasks": tasks, "results": results})
