"""The terms on which an outside agent plays a run."""

from dataclasses import dataclass, field

from birdplay.players.agents.kind import AgentKind
from birdplay.players.agents.outside import OUTSIDE
from birdplay.players.registry import USERS, parse
from birdplay.players.users.kinds import UserKind
from birdplay.session.events import Seat, Seats
from birdplay.settings import DEFAULT_PATIENCE
from birdplay.tasks.selection import Selection
from birdplay.workspace.play.seating import Terms, seated
from birdplay.workspace.runs.plans import Plan
from birdplay.workspace.services import Services


@dataclass(frozen=True)
class RunTerms:
    dataset: str
    name: str = ""
    """What the agent calls itself."""
    user: str = "scripted"
    mode: str = "a"
    patience: int = DEFAULT_PATIENCE
    selection: Selection = field(default_factory=Selection)
    trials: int = 1
    max_questions: int | None = None
    seed: int = 0


class OutsidePlan(Plan):
    """Its `agent` is an outside agent's own name, and its user may be a person."""

    agent: str

    @classmethod
    def checked(cls, terms: RunTerms, services: Services) -> "OutsidePlan":
        """This needs no database server."""
        plan = cls(
            terms.dataset,
            terms.name,
            terms.user,
            terms.mode,
            (terms.patience,),
            terms.selection,
            terms.max_questions,
            terms.seed,
            trials=terms.trials,
        )
        agent, user = plan._players(single=False)
        seats = Seats(agent=agent.name, user=seated(user, services.models))
        mode = Terms.of(seats, terms.mode, terms.patience).mode
        source = services.library.open(terms.dataset)
        plan._check(seats, mode, source, terms.selection.of(source))
        return plan

    def _players(self, single: bool) -> tuple[AgentKind, UserKind]:
        return OUTSIDE.named(self.agent), parse(self.user, USERS, Seat.USER)
