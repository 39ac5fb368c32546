"""Hand an agent what it works with, in a session or a single turn."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from birdplay.errors import InputError
from birdplay.llm.client import CallContext
from birdplay.players.agents.kind import AgentKind
from birdplay.solvers.solver import Context
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.tasks.dataset import Database
from birdplay.tasks.task import Task

if TYPE_CHECKING:
    from birdplay.workspace.services import Services


def agent_context(
    services: "Services",
    agent: AgentKind,
    options: dict[str, Any],
    task: Task,
    database: Database,
    call: CallContext,
    *,
    seed: int,
    trace_id: str,
    session: str = "",
    run: str = "",
) -> Context:
    """With no `session`, it is a single turn. A solver's trace is stored under `trace_id`."""

    def answer_key() -> Task:
        if not agent.needs_gold:
            raise InputError(f"The {agent.name} agent is given no answer key.")
        return task

    context = Context(
        call=call,
        options=agent.options_in(single=not session).model_validate(options),
        seed=seed,
        database=database if agent.needs_gold else replace(database, knowledge=(), meanings={}),
        tables=lambda: services.tables(database),
        client=lambda: agent.client(services.models),
        answer_key=answer_key,
        trained=services.models.trained,
    )
    if isinstance(agent.solver, Pipeline):
        runner = services.pipeline_runner
        return runner.for_pipeline(context, trace_id, agent, session=session, run=run)
    model = agent.chooser.name
    return services.tree_runner.for_search(context, trace_id, model, session=session, run=run)
