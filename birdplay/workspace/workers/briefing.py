"""All that a worker is told before it plays: the runs, their dataset, the limits and the models."""

import contextlib
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import cloudpickle
from pydantic import SecretStr

from birdplay.errors import InputError
from birdplay.grading.rules.registry import RULES
from birdplay.llm.endpoint import Endpoint, Role
from birdplay.llm.local import local_model
from birdplay.llm.models import Models
from birdplay.metrics.registry import METRICS
from birdplay.players.agents.python import PythonAgent
from birdplay.players.registry import agent_kinds, agent_of, user_of
from birdplay.runs.run import Run
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.tasks.dataset import Dataset
from birdplay.workspace.runs.python_runner import PythonRunner
from birdplay.workspace.runs.task_runner import TaskRunner

_OF_THE_MACHINE = {"home", "postgres", "conda_forge"}


@dataclass(frozen=True, repr=False)
class Briefing:
    """It goes straight to each worker's memory. Dask keeps no copy, as it does of a task."""

    runs: dict[str, tuple[Run, Dataset]]
    """By id, each with its dataset as that was when it began."""
    datasets: dict[str, Dataset]
    """By name, as they are now, with the trust that they have here."""
    settings: dict[str, Any]
    endpoints: dict[tuple[Role, str], Endpoint]
    """Only of the models that the runs call."""
    parts: frozenset[str]
    """Which a script may have added to birdplay's tables."""
    postgres: str
    """The major version of the caller's server, or blank if no task needs one."""
    agent: tuple[bytes, ...]
    """A Python agent, pickled in each way that it can be. The first that loads is used."""
    trained: Path
    """The caller's folder of fine-tuned models, which a worker must reach at the same path."""
    withheld: frozenset[str] = frozenset()
    """The addresses of the models whose keys were left out."""

    @classmethod
    def of(cls, runners: Sequence[TaskRunner], *, local: bool) -> Self:
        services = (first := runners[0]).services
        runs = [each.run for each in runners]
        on_postgres = any(e.dumps for runner in runners for e in runner.dataset.databases)
        return cls(
            runs={e.run.id: (e.run.with_results([]), e.dataset) for e in runners},
            datasets={run.dataset: services.library.open(run.dataset) for run in runs},
            settings=services.runtime.settings.model_dump(
                exclude={"home"} if local else _OF_THE_MACHINE
            ),
            endpoints={e: _endpoint(services.models, *e) for e in _models(runs)},
            parts=frozenset(parts()),
            postgres=major(services.runtime.sandboxes.cluster.version) if on_postgres else "",
            agent=_pickled(first.agent, local) if isinstance(first, PythonRunner) else (),
            trained=services.models.trained,
        )

    def without_keys(self) -> Self:
        blank = {"key": SecretStr("")}
        return replace(
            self,
            endpoints={
                name: each.model_copy(update=blank) for name, each in self.endpoints.items()
            },
            withheld=frozenset(each.address for each in self.endpoints.values() if each.key),
        )


def parts() -> set[str]:
    tables: dict[str, Iterable[str]] = {"agent": agent_kinds(), "rule": RULES, "metric": METRICS}
    return {f"the {kind} {name}" for kind, table in tables.items() for name in table}


def major(version: str) -> str:
    return version.partition(".")[0]


def _models(runs: Sequence[Run]) -> Iterator[tuple[Role, str]]:
    for run in runs:
        agent, user = agent_of(run.agent), user_of(run.user)
        if agent.uses_model:
            yield Role.AGENT, agent.model
        if agent.uses_model and agent.solver:
            yield Role.EMBEDDINGS, ""
        if agent.uses_model and isinstance(agent.solver, Pipeline):
            named = agent.solver.options.model_validate(run.options).stage_models().values()
            yield from ((Role.AGENT, model) for model in named if model)
        if user.uses_model:
            yield Role.USER, user.model


def _endpoint(models: Models, role: Role, model: str) -> Endpoint:
    """With no key, if it names no model on a server."""
    found = models.endpoint(role, model)
    unserved = not found.model or (role is Role.EMBEDDINGS and local_model(found.model))
    return Endpoint(model=found.model) if unserved else found


def _pickled(agent: PythonAgent, local: bool) -> tuple[bytes, ...]:
    """A worker on this computer can import its module. Another may lack it, or have an old one."""
    found, problem = [], None
    for by_value in (not local, local):
        try:
            with _by_value(agent.name.split(":")[1] if by_value else ""):
                found.append(cloudpickle.dumps(agent))
        except Exception as error:  # Any object's own code may raise anything.
            problem = error
    if not found:
        raise InputError(
            f"The agent cannot be sent to a worker ({problem}). Make what it needs inside the "
            "function, or put the function at the top level of a module."
        )
    return tuple(found)


@contextlib.contextmanager
def _by_value(module: str) -> Iterator[None]:
    """For the module, and those that lie beside it. Installed packages stay references."""

    def root(name: str) -> Path | None:
        file = getattr(sys.modules.get(name), "__file__", None)
        if (
            not file
            or name == "birdplay"
            or {"site-packages", "dist-packages"} & {*Path(file).parts}
        ):
            return None
        return Path(file).parent.parent if Path(file).stem == "__init__" else Path(file).parent

    with contextlib.ExitStack() as undo:
        if own := root(module.partition(".")[0]) or root(module):
            known = cloudpickle.list_registry_pickle_by_value() | sys.stdlib_module_names
            for name in [e for e in list(sys.modules) if e not in known and root(e) == own]:
                if sys.modules[name].__name__ == name:
                    cloudpickle.register_pickle_by_value(sys.modules[name])
                    undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        yield
