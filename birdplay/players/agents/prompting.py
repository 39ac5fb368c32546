"""A session as the messages and tools that a model in the agent's seat is sent."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from birdplay.llm.reasoning import MOST_RECALLED_CHARACTERS, Message
from birdplay.players.prompts import prompt
from birdplay.session import lookups, rules
from birdplay.session.actions import ARGUMENTS, Mode, Tool
from birdplay.session.view import AgentView, Step


def opening(view: AgentView, *more: str) -> list[Message]:
    system = prompt(
        f"agent_{view.mode.value}",
        dialect=view.dialect.label,
        budget=f"{view.budget:g}",
        schema=view.acquired.schema,
        knowledge=lookups.listed(view.acquired.definitions.values()) or "It is empty.",
    )
    return [
        {"role": "system", "content": "\n\n".join([system, *more])},
        {"role": "user", "content": view.request},
    ]


def as_call(step: Step, view: AgentView) -> Iterator[Message]:
    call_id = f"call{step.position:05d}"  # Mistral's servers take nine letters and digits only.
    function = {"name": step.tool, "arguments": json.dumps(step.args, ensure_ascii=False)}
    yield {
        "role": "assistant",
        "content": step.thought[-MOST_RECALLED_CHARACTERS:] or None,
        "tool_calls": [{"id": call_id, "type": "function", "function": function}],
    }
    yield {"role": "tool", "tool_call_id": call_id, "content": outcome(step, view)}


def as_json(step: Step, view: AgentView) -> Iterator[Message]:
    thought = step.thought[-MOST_RECALLED_CHARACTERS:]
    action = {"thought": thought, "tool": step.tool, "args": step.args}
    yield {"role": "assistant", "content": json.dumps(action, ensure_ascii=False)}
    yield {"role": "user", "content": outcome(step, view)}


def outcome(step: Step, view: AgentView) -> str:
    text = step.observation if step.accepted else f"Refused, at no cost. {step.observation}"
    earlier = (each.observation for each in view.steps if each.position < step.position)
    if len(text) > MOST_RECALLED_CHARACTERS and text in earlier:
        # A model that reads the schema again and again would soon overflow its context.
        text = "The same as before. You have read this already."
    if view.mode is Mode.AGENTIC:
        return f"{text}\n[Bird-coins left: {step.budget_left:g}]"
    return f"{text}\n[Questions left: {step.budget_left:g}]" if step.cost else text


def description(tool: Tool, view: AgentView) -> str:
    described = dict(line.split(": ", 1) for line in prompt("tools").splitlines())[tool]
    return f"{described} Coins: {view.price(tool):g}." if view.mode is Mode.AGENTIC else described


def functions(view: AgentView) -> list[dict[str, Any]]:
    return [_function(tool, view) for tool in rules.tools_of(view.mode)]


def _function(tool: Tool, view: AgentView) -> dict[str, Any]:
    function = {"name": tool, "description": description(tool, view), "parameters": _args(tool)}
    return {"type": "function", "function": function}


def action_schema(tools: Sequence[Tool]) -> dict[str, Any]:
    """OpenAI takes no `anyOf` at the top, but it has tools, and a refused schema is left out."""
    return {
        "anyOf": [
            _object(thought={"type": "string"}, tool={"enum": [tool]}, args=_args(tool))
            for tool in tools
        ]
    }


def _args(tool: Tool) -> dict[str, Any]:
    return _object(**{name: {"type": "string"} for name in ARGUMENTS.get(tool, ())})


def _object(**properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
