"""The class's board. A guest's line shows their best try, so it only ever improves or stays."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from birdplay.players.registry import player_of
from birdplay.session.actions import Tool
from birdplay.session.assignment import Assignment
from birdplay.session.events import Replied, Route, Seat, Seats, Started, Submitted
from birdplay.session.rules import Ending
from birdplay.session.view import Acquired, AgentView
from birdplay.store.guests import Guest, StoredClass
from birdplay.workspace.play.seating import is_for_two
from birdplay.workspace.services import Services


@dataclass(frozen=True)
class Try:
    """One session, as one guest took part in it."""

    session: str
    started: Started
    view: AgentView
    """Without its steps, whose results would fill the memory."""
    questions: tuple[str, ...]
    topics: frozenset[str]
    """The ambiguities that were asked about."""
    earned_at: datetime
    """When it last passed a phase, or else began."""
    seat: Seat | None = None
    """None if they only watched."""
    partner: str = ""
    on_other_terms: bool = False
    """It is a fork, or its mode or patience is not what the host set."""
    knew_gold: bool = False
    """They had seen this task's debrief or the user's brief."""

    @property
    def merit(self) -> tuple[object, ...]:
        """A sort key, by which the best try comes last."""
        state = self.view.state
        fair = not (self.on_other_terms or self.knew_gold) and self.started.seats == Seats()
        coins_saved = state.budget_left if state.ending is Ending.SOLVED else 0
        under_way = not (state.reward or state.finished)
        return (
            state.reward,
            state.phases_passed,
            fair and bool(state.reward),
            coins_saved,
            under_way,
        )


@dataclass(frozen=True)
class Standing:
    """A guest's line, for one task."""

    guest: Guest
    sessions: tuple[Try, ...] = ()
    """In the order in which they began."""

    @property
    def tries(self) -> list[Try]:
        """Only the agent's seat earns anything."""
        return [each for each in self.sessions if each.seat is Seat.AGENT]

    @property
    def best(self) -> Try | None:
        return max(reversed(self.tries), key=lambda each: each.merit, default=None)

    @property
    def questions(self) -> list[str]:
        return [question for each in self.tries for question in each.questions]


@dataclass(frozen=True)
class Board:
    standings: list[Standing]

    @property
    def totals(self) -> dict[str, int]:
        """How many guests have come how far."""
        tries = [(each.guest.id, try_) for each in self.standings for try_ in each.tries]
        counted = {
            "Joined": {each.guest.id for each in self.standings},
            "Started": {each.guest.id for each in self.standings if each.sessions},
            "Asked": {guest for guest, each in tries if each.questions},
            "Passed phase 1": {guest for guest, each in tries if each.view.state.phases_passed},
            "Finished": {guest for guest, each in tries if each.view.state.finished},
        }
        return {name: len(guests) for name, guests in counted.items()}

    @property
    def topics(self) -> list[tuple[str, int]]:
        asked = ({t for try_ in each.tries for t in try_.topics} for each in self.standings)
        return Counter(topic for topics in asked for topic in sorted(topics)).most_common()


class Boards:
    """A board is drawn every few seconds, so a session is read again only when it has moved."""

    def __init__(self, services: Services, stored: StoredClass) -> None:
        self._services, self._stored = services, stored
        self._seen: dict[str, tuple[str, Try]] = {}

    def of_task(self, settings: Sequence[Assignment]) -> Board:
        """`settings` are the times that one task was set, the earliest first."""
        standings = (self.standing(guest, settings) for guest in self._stored.guests())
        since = settings[0].at
        return Board([each for each in standings if each.sessions or each.guest.was_in(since)])

    def of_every_task(self) -> Board:
        standings = []
        for guest in self._stored.guests():
            by_task: dict[object, list[Try]] = defaultdict(list)
            for each in self._tries(guest):
                task = each.started.task
                own = task.request if each.started.own_question else each.started.annotator
                by_task[each.started.dataset, task.key, own].append(each)
            lines = [Standing(guest, _marking_known_gold(each)) for each in by_task.values()]
            standings += lines[::-1] or [Standing(guest)]
        return Board(standings)

    def standing(self, guest: Guest, settings: Sequence[Assignment]) -> Standing:
        """It holds the sessions that began while the task was set."""
        tries = []
        for each in _marking_known_gold(self._tries(guest, settings[0])):
            if set_ := next((s for s in settings if s.was_open(each.started.at)), None):
                terms = each.started.mode, each.started.patience, each.started.parent
                as_set = set_.mode, set_.patience, None
                tries.append(replace(each, on_other_terms=terms != as_set))
        return Standing(guest, tuple(tries))

    def _tries(self, guest: Guest, of: Assignment | None = None) -> list[Try]:
        found = (self._seated(guest, *each) for each in self._stored.sessions(guest.id, of=of))
        return sorted(found, key=lambda each: each.started.at)

    def _seated(self, guest: Guest, session_id: str, updated: str) -> Try:
        known = self._seen.get(session_id)
        if not known or known[0] != updated:
            known = self._seen[session_id] = updated, self._read(session_id)
        seats = known[1].started.seats
        if not is_for_two(seats):
            played = (seat for seat in Seat if player_of(seats.of(seat), seat).external)
            return replace(known[1], seat=next(played, None))
        holders = self._stored.seats(session_id)
        seat = next((s for s in Seat if s in holders and holders[s].id == guest.id), None)
        partner = next((each.name for each in holders.values() if each.id != guest.id), "")
        both = len(holders) == len(Seat) and not partner
        return replace(known[1], seat=seat, partner=partner, knew_gold=both)

    def _read(self, session_id: str) -> Try:
        session = self._services.session(session_id)
        view = session.view()
        asked = (each for each in view.steps if each.accepted and each.tool is Tool.ASK_USER)
        replies = (each for each in session.events() if isinstance(each, Replied))
        passes = (e.at for e in session.events() if isinstance(e, Submitted) and e.verdict.passed)
        return Try(
            session_id,
            session.started,
            replace(view, steps=(), acquired=Acquired()),
            tuple(each.args["question"] for each in asked if not each.by),
            frozenset(each.subject for each in replies if each.route is Route.AMB and each.subject),
            max(passes, default=session.started.at),
        )


def _marking_known_gold(tries: Sequence[Try]) -> tuple[Try, ...]:
    """Of one guest's `tries` on one task, mark each whose gold another had shown them."""

    def showed_gold_before(one: Try, other: Try) -> bool:
        if one is other:
            return False
        if one.seat is not Seat.AGENT:
            return one.started.at < other.earned_at
        return one.view.state.finished and one.view.updated < other.earned_at

    return tuple(
        replace(each, knew_gold=True) if any(showed_gold_before(e, each) for e in tries) else each
        for each in tries
    )
