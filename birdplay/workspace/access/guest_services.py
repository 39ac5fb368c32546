"""A workspace's services as one guest may use them. Every session and model call passes here."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

from birdplay.errors import InputError, ModelError, NotAllowedError
from birdplay.jobs import Job, Jobs, Progress
from birdplay.llm.client import ModelClient
from birdplay.llm.endpoint import Endpoint, Role
from birdplay.llm.models import Models
from birdplay.metrics.scores import Embedder
from birdplay.players.agents.kind import AgentKind
from birdplay.players.player import Player
from birdplay.players.registry import agent_of, player_of
from birdplay.players.users.kinds import UserKind
from birdplay.session.events import Answer, Entry, Move, Seat, Started
from birdplay.settings import MAX_GUEST_JOBS
from birdplay.store.guests import Guest, StoredClass
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.workspace.access.class_session import ClassSession, require_playable
from birdplay.workspace.access.guest_store import GuestStore, SeatedLog
from birdplay.workspace.access.redaction import Redaction
from birdplay.workspace.classroom.withheld import Withholding
from birdplay.workspace.play.seating import Terms, is_for_two
from birdplay.workspace.play.session import Session
from birdplay.workspace.services import Services

HOST_ONLY = "Only the host can do that."
NO_GOLD = "That would show gold SQL or hidden knowledge, which the host keeps for the debrief."
_NO_MODELS = "The host has not allowed guests to call models."
_BUSY = (
    f"You have {MAX_GUEST_JOBS} actions under way in other tabs. Wait for one of them, or cancel "
    "it, and try again. Nothing was charged."
)
_slots: dict[str, threading.Semaphore] = {}
"""By guest, since each of their tabs has services of its own."""
_JOINED_LATE = "You joined after the class began to call models. Ask the host to give you calls."


class GuestModels(Models):
    """The host's models, with each request counted against the guest's cap."""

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
        if self._stored.spend_call(self._guest.id, rules := self._stored.rules()):
            return
        me = self._stored.holder(self._guest.key or "") or self._guest
        if not me.has_allowance:
            raise ModelError(_JOINED_LATE)
        spent = (
            f"You have used your {rules.model_calls:,}"
            if me.model_calls >= rules.model_calls
            else f"The class has used its {rules.class_calls:,}"
        )
        raise ModelError(f"{spent} model calls. The host can allow more.")


class GuestJobs(Jobs):
    """The host's jobs, whose errors are raised long after the call that started them."""

    def __init__(self, host: Jobs, redaction: Redaction, guest: Guest) -> None:
        self._host, self._redaction = host, redaction
        self._slots = _slots.setdefault(guest.id, threading.Semaphore(MAX_GUEST_JOBS))

    def start(
        self, key: str, work: Callable[[threading.Event], object], progress: Progress | None = None
    ) -> Job:
        def in_a_slot(cancel: threading.Event) -> object:
            if not self._slots.acquire(blocking=False):
                raise InputError(_BUSY)
            try:
                with self._redaction.errors():
                    return work(cancel)
            finally:
                self._slots.release()

        return self._host.start(key, in_a_slot, progress)

    def running(self, key: str) -> Job | None:
        return self._host.running(key)


