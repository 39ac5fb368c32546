"""An environment's observations. Read in order, they are all that an agent needs to play."""

from functools import cache

from birdplay.serving import forms
from birdplay.session.actions import Mode
from birdplay.session.observations import ENDINGS
from birdplay.session.rules import Ending
from birdplay.session.view import AgentView

_FORM = 'Act with one JSON object, such as {"tool": "submit_sql", "args": {"sql": "SELECT 1"}}.'
_GOAL = (
    "Submit SQL that does what the user wants. Their request may be vaguer than it looks, and a "
    "follow-up may come once it is solved."
)
_RULES = {
    Mode.AGENTIC: "A tool that you cannot afford is refused, except a submission. "
    "A submission that leaves you no coins is your last.",
    Mode.CONVERSATIONAL: "Questions must come before your first submission. "
    "Each request has two tries, and the second earns less.",
}


def opening(view: AgentView) -> str:
    return f"{_briefing(view.mode)}\n\n{forms.view_text(view)}"


def malformed(why: str, view: AgentView) -> str:
    left = forms.left_text(view.mode, view.state.budget_left, view.state.questions_left)
    return f"Refused, at no cost. That action is not valid: {why}\n{_FORM}\n{left}"


def truncated(view: AgentView) -> str:
    said = f"Too many actions were refused. {ENDINGS[Ending.OUT_OF_TURNS]}"
    return f"{said}\n[Finished. Reward: {view.state.reward:g}]"


@cache
def _briefing(mode: Mode) -> str:
    tools = (
        f"- {tool.name}({', '.join(tool.parameters['required'])}): {tool.description}"
        for tool in forms.tools(mode)
    )
    return "\n".join([f"{_GOAL} {_RULES[mode]}", "", f"{_FORM} The tools are:", *tools])
