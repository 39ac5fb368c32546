"""Attempts as examples for fine-tuning, in the prompts and tools that a model agent is sent."""

from typing import Any

from birdplay.errors import InputError
from birdplay.players.agents import prompting
from birdplay.runs.attempts import Record
from birdplay.runs.conversations import Conversations, sql_block
from birdplay.session import rules
from birdplay.session.actions import ARGUMENTS, Mode


def chat_example(conversations: Conversations, record: Record) -> dict[str, Any]:
    """It ends on the assistant. An `InputError` says why the attempt gives none."""
    if reason := conversations.why_no_prompt:
        raise InputError(reason)
    if conversations.run.mode is Mode.SINGLE:
        return _single_turn(conversations, record)
    view = conversations.view(record)
    if not view.steps:
        raise InputError("The agent made no move.")
    if view.mode is Mode.CONVERSATIONAL and view.acquired.schema is None:
        raise InputError("The prompt holds the schema, and the dataset lacks the database.")
    if conversations.budget(record.transcript) is None:
        raise InputError("The prompt names the budget, which the imported file does not give.")
    tools = rules.tools_of(view.mode)
    if any(
        s.tool not in tools or set(s.args) != set(ARGUMENTS.get(s.tool, ())) for s in view.steps
    ):
        raise InputError("The agent called a tool that a model here is not offered.")
    steps = [each for step in view.steps for each in prompting.as_call(step, view)]
    return {"messages": prompting.opening(view) + steps[:-1], "tools": prompting.functions(view)}


def _single_turn(conversations: Conversations, record: Record) -> dict[str, Any]:
    turn = record.transcript.decisive(1)
    if not turn or not (sql := turn.args.get("sql", "")).strip():
        raise InputError("There is no graded answer.")
    # Without a chain of thought, the prompt asks for the SQL alone.
    thought = conversations.thought(turn.thought) if conversations.run.options.get("cot") else ""
    return {
        "messages": [
            {"role": "user", "content": conversations.one_shot_prompt(record)},
            {"role": "assistant", "content": f"{thought}\n\n{sql_block(sql)}".lstrip()},
        ]
    }
