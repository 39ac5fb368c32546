"""A model in the agent's seat. It is given the agent's view, and nothing else."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from birdplay.llm.client import CallContext, Message, ModelClient
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.llm.reply_text import find_sql
from birdplay.players.agents.kind import AgentKind, Decision
from birdplay.players.prompts import prompt
from birdplay.session import lookups, rules
from birdplay.session.actions import ARGUMENTS, Action, Mode, Tool
from birdplay.session.view import AgentView, Step
from birdplay.solvers.one_shot import OneShot
from birdplay.solvers.options import Options, with_evidence
from birdplay.solvers.problem import Problem
from birdplay.solvers.solver import Answer, Context
from birdplay.tasks.textfiles import explain, storable

# A reasoning model thinks at length, and all of it again would crowd out the rest.
_MOST_RECALLED_CHARACTERS = 1500


class ModelAgent(AgentKind):
    def decide(self, view: AgentView, context: Context) -> Decision:
        client, call = context.client(), context.call
        return client.with_tools_or_else(
            lambda: _by_tool_call(view, client, call), lambda: _by_json(view, client, call)
        )

    def solve(self, problem: Problem, context: Context) -> Answer:
        return OneShot().solve(problem, context)

    def options_in(self, *, single: bool) -> type[Options]:
        return with_evidence(OneShot.options) if single else self.options


MODEL = ModelAgent("model", "A model", "Model agent", uses_model=True)


def _by_tool_call(view: AgentView, client: ModelClient, call: CallContext) -> Decision:
    messages = [*_opening(view), *(each for s in view.steps for each in _as_call(s, view))]
    functions = [_function(tool, view) for tool in rules.tools_of(view.mode)]
    return client.chat(messages, _read, call, tools=functions)


def _by_json(view: AgentView, client: ModelClient, call: CallContext) -> Decision:
    tools = rules.tools_of(view.mode)
    listed = "\n".join(
        f"- {tool}({', '.join(ARGUMENTS.get(tool, ()))}): {_description(tool, view)}"
        for tool in tools
    )
    messages = _opening(view, prompt("agent_json", tools=listed))
    messages += [each for step in view.steps for each in _as_json(step, view)]
    allowed = [tool for tool in tools if not view.refusal(tool)]
    return client.chat(messages, _read, call, schema=_schema(allowed))


def _opening(view: AgentView, *more: str) -> list[Message]:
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


def _as_call(step: Step, view: AgentView) -> Iterator[Message]:
    call_id = f"call{step.position:05d}"  # Mistral's servers take nine letters and digits only.
    function = {"name": step.tool, "arguments": json.dumps(step.args, ensure_ascii=False)}
    yield {
        "role": "assistant",
        "content": step.thought[-_MOST_RECALLED_CHARACTERS:] or None,
        "tool_calls": [{"id": call_id, "type": "function", "function": function}],
    }
    yield {"role": "tool", "tool_call_id": call_id, "content": _outcome(step, view)}


def _as_json(step: Step, view: AgentView) -> Iterator[Message]:
    thought = step.thought[-_MOST_RECALLED_CHARACTERS:]
    action = {"thought": thought, "tool": step.tool, "args": step.args}
    yield {"role": "assistant", "content": json.dumps(action, ensure_ascii=False)}
    yield {"role": "user", "content": _outcome(step, view)}


def _outcome(step: Step, view: AgentView) -> str:
    text = step.observation if step.accepted else f"Refused, at no cost. {step.observation}"
    earlier = (each.observation for each in view.steps if each.position < step.position)
    if len(text) > _MOST_RECALLED_CHARACTERS and text in earlier:
        # A model that reads the schema again and again would soon overflow its context.
        text = "The same as before. You have read this already."
    if view.mode is Mode.AGENTIC:
        return f"{text}\n[Bird-coins left: {step.budget_left:g}]"
    return f"{text}\n[Questions left: {step.budget_left:g}]" if step.cost else text


def _description(tool: Tool, view: AgentView) -> str:
    described = dict(line.split(": ", 1) for line in prompt("tools").splitlines())[tool]
    return f"{described} Coins: {view.price(tool):g}." if view.mode is Mode.AGENTIC else described


def _function(tool: Tool, view: AgentView) -> dict[str, Any]:
    function = {"name": tool, "description": _description(tool, view), "parameters": _args(tool)}
    return {"type": "function", "function": function}


def _schema(tools: Sequence[Tool]) -> dict[str, Any]:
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


def _read(reply: Reply) -> Decision:
    args: Any
    if reply.tool_call:
        tool, args, said = reply.tool_call.name, reply.tool_call.arguments, reply.text
    else:
        # Some servers pass a model's tool call on as text, in OpenAI's words for it.
        actions = [each for each in reply.objects() if "tool" in each or "name" in each]
        if not actions:
            raise UnusableReplyError("The reply holds no action. Take exactly one.")
        found = actions[0]
        tool = found.get("tool") or found.get("name", "")
        args = found.get("args", found.get("arguments"))
        said = str(found.get("thought") or "")
    try:
        given = json.loads(args, strict=False) if isinstance(args, str) else args
        if isinstance(given, dict) and isinstance(sql := given.get("sql"), str):
            given = given | {"sql": find_sql(sql).sql or sql}
        action = Action.model_validate({"tool": tool, "args": given})
    except ValidationError as error:
        raise UnusableReplyError(f"That action is not valid: {storable(explain(error))}") from None
    except (ValueError, RecursionError):
        raise UnusableReplyError("The arguments are not a JSON object.") from None
    return Decision(action, storable("\n\n".join(filter(None, (reply.reasoning, said)))))
