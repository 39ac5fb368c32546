"""Say how many calls a pipeline will take, before any is paid for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from birdplay.db.catalog import Table
from birdplay.options import MAX_CALLS
from birdplay.players.agents.kind import AgentKind
from birdplay.players.registry import agent_kinds, agent_of, checked_options, parse
from birdplay.runs.failures import RunFailure
from birdplay.runs.run import Run
from birdplay.session.actions import Mode
from birdplay.session.events import Seat
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.workspace.runs.plans import Plan, why_skipped
from birdplay.workspace.services import Services


class _Work(NamedTuple):
    agent: str
    options: dict[str, Any]
    mode: Mode
    dataset: Dataset
    tasks: list[Task]
    """Each as often as it is still to be played."""


def expected_calls(services: Services, batch: Sequence[Plan | Run]) -> str:
    """For one agent's plans, or for what is left of its runs. Blank unless it is a pipeline."""
    works = [work for each in batch if (work := _work(services, each))]
    if not (wanted := [each for work in works for each in _ranges(services, work)]):
        return ""
    cap = works[0].options["max_calls"]
    ranges = Counter((min(least, cap), min(most, cap)) for least, most in wanted)
    agent, count = agent_of(works[0].agent), ranges.total()
    assert isinstance(agent.solver, Pipeline)
    each = _span(min(least for least, _ in ranges), max(most for _, most in ranges))
    total = _span(*(sum(ends) for ends in zip(*ranges.elements(), strict=True)))
    takes, many = f"{agent.solver.method} takes {each}", f"{count:,} question{'s' * (count != 1)}"
    if works[0].mode is Mode.SINGLE:
        said = f"{takes} for each question, and so {total} for {many}."
    else:
        own = " The agent’s own moves take more." * agent.uses_model
        said = (
            f"{takes} for each query that it submits: {total} for {many}, at one query each.{own}"
        )
    if unplayed := sum(len(work.tasks) for work in works) - count:
        said += (
            f" That leaves out {unplayed:,} that it cannot answer, such as changes to the database."
        )
    return _with_remarks(said, agent, cap, wanted)


def calls_for_a_question(agent: AgentKind, options: dict[str, Any], tables: Sequence[Table]) -> str:
    """For an agent whose solver is a pipeline."""
    pipeline, cap = agent.solver, options["max_calls"]
    assert isinstance(pipeline, Pipeline)
    least, most = pipeline.calls(pipeline.options.model_validate(options), tables)
    said = f"{pipeline.method} will take {_span(min(least, cap), min(most, cap))}."
    return _with_remarks(said, agent, cap, [(least, most)])


def _with_remarks(said: str, agent: AgentKind, cap: int, wanted: list[tuple[int, int]]) -> str:
    said += " A script answers them, and no model is called." * (not agent.uses_model)
    needed, possible = (max(ends) for ends in zip(*wanted, strict=True))
    if needed > cap:
        enough = MAX_CALLS(str(possible))
        return f"{said} It cannot finish under its cap of {cap:,}. Raise that, with {enough}."
    if possible > cap:
        return f"{said} It could take {possible:,}, but {MAX_CALLS} stops it at {cap:,}."
    return said


def _work(services: Services, given: Plan | Run) -> _Work | None:
    if not isinstance(given.agent, str):
        return None
    if isinstance(given, Run):
        agent = agent_of(given.agent)
    else:
        agent = parse(given.agent, agent_kinds(), Seat.AGENT)
    if not isinstance(agent.solver, Pipeline):
        return None
    dataset, mode = services.library.open(given.dataset), Mode(given.mode)
    if isinstance(given, Run):
        done = Counter(each.key for each in given.results if each.failure is not RunFailure.OUTAGE)
        left = (Counter(given.tasks) - done).elements()
        return _Work(agent.name, given.options, mode, dataset, list(map(dataset.task, left)))
    single = mode is Mode.SINGLE
    options = checked_options(agent, given.options, single=single)
    times = given.trials * (1 if single else len(set(given.patience)))
    return _Work(agent.name, options, mode, dataset, given.selection.of(dataset) * times)


def _ranges(services: Services, work: _Work) -> Iterator[tuple[int, int]]:
    pipeline = agent_of(work.agent).solver
    assert isinstance(pipeline, Pipeline)
    options = pipeline.options.model_validate(work.options)
    played = Counter(
        task.selected_database
        for task in work.tasks
        if not task.is_management and not why_skipped(work.dataset, task, work.agent, work.mode)
    )
    for name, count in played.items():
        yield from [pipeline.calls(options, services.tables(work.dataset.database(name)))] * count


def _span(least: int, most: int) -> str:
    return f"{least:,} to " * (least < most) + f"{most:,} call{'s' * (most != 1)}"
