"""A model in the agent's seat. It is given the agent's view, and nothing else."""

import json
from typing import Any

from pydantic import ValidationError

from birdplay.llm.client import CallContext, ModelClient
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.llm.reply_text import find_sql
from birdplay.players.agents import prompting
from birdplay.players.agents.kind import AgentKind, Decision
from birdplay.players.prompts import prompt
from birdplay.session import rules
from birdplay.session.actions import ARGUMENTS, Action
from birdplay.session.view import AgentView
from birdplay.solvers.one_shot import OneShot
from birdplay.solvers.options import Options, with_evidence
from birdplay.solvers.problem import Problem
from birdplay.solvers.solver import Answer, Context
from birdplay.tasks.textfiles import explain, storable


class ModelAgent(AgentKind):
    def decide(self, view: AgentView, context: Context) -> Decision:
        client, call = context.client(), context.call
        return client.with_tools_or_else(
            lambda: _by_tool_call(view, client, context), lambda: _by_json(view, client, call), call
        )

    def solve(self, problem: Problem, context: Context) -> Answer:
        return OneShot().solve(problem, context)

    def options_in(self, *, single: bool) -> type[Options]:
        return with_evidence(OneShot.options) if single else self.options


MODEL = ModelAgent("model", "A model", "Model agent", uses_model=True)


def _by_tool_call(view: AgentView, client: ModelClient, context: Context) -> Decision:
    messages, reasonings = prompting.opening(view), context.reasonings()
    for step in view.steps:
        said, result = prompting.as_call(step, view)
        reasoning = reasonings.get(step.position)
        if reasoning and reasoning.model == client.endpoint.model:  # A fork's may be another's.
            said, result = reasoning.restore(said, result, messages)
        messages += [said, result]
    return client.chat(messages, _read, context.call, tools=prompting.functions(view))


def _by_json(view: AgentView, client: ModelClient, call: CallContext) -> Decision:
    tools = rules.tools_of(view.mode)
    listed = "\n".join(
        f"- {tool}({', '.join(ARGUMENTS.get(tool, ()))}): {prompting.description(tool, view)}"
        for tool in tools
    )
    messages = prompting.opening(view, prompt("agent_json", tools=listed))
    messages += [each for step in view.steps for each in prompting.as_json(step, view)]
    allowed = [tool for tool in tools if not view.refusal(tool)]
    return client.chat(messages, _read, call, schema=prompting.action_schema(allowed))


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
    thought = storable("\n\n".join(filter(None, (reply.reasoning, said))))
    return Decision(action, thought, reasoning=reply.to_send_back if reply.tool_call else None)
