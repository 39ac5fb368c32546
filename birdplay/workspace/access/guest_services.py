"""A workspace's services as one guest may use them. Every session and model call passes here."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from birdplay.errors import ModelError, NotAllowedError
from birdplay.llm.client import ModelClient
from birdplay.llm.endpoint import Endpoint, Role
from birdplay.llm.models import Models
from birdplay.metrics.scores import Embedder
from birdplay.players.registry import agent_of, user_of
from birdplay.session.events import Answer, Entry, Move, Seat, Started
from birdplay.store.guests import Guest, StoredClass
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.workspace.access.guest_store import SeatedLog
from birdplay.workspace.play.seating import Terms, is_for_two
from birdplay.workspace.play.session import Session
from birdplay.workspace.services import Services

HOST_ONLY = "Only the host can do that."
NO_GOLD = "That would show gold SQL or hidden knowledge, which the host keeps for the debrief."
_NO_MODELS = "The host has not allowed guests to call models."


def host_only(*_: Any, **__: Any) -> NoReturn:
    raise NotAllowedError(HOST_ONLY)


class GuestModels(Models):
    """The host's models, with each request counted against the guest's cap."""

    choose = forget_key = host_only

    def __init__(self, host: Models, stored: StoredClass, guest: Guest) -> None:
        vars(self).update(vars(host), _clients={})
        self._host, self._stored, self._guest = host, stored, guest

    def endpoint(self, role: Role, model: str = "") -> Endpoint:
        """A guest cannot name another model, which might cost more."""
        return self._host.endpoint(role)

    def client(self, role: Role, model: str = "") -> ModelClient:
        if not self._stored.rules().model_calls:
            raise NotAllowedError(_NO_MODELS)
        if model and model != self.endpoint(role).model:
            raise NotAllowedError(
                f"Guests can call only the {role}’s model that the host has set up."
            )
        return super().client(role)

    def _admit(self) -> None:
        if not self._stored.spend_call(self._guest.id, cap := self._stored.rules().model_calls):
            raise ModelError(f"You have used your {cap:,} model calls. The host can allow more.")


@dataclass(frozen=True)
class GuestServices(Services):
    stored_class: StoredClass
    guest: Guest

    def require_gold(self) -> None:
        if not self.stored_class.rules().gold:
            raise NotAllowedError(NO_GOLD)

    def may_open(self, session_id: str) -> bool:
        return self.stored_class.is_in(self.guest.id, session_id)

    def recent(self, most: int) -> list[str]:
        return [each for each, _ in self.stored_class.sessions(self.guest.id, most)]

    def session(self, session_id: str) -> Session:
        if not self.may_open(session_id):
            raise NotAllowedError("Only the host can open another person’s session.")
        log = SeatedLog(self.store, session_id, lambda seat: self.sit(session, seat))
        session = Session(
            session_id, log, self.library, self.runtime, self.jobs, self.models, self.tree_runner
        )
        return session

    def sit(self, session: Session, seat: Seat) -> None:
        """Of two seats, each is its first taker's. Who took both gives up one that is unused."""
        if not is_for_two(session.started.seats):
            return
        holders = self.stored_class.seats(session.id)
        if (holder := holders.get(seat)) and holder.id == self.guest.id:
            return
        turn = Move if seat is Seat.AGENT else Answer
        unused = not any(isinstance(each, turn) and not each.by for each in session.events())
        has_both = list(holders.values()) == [holder, holder]
        spare = holder.id if holder and has_both and unused else ""
        if not self.stored_class.take_seat(self.guest.id, session.id, seat, instead_of=spare):
            holder = self.stored_class.seats(session.id)[seat]
            raise NotAllowedError(f"{holder.name} has the {seat}’s seat. Take the other one.")

    def started(self, source: Dataset, task: Task, terms: Terms) -> Started:
        return super().started(source, task, terms).model_copy(update={"strictly": True})

    def begin(self, started: Started, more: Sequence[Entry] = (), session_id: str = "") -> Session:
        if agent_of(started.seats.agent).solver:
            host_only()
        if self.shows_secrets(started):
            self.require_gold()
        owned = started.model_copy(update={"owner": self.guest.name})
        session_id = self.create(owned, more, session_id)
        self.stored_class.let_in(self.guest.id, session_id)
        return self.session(session_id)

    def shows_secrets(self, started: Started) -> bool:
        """The user's seat has the secret brief, and an automatic agent is watched from there."""
        seats = started.seats
        own_words = started.own_question or started.annotator == self.guest.name
        watched = not agent_of(seats.agent).external
        return not own_words and (watched or user_of(seats.user).tells_secrets)

    def embedder(self, cancel: threading.Event) -> Embedder | str:
        return super().embedder(cancel) if self.stored_class.rules().model_calls else _NO_MODELS
