"""An agent that submits one fixed query until the session ends."""

from birdplay.players.agents.kind import AgentKind, Decision
from birdplay.players.registry import AGENTS
from birdplay.session.actions import Action
from birdplay.solvers.options import Options


class FixedOptions(Options):
    query: str = "SELECT 1"


class Fixed(AgentKind):
    def decide(self, view, context):
        return Decision(Action.of("submit_sql", sql=context.options.query))


AGENTS["fixed"] = Fixed("fixed", "A fixed query", "Scripted fixed agent", options=FixedOptions)
