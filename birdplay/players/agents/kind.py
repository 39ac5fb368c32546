"""What every automatic agent does: look at the agent's view, and choose an action."""

from typing import NamedTuple, Protocol

from birdplay.llm.client import CallContext
from birdplay.session.actions import Action
from birdplay.session.view import AgentView


class Decision(NamedTuple):
    action: Action
    thought: str = ""
    tree: str = ""


class Agent(Protocol):
    def decide(self, view: AgentView, context: CallContext) -> Decision:
        """It keeps nothing between turns, so a session can be resumed at any point."""
