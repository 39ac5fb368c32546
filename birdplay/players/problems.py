"""What a solver is told: of a task, of a free question, or of a session so far."""

from collections.abc import Mapping
from typing import Any

from birdplay.session.actions import Tool
from birdplay.session.lookups import listed, visible_knowledge
from birdplay.session.view import AgentView
from birdplay.solvers.problem import Problem
from birdplay.tasks.bird_sql import evidence_of
from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.knowledge import Meaning, flattened, meanings_by_column
from birdplay.tasks.task import Task


def of_task(dataset: Dataset, task: Task, *, vague: bool = False, evidence: bool = True) -> Problem:
    """The clear query with all knowledge, or the `vague` request with what an agent could buy."""
    database = dataset.database(task.selected_database)
    vague = vague or not task.query
    known: dict[str, Any]
    if task.has_evidence:
        # Its knowledge base is the evidence of all its questions.
        known = {"hint": evidence_of(task) * evidence, "has_evidence": True}
    else:
        entries = visible_knowledge(database, task) if vague else database.knowledge
        known = {"knowledge": listed(entries)}
    question = task.request if vague else task.query
    return _problem(dataset.name, database, question=question, task=task.key, **known)


def of_question(dataset: Dataset, database: Database, question: str) -> Problem:
    entries = (each for each in database.knowledge if each.type != "evidence")
    return _problem(dataset.name, database, question=question, knowledge=listed(entries))


def of_session(view: AgentView, database: Database) -> Problem:
    """The request, the user's answers, and the knowledge and meanings that the agent has read."""
    steps = [step for step in view.steps if step.accepted]
    submitted = [step for step in steps if step.tool is Tool.SUBMIT_SQL]
    question = view.request
    for step in submitted:
        if step.follow_up:
            question = (
                f"{step.follow_up}\n\nThat follows an earlier request: {view.request}\n"
                f"The earlier one was rightly answered with: {step.args['sql']}"
            )
    refused = [
        f"This was submitted: {step.args['sql']}\nThe answer was: {step.observation}"
        for step in submitted
        if step.failed and step.phase == view.state.phase
    ]
    return _problem(
        view.dataset,
        database,
        view.acquired.meanings,
        question=question,
        hint="\n".join(refused),
        knowledge=listed(view.acquired.definitions.values()),
        clarified=[(s.args["question"], s.observation) for s in steps if s.tool is Tool.ASK_USER],
        task="" if view.own_question else f"{view.database}/{view.task}",
        phase=view.state.phase,
        accepted=view.state.accepted_writes,
    )


def _problem(
    dataset: str,
    database: Database,
    meanings: Mapping[tuple[str, str], Meaning] | None = None,
    **fields: Any,
) -> Problem:
    meanings = meanings_by_column(database.meanings) if meanings is None else meanings
    return Problem(
        dataset=dataset,
        database=database.name,
        dumps_digest=database.dumps_digest,
        dialect=database.dialect,
        meanings={"|".join(column): " ".join(flattened(m)) for column, m in meanings.items()},
        **fields,
    )
