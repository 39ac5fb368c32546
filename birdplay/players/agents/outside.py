"""An agent that somebody else built, which makes its moves from outside birdplay."""

from dataclasses import replace
from typing import Self

from birdplay.errors import InputError
from birdplay.players.agents.kind import AgentKind
from birdplay.settings import MAX_NAME_CHARACTERS


class OutsideAgent(AgentKind):
    """No picker offers it, since it takes its seat by itself."""

    def given(self, argument: str) -> Self:
        return replace(self, name=f"{self.name}:{argument}", title=f"{self.title} ({argument})")

    def named(self, name: str) -> Self:
        """By the name that it gives for itself, if any."""
        name = " ".join(name.split())
        if len(name) > MAX_NAME_CHARACTERS or not name.isprintable():
            raise InputError(
                f"An agent’s name must be up to {MAX_NAME_CHARACTERS} printable characters."
            )
        return self.given(name) if name else self


OUTSIDE = OutsideAgent("outside", "An outside agent", "Outside agent", external=True)


def is_outside(agent: str) -> bool:
    """Whether a stored name is that of an outside agent."""
    return agent.partition(":")[0] == OUTSIDE.name
