"""What a run takes from the record of the model that plays it."""

from typing import Any

from birdplay.errors import InputError
from birdplay.llm.models import Models
from birdplay.players.agents.t5 import T5Agent
from birdplay.players.registry import agent_of
from birdplay.runs.run import Run
from birdplay.solvers.t5.locating import locate
from birdplay.solvers.t5.record import ModelRecord, record_in
from birdplay.tasks.task import Task


def record_of(agent: str, models: Models) -> ModelRecord | None:
    """None unless it is a T5 that birdplay trained, here or elsewhere."""
    found = agent_of(agent)
    return record_in(locate(found.model, models.trained)) if isinstance(found, T5Agent) else None


def as_trained(
    record: ModelRecord, options: dict[str, Any], tasks: list[Task]
) -> tuple[dict[str, Any], list[str]]:
    """The run's options, with the evidence given just as in training, and any note on that."""
    if "evidence" not in options:
        return options, []
    in_vain = options["evidence"] and not record.settings.evidence
    given = record.settings.evidence and any(task.has_evidence for task in tasks)
    note = "The model was trained without evidence, so it is given none."
    return options | {"evidence": given}, [note] * in_vain


def check_same_model(run: Run, models: Models) -> None:
    record = record_of(run.agent, models)
    if run.trained_at != (record and record.at):
        raise InputError("Its model has been trained anew since this run began. Start a new run.")
