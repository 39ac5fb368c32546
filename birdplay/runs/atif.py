"""Attempts as trajectories in Harbor's Agent Trajectory Interchange Format, ATIF."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from birdplay.errors import InputError
from birdplay.llm.usage import Usage, total
from birdplay.players.agents import prompting
from birdplay.runs.attempts import Record
from birdplay.runs.conversations import Conversations, sql_block
from birdplay.runs.summary import UNPAID
from birdplay.session.actions import Mode
from birdplay.session.view import AgentView
from birdplay.solvers.one_shot import OneShot
from birdplay.tasks.readings import one_text

SCHEMA_VERSION = "ATIF-v1.7"
"""The newest that Phoenix reads."""
_Json = dict[str, Any]


def trajectory(conversations: Conversations, record: Record) -> _Json:
    """An `InputError` says why the attempt gives none."""
    run, attempt, agent = conversations.run, record.attempt, conversations.agent
    if run.mode is Mode.SINGLE:
        steps, tools, usage = list(_single_turn(conversations, record)), None, attempt.usage
    else:
        view = conversations.view(record)
        steps = list(_session(conversations, record, view))
        tools = None if run.kind == "imported" else prompting.functions(view)
        # An attempt's own usage counts the user's model as well.
        usage = total(step.usage for step in view.steps)
    if steps[-1]["source"] != "agent":
        raise InputError("The agent made no move.")
    scripted = {"llm_call_count": 0} if agent.needs_gold else {}
    steps = [each | scripted if each["source"] == "agent" else each for each in steps]
    outcome = attempt.model_dump(include={"reward", "phases_passed", "ending"})
    notes = f"{attempt.key}, trial {attempt.trial}: reward {attempt.reward:g}."
    return {
        "schema_version": SCHEMA_VERSION,
        "session_id": attempt.case,
        "trajectory_id": attempt.case,
        "agent": _known(
            name=run.player,
            version=f"birdplay {version('birdplay')}",
            model_name=agent.model or None,
            tool_definitions=tools,
        ),
        # Inspect Scout keeps the notes, and neither `extra`.
        "notes": notes if run.comparable else f"{notes} {UNPAID}",
        "steps": [{"step_id": n, **_known(**each)} for n, each in enumerate(steps, 1)],
        "final_metrics": {
            **{f"total_{name}": value for name, value in (_metrics(usage) or {}).items()},
            "total_steps": len(steps),
            "extra": outcome,
        },
        "extra": {
            **{"run": run.id, "dataset": run.dataset, "mode": run.mode.value},
            "comparable": run.comparable,
            **attempt.model_dump(include={"database", "task", "trial"}),
            **outcome,
        },
    }


def _was_prompted(conversations: Conversations) -> bool:
    """Whether the agent was a model under birdplay's prompts, and those can be written again."""
    played_here = conversations.run.kind == "played"
    return played_here and conversations.agent.uses_model and not conversations.why_no_prompt


def _session(conversations: Conversations, record: Record, view: AgentView) -> Iterator[_Json]:
    prompted = _was_prompted(conversations)
    times = {n: each.isoformat() for n, each in enumerate(conversations.times(record))}
    for message in prompting.opening(view)[0 if prompted else -1 :]:
        yield {"source": message["role"], "message": message["content"], "timestamp": times.get(0)}
    for step in view.steps:
        call = f"call{step.position:05d}"
        heard = prompting.outcome(step, view) if prompted else step.observation
        results = [{"source_call_id": call, "content": heard}]
        yield {
            "source": "agent",
            "timestamp": times.get(step.position),
            "message": step.thought,
            "tool_calls": [
                {"tool_call_id": call, "function_name": step.tool, "arguments": step.args}
            ],
            "observation": None if step.waiting else {"results": results},
            "metrics": _metrics(step.usage),
            "extra": {"phase": step.phase, "cost": step.cost, "accepted": step.accepted},
        }


def _single_turn(conversations: Conversations, record: Record) -> Iterator[_Json]:
    """The agent hears no verdict."""
    (attempt, transcript), solver = record, conversations.agent.solver
    turn = transcript.decisive(conversations.run.phase)
    if turn and _was_prompted(conversations) and (not solver or isinstance(solver, OneShot)):
        yield {"source": "user", "message": conversations.one_shot_prompt(record)}
    else:
        asked = filter(None, (transcript.request, transcript.follow_up))
        yield {"source": "user", "message": "\n\n".join(asked)}
    if sql := turn.args.get("sql") if turn else one_text(transcript.ungraded_sql):
        yield {
            "source": "agent",
            "message": sql_block(sql),
            "reasoning_content": (turn and conversations.thought(turn.thought)) or None,
            "metrics": _metrics(attempt.usage),
        }


def _metrics(usage: Usage | None) -> _Json | None:
    if not usage or not (usage.calls or usage.input_tokens):
        return None
    return _known(
        prompt_tokens=usage.input_tokens, completion_tokens=usage.output_tokens, cost_usd=usage.cost
    )


def _known(**fields: Any) -> _Json:
    return {name: value for name, value in fields.items() if value is not None}