@dataclass(frozen=True)
class GuestServices(Services):
    store: GuestStore
    stored_class: StoredClass
    guest: Guest
    redaction: Redaction
    withholding: Withholding

    @classmethod
    def of(cls, host: Services, guest: Guest, on_signed_out: Callable[[], None]) -> Self:
        redaction = Redaction(host.runtime.settings.home, host.models)
        store = GuestStore(host.store, guest, redaction, on_signed_out)
        stored = StoredClass(store)
        models, jobs = (
            GuestModels(host.models, stored, guest),
            GuestJobs(host.jobs, redaction, guest),
        )
        shared = host.runs, host.trees, host.library, host.runtime
        withholding = Withholding(host.store, host.library)
        return cls(store, *shared, models, jobs, stored, guest, redaction, withholding)

    def require_gold(self) -> None:
        if not self.stored_class.rules().gold:
            raise NotAllowedError(NO_GOLD)

    def may_open(self, session_id: str) -> bool:
        return self.stored_class.is_in(self.guest.id, session_id)

    def recent(self, most: int) -> list[str]:
        found = (each for each, _ in self.stored_class.sessions(self.guest.id))
        return list(islice(filter(self._is_playable, found), most))

    def session(self, session_id: str) -> ClassSession:
        if not self.may_open(session_id):
            raise NotAllowedError("Only the host can open another person’s session.")
        log = SeatedLog(self.store, session_id, lambda seat: self.sit(session, seat))
        session = ClassSession(session_id, log, self)
        require_playable(self.withholding.now(), session.started)
        return session

    def sit(self, session: Session, seat: Seat) -> None:
        """In a session for two, a seat belongs to whoever takes it first.

        Somebody who has taken both seats loses one that they have not used yet to a newcomer.
        """
        if not agent_of(session.seats.agent).external:
            self.require_brief(session)  # Its moves may come from the answer key.
        if not is_for_two(session.seats):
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

    def has_key(self, session: Session, seat: Seat) -> bool:
        """Whether the guest holds the seat or, while it is empty, may invite somebody to it."""
        holders = {s: each.id for s, each in self.stored_class.seats(session.id).items()}
        if seat in holders:
            return holders[seat] == self.guest.id
        # Without a second seat, nothing but the user's key can have let them in.
        is_user = holders.get(Seat.USER) == self.guest.id or not is_for_two(session.seats)
        return is_user or session.owner == self.guest.name

    def require_brief(self, session: Session, key: str = "") -> None:
        """The brief needs the user's key and, if a guest began the session, the right to gold."""
        invited = self.has_key(session, Seat.USER) and session.key(Seat.USER)
        watching = not agent_of(session.seats.agent).external
        if not (invited or watching or session.admits(Seat.USER, key)):
            raise NotAllowedError("It takes the link to the user’s seat to open that.")
        if not session.started.own_question:
            self.withholding.now().require_shown(session.started.task)
        has_secrets = session.owner and not self._in_own_words(session.started)
        if has_secrets and any(map(_shows_secrets, _players(session.started))):
            self.require_gold()

    def why_unseatable(self, player: Player, *, own_words: bool) -> str | None:
        """A task in the guest's `own_words` has no secrets to keep from them."""
        rules = self.stored_class.rules()
        if isinstance(player, AgentKind) and player.solver:
            return HOST_ONLY
        if _shows_secrets(player) and not (own_words or rules.gold):
            return NO_GOLD
        return _NO_MODELS if player.uses_model and not rules.model_calls else None

    def started(self, source: Dataset, task: Task, terms: Terms) -> Started:
        return super().started(source, task, terms).model_copy(update={"strictly": True})

    def begin(self, started: Started, more: Sequence[Entry] = (), session_id: str = "") -> Session:
        for player in _players(started):
            if refusal := self.why_unseatable(player, own_words=self._in_own_words(started)):
                raise NotAllowedError(refusal)
        require_playable(withheld := self.withholding.now(), started)
        if any(map(_shows_secrets, _players(started))) and not started.own_question:
            withheld.require_shown(started.task)
        owned = started.model_copy(update={"owner": self.guest.name})
        session_id = self.create(owned, more, session_id)
        self.stored_class.let_in(self.guest.id, session_id)
        return self.session(session_id)

    def embedder(self, cancel: threading.Event) -> Embedder | str:
        return super().embedder(cancel) if self.stored_class.rules().model_calls else _NO_MODELS

    def _is_playable(self, session_id: str) -> bool:
        try:
            return not self.withholding.now().assignments or bool(self.session(session_id))
        except NotAllowedError:
            self.store.require_pass()
            return False

    def _in_own_words(self, started: Started) -> bool:
        return started.own_question or started.annotator == self.guest.name


def _players(started: Started) -> list[Player]:
    return [player_of(started.seats.of(seat), seat) for seat in Seat]


def _shows_secrets(player: Player) -> bool:
    """An external user reads the secret brief, and so does whoever watches an automatic agent."""
    if isinstance(player, UserKind):
        return player.external or player.tells_secrets
    return not player.external
