"""The kinds of user. Those that birdplay plays all go by the scripted user's notes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from birdplay.llm.client import CallContext
from birdplay.llm.models import Models
from birdplay.players.player import Player
from birdplay.session.events import Replied, Route, Seat
from birdplay.session.view import AgentView

if TYPE_CHECKING:
    from birdplay.players.users.scripted.user import ScriptedUser


@dataclass(frozen=True, kw_only=True)
class UserKind(Player):
    seat = Seat.USER

    tells_secrets: bool = False
    """Whoever seats it can learn the clear request."""

    def answer(
        self, view: AgentView, script: "ScriptedUser", models: Models, call: CallContext
    ) -> Replied:
        """The reply to the view's open question. An external user is never asked."""
        return script.answer(view.state.open_question or "")


class _Oracle(UserKind):
    def answer(
        self, view: AgentView, script: "ScriptedUser", models: Models, call: CallContext
    ) -> Replied:
        """Where the scripted user would refuse, it tells the whole clear request."""
        reply = super().answer(view, script, models, call)
        if reply.route is not Route.UNA or view.state.phase != 1 or not script.clear_query:
            return reply
        text = f"This is all that I want: {script.clear_query}"
        return Replied(text=text, route=Route.LOC, source="the clear query")


class _Model(UserKind):
    def answer(
        self, view: AgentView, script: "ScriptedUser", models: Models, call: CallContext
    ) -> Replied:
        from birdplay.players.users.model import ModelUser  # sqlglot is slow to import.

        reply = ModelUser(self.client(models), script).answer(view, call)
        return reply.model_copy(update={"usage": call.meter.usage})


SCRIPTED = UserKind("scripted", "Scripted", "Scripted user")
PERSON = UserKind("person", "A person", "User", external=True, tells_secrets=True)
ORACLE = _Oracle("oracle", "Oracle", "Scripted oracle user", tells_secrets=True)
MODEL = _Model("model", "A model", "Model user", uses_model=True)
