"""What every door tells an agent: its tools, its view and each step, as JSON or as text."""

from functools import cache
from typing import Any, Self

from pydantic import BaseModel, Field

from birdplay.players.prompts import prompt
from birdplay.session import lookups, rules
from birdplay.session.actions import ARGUMENTS, Mode, Tool
from birdplay.session.observations import ENDINGS
from birdplay.session.view import AgentView, Step

_BUDGET = "Bird-coins in a-Interact, and questions in c-Interact"


class ToolForm(BaseModel):
    name: Tool
    description: str = Field(description="What it does, and its price")
    price: float = Field(description=_BUDGET)
    parameters: dict[str, Any] = Field(description="The JSON Schema of its args")


class StepForm(BaseModel):
    """One action and what came of it."""

    tool: Tool
    args: dict[str, str]
    accepted: bool = Field(description="False if the rules refused it, which is free")
    observation: str = Field(description="The result, the user’s answer, or why it was refused")
    failed: bool = Field(description="The SQL gave an error, or the submission did not pass")
    waiting: bool = Field(description="A person in the user’s seat has not answered yet")
    cost: float
    budget_left: float = Field(description=_BUDGET)
    earned: float = Field(description="What this step added to the reward")
    reward: float = Field(description="All that the episode has earned so far")
    follow_up: str | None = Field(description="The next request, on the step that reveals it")
    finished: bool
    ending: rules.Ending | None

    @classmethod
    def of(cls, step: Step) -> "StepForm":
        return cls(**vars(step), finished=step.ending is not None)


class ViewForm(BaseModel):
    """All that the agent may know of its episode."""

    dataset: str
    database: str
    task: str
    mode: Mode
    dialect: str
    request: str = Field(description="What the user wants in the phase at hand")
    first_request: str
    phase: int = Field(description="1, or 2 for the follow-up")
    budget: float = Field(description=_BUDGET)
    budget_left: float
    reward: float
    waiting: bool = Field(description="The user has not answered the last question yet")
    finished: bool
    ending: rules.Ending | None
    database_schema: str | None = Field(description="Once bought. c-Interact gives it at once.")
    knowledge: dict[str, str] = Field(description="The definitions that were bought or given")
    tools: list[ToolForm]
    steps: list[StepForm]

    @classmethod
    def of(cls, view: AgentView, **more: Any) -> Self:
        state, known = view.state, view.acquired.definitions.values()
        return cls(
            dataset=view.dataset,
            database=view.database,
            task=view.task,
            mode=view.mode,
            dialect=view.dialect.label,
            request=view.phase_request,
            first_request=view.request,
            phase=state.phase,
            budget=view.budget,
            budget_left=state.budget_left,
            reward=state.reward,
            waiting=view.awaited is not None,
            finished=state.finished,
            ending=state.ending,
            database_schema=view.acquired.schema,
            knowledge={each.knowledge: each.definition for each in known},
            tools=tools(view.mode),
            steps=[StepForm.of(step) for step in view.steps],
            **more,
        )


@cache
def tools(mode: Mode) -> list[ToolForm]:
    described = dict(line.split(": ", 1) for line in prompt("tools").splitlines())
    return [
        ToolForm(
            name=tool,
            description=f"{described[tool]} {_price_text(mode, tool)}",
            price=rules.price(mode, tool),
            parameters={
                "type": "object",
                "properties": {name: {"type": "string"} for name in ARGUMENTS.get(tool, ())},
                "required": list(ARGUMENTS.get(tool, ())),
                "additionalProperties": False,
            },
        )
        for tool in rules.tools_of(mode)
    ]


def view_text(view: AgentView) -> str:
    """The task as it stands, with the steps so far if it is being carried on."""
    parts = [
        f"Task {view.task}, on the {view.dialect.label} database {view.database}.",
        f"Request: {view.request}",
    ]
    if view.mode is Mode.CONVERSATIONAL:
        knowledge = lookups.listed(view.acquired.definitions.values()) or "It is empty."
        parts += [f"Schema:\n{view.acquired.schema}", f"Knowledge base:\n{knowledge}"]
    for step in view.steps:
        args = ", ".join(f"{name}={value!r}" for name, value in step.args.items())
        parts.append(f"You called {step.tool}({args}):\n{_outcome(step)}")
    if view.follow_up:
        parts.append(f"Request at hand: {view.follow_up}")
    state = view.state
    left = left_text(view.mode, state.budget_left, state.questions_left)
    parts.append(ENDINGS[state.ending] if state.ending else left)
    return "\n\n".join(parts)


def step_text(step: Step, mode: Mode, questions_left: int | None = None) -> str:
    left = left_text(mode, step.budget_left, questions_left)
    end = f"[Finished. Reward: {step.reward:g}]" if step.ending else left
    return f"{_outcome(step)}\n{end}"


def _outcome(step: Step) -> str:
    if step.waiting:
        return "The user has not answered yet."
    return step.observation if step.accepted else f"Refused, at no cost. {step.observation}"


def left_text(mode: Mode, budget_left: float, questions_left: int | None) -> str:
    """`questions_left` is under a limit that holds beside the budget, if there is one."""
    if mode is not Mode.AGENTIC:
        most = budget_left if questions_left is None else min(budget_left, questions_left)
        return f"[Questions left: {most:g}]"
    limit = "" if questions_left is None else f". Questions left: {questions_left}"
    return f"[Bird-coins left: {budget_left:g}{limit}]"


def _price_text(mode: Mode, tool: Tool) -> str:
    price, unit = rules.price(mode, tool), "bird-coin" if mode is Mode.AGENTIC else "question"
    return f"Costs {price:g} {unit}{'s' * (price != 1)}." if price else "Free."
