"""What every kind of agent does: choose an action in a session, or answer a single turn."""

from dataclasses import dataclass
from typing import NamedTuple

from birdplay.llm.reasoning import Reasoning
from birdplay.players.player import Player
from birdplay.session.actions import Action
from birdplay.session.events import Seat
from birdplay.session.inquiry import Inquiry
from birdplay.session.trace import Trace
from birdplay.session.view import AgentView
from birdplay.settings import DEFAULT_WORKERS
from birdplay.solvers.options import Options, with_evidence
from birdplay.solvers.problem import Problem
from birdplay.solvers.solver import Answer, Context, Solver
from birdplay.tasks.task import Task


class Decision(NamedTuple):
    action: Action
    thought: str = ""
    trace: Trace | None = None
    reasoning: Reasoning | None = None
    inquiries: tuple[Inquiry, ...] = ()


@dataclass(frozen=True, kw_only=True)
class AgentKind(Player):
    """It keeps nothing between moves, so a session can be resumed at any point."""

    seat = Seat.AGENT

    needs_gold: bool = False
    """Only then is it handed the answer key."""
    options: type[Options] = Options
    solver: Solver | None = None
    """The solver that writes its queries, if any. It reads the database at no cost in coins."""
    at_once: int = DEFAULT_WORKERS
    """How many tasks of a run it plays at once on threads, unless it is told."""

    def decide(self, view: AgentView, context: Context) -> Decision:
        """Its next move. A `ModelError` pauses the session. An external agent is never asked."""
        raise NotImplementedError

    def solve(self, problem: Problem, context: Context) -> Answer:
        """Its answer to a single turn. A kind that leaves this out plays only sessions."""
        raise NotImplementedError

    def why_unplayable(self, task: Task, *, single: bool = False) -> str | None:
        """Why it cannot play the task in a session or a `single` turn, or None if it can."""
        if single and type(self).solve is AgentKind.solve:
            return f"The {self.name} agent plays no single turns."
        if self.needs_gold and not task.sol_sql:
            return f"The {self.name} agent needs gold SQL, and this has none."
        return None

    def options_in(self, *, single: bool) -> type[Options]:
        """In a single turn, any model may be given the evidence."""
        return with_evidence(self.options) if single and self.uses_model else self.options

    @property
    def chooser(self) -> "AgentKind":
        """The same agent without its solver."""
        return self


PERSON = AgentKind("person", "A person", "Agent", external=True)
"""A person, or a program that calls `act`."""
