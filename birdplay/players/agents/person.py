"""A person in the agent's seat, or a program that calls `act`."""

from birdplay.players.agents.kind import AgentKind

PERSON = AgentKind("person", "A person", "Agent", external=True)
