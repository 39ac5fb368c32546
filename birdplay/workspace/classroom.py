"""The host's side of a shared app: who may come in, what they may do, and how they are doing."""

import secrets
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from birdplay.db.priority import CROWDED
from birdplay.errors import InputError, NotAllowedError
from birdplay.session.actions import Tool
from birdplay.session.events import Replied, Route, Seats
from birdplay.session.view import AgentView
from birdplay.settings import MAX_GUEST_CALLS, MAX_GUESTS, MAX_LISTED_SESSIONS
from birdplay.store.guests import Assignment, Guest, Rules, StoredClass, new_join_key, new_secret
from birdplay.store.revisions import annotators
from birdplay.workspace.annotations import checked_name
from birdplay.workspace.parts import Parts
from birdplay.workspace.seating import Terms


class Standing(NamedTuple):
    """A guest's line on the board."""

    guest: Guest
    tries: int = 0
    session: str = ""
    view: AgentView | None = None
    topics: frozenset[str] = frozenset()
    """The ambiguities that they have asked about."""
    terms: tuple[object, ...] = ()
    """The session's mode, patience and seats."""

    def departs_from(self, assignment: Assignment) -> bool:
        return self.terms != (assignment.mode, assignment.patience, Seats())

    @property
    def questions(self) -> list[str]:
        steps = self.view.steps if self.view else ()
        return [
            each.args["question"] for each in steps if each.accepted and each.tool is Tool.ASK_USER
        ]


@dataclass(frozen=True)
class Board:
    standings: list[Standing]

    @property
    def totals(self) -> dict[str, int]:
        states = [each.view.state for each in self.standings if each.view]
        return {
            "Joined": len(self.standings),
            "Started": len(states),
            "Asked": sum(bool(each.questions) for each in self.standings),
            "Passed phase 1": sum(each.phases_passed > 0 for each in states),
            "Finished": sum(each.finished for each in states),
        }

    @property
    def topics(self) -> list[tuple[str, int]]:
        return Counter(t for each in self.standings for t in sorted(each.topics)).most_common()


class Classroom:
    """The links and the rules are stored, so that a lesson outlasts a restart."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self.stored = StoredClass(parts.store)
        self.address = ""
        """Blank unless the app is shared."""
        self._seen: dict[str, tuple[str, Standing]] = {}

    def share(self, address: str) -> None:
        """From now on every page asks for a link. Guests reach the app at that `address`."""
        self.address = address
        CROWDED.set()

    def rules(self) -> Rules:
        return self.stored.rules()

    def links(self, address: str = "") -> dict[str, str]:
        rules, address = self.rules(), address or self.address
        return {
            "join": f"{address}/?join={rules.join_key}",
            "host": f"{address}/Class?host={rules.host_key}",
        }

    def is_host(self, key: str) -> bool:
        return _same(key, self.rules().host_key)

    def may_join(self, key: str) -> bool:
        return _same(key.lower(), self.rules().join_key)

    def guest(self, key: str) -> Guest | None:
        return self.stored.holder(key) if key.isascii() else None

    def guests(self) -> list[Guest]:
        return self.stored.guests()

    def join(self, key: str, name: str) -> Guest:
        """A name is never given out twice, since annotations are kept under it."""
        if not self.may_join(key):
            raise NotAllowedError(
                "This join link is no longer valid. Ask the host for the new one."
            )
        name = checked_name(name)
        if sum(bool(each.key) for each in self.guests()) >= MAX_GUESTS:
            raise InputError(f"The class is full, with {MAX_GUESTS:,} guests.")
        taken = name.casefold() in map(str.casefold, annotators(self._parts.store))
        if taken or not (guest := self.stored.add(name)):
            raise InputError(
                f"Somebody here is called {name} already. Add an initial, or, if that is you, "
                "ask the host for your own link."
            )
        return guest

    def allow(self, *, gold: bool | None = None, model_calls: int | None = None) -> None:
        if not 0 <= (model_calls or 0) <= MAX_GUEST_CALLS:
            raise InputError(f"The cap must be from 0 to {MAX_GUEST_CALLS:,} calls.")
        given = {"gold": gold, "model_calls": model_calls}
        self._set(**{name: each for name, each in given.items() if each is not None})

    def renew_links(self) -> Rules:
        """Those who have joined stay. Every browser that held the host's link is signed out."""
        return self._set(join_key=new_join_key(), host_key=new_secret())

    def sign_out(self, guest: Guest) -> None:
        """Their work is kept."""
        self.stored.set_key(guest.id, None)

    def readmit(self, guest: Guest) -> None:
        self.stored.set_key(guest.id, new_secret())

    def assign(self, dataset: str, task: str, mode: str, patience: int) -> None:
        terms, source = Terms.of(Seats(), mode, patience), self._parts.library.open(dataset)
        if obstacles := source.obstacles(chosen := source.task(task)):
            raise InputError(f"{chosen.instance_id} cannot be set. {obstacles[0].explanation}")
        # So that thirty people do not all wait for the database to be loaded.
        self._parts.started(source, chosen, terms)
        self._set(
            assignment=Assignment(
                dataset=source.name, task=chosen.key, mode=terms.mode, patience=patience
            )
        )

    def unassign(self) -> None:
        self._set(assignment=None)

    def board(self) -> Board:
        """Each guest's latest session: on the class's task since it was set, or else on any."""
        assignment = self.rules().assignment
        standings, seen = [], {}
        for guest in (each for each in self.guests() if each.key):
            if not (sessions := self.stored.sessions(guest.id, MAX_LISTED_SESSIONS, assignment)):
                standings.append(Standing(guest))
                continue
            session, updated = sessions[0]
            known = self._seen.get(session)
            seen[session] = (
                known if known and known[0] == updated else (updated, self._look(guest, session))
            )
            standings.append(seen[session][1]._replace(guest=guest, tries=len(sessions)))
        self._seen = seen
        return Board(standings)

    def _look(self, guest: Guest, session_id: str) -> Standing:
        session = self._parts.session(session_id)
        replies = (each for each in session.events() if isinstance(each, Replied))
        topics = frozenset(e.subject for e in replies if e.route is Route.AMB and e.subject)
        terms = session.started.mode, session.started.patience, session.started.seats
        return Standing(guest, 1, session_id, session.view(), topics, terms)

    def _set(self, **fields: object) -> Rules:
        return self.stored.change(lambda rules: rules.model_copy(update=fields))


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
