"""The class's board. A guest's line shows their best try, so it only ever improves or stays."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from birdplay.players.registry import player_of
from birdplay.session.actions import Tool
from birdplay.session.assignment import AssignedTask, Assignment, Period
from birdplay.session.events import GaveUp, Move, Replied, Route, Seat, Seats, Started, Submitted
from birdplay.session.rules import Ending
from birdplay.session.view import Acquired, AgentView, agent_view
from birdplay.store.assignments import StoredAssignments
from birdplay.store.guests import Guest, GuestSessionRow, StoredClass
from birdplay.store.results import whole_log
from birdplay.tasks.task import Task
from birdplay.workspace.play.seating import is_for_two
from birdplay.workspace.services import Services

OTHER_TERMS, KNEW_GOLD, HANDED_LATE, PLAYED_LATE = CAUTIONS = (
    "on other terms",
    "had seen the gold",
    "late",
    "late work not counted",
)
"""The remarks that may bear on a grade."""


@dataclass(frozen=True)
class Try:
    """One session, as one guest took part in it, as far as it counts."""

    session: str
    started: Started
    view: AgentView
    """Without its steps, whose results would fill the memory."""
    questions: tuple[str, ...]
    topics: frozenset[str]
    """The ambiguities that were asked about."""
    earned_at: datetime
    """When it last passed a phase, or else began."""
    counted: int
    """How many events of its log count. 0 if it began while the assignment was closed."""
    late: bool
    """It has moves from after the closing time, which are left out of all else here."""
    spent: float = 0.0
    """Of its budget, without what was spent before a fork."""
    has_moves: bool = False
    hints: int = 0
    """How many were taken."""
    seat: Seat | None = None
    """None if they only watched, or forked what an automatic agent had passed."""
    partner: str = ""
    on_other_terms: bool = False
    """It is a fork, or its mode, patience or user is not what the host set."""
    knew_gold: bool = False
    """They could see this task's debrief or the user's brief."""

    @property
    def merit(self) -> tuple[object, ...]:
        """A sort key, by which the best try comes last."""
        state = self.view.state
        fair = not (self.on_other_terms or self.knew_gold)
        played_out = state.ending is Ending.SOLVED and not self.started.handed_in
        coins_saved = state.budget_left if played_out else 0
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
    too_late: tuple[Try, ...] = ()
    """Those that began after the assignment had closed, and count for no other."""

    @cached_property
    def tries(self) -> list[Try]:
        """Only the agent's seat earns anything."""
        return [each for each in self.sessions if each.seat is Seat.AGENT]

    @cached_property
    def attempts(self) -> list[Try]:
        """The tries that the gradebook counts. Opening a task is not attempting it."""
        return [each for each in self.tries if each.has_moves]

    @property
    def best(self) -> Try | None:
        return max(reversed(self.tries), key=lambda each: each.merit, default=None)

    @property
    def questions(self) -> list[str]:
        return [question for each in self.tries for question in each.questions]

    @property
    def remarks(self) -> tuple[str, ...]:
        """What a teacher should know beside the figures."""
        best = self.best
        origin, hints = best and best.started.handed_in, sum(each.hints for each in self.tries)
        late = self.too_late or any(each.late for each in self.tries)
        said = {
            f"agent, with {best and best.partner}": best and best.partner,
            **{f"user for {e.partner}": e.seat is Seat.USER and e.partner for e in self.sessions},
            "handed in": origin,
            OTHER_TERMS: best and best.on_other_terms,
            KNEW_GOLD: best and best.knew_gold and best.view.state.reward,
            HANDED_LATE: origin and origin.late,
            PLAYED_LATE: late,
            f"{hints} hint{'s' * (hints > 1)}": hints,
            "broken task": best and best.view.state.ending is Ending.BROKEN_TASK,
        }
        return tuple(remark for remark, holds in said.items() if holds)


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
        self._seen: dict[tuple[str, str], tuple[object, Try]] = {}
        self._tasks: dict[tuple[str, str], Task] = {}

    def of_assignment(self, assignment: Assignment) -> dict[AssignedTask, Board]:
        """It lists those who have played for it, or were in at any time since it began."""
        played = self._played(assignment)
        others = StoredAssignments(self._services.store).all()
        since, lines = assignment.periods[0].opens, []
        for guest in self._stored.guests():
            line = self._standings(guest, assignment, played[guest.id], others)
            if guest.was_in(since) or any(e.sessions or e.too_late for e in line.values()):
                lines.append(line)
        return {task: Board([line[task] for line in lines]) for task in assignment.tasks}

    def of_guest(self, guest: Guest, assignment: Assignment) -> dict[AssignedTask, Standing]:
        return self._standings(guest, assignment, self._played(assignment, guest.id)[guest.id])

    def of_every_task(self) -> Board:
        standings, played = [], self._played(None)
        assignments = StoredAssignments(self._services.store).all()
        for guest in self._stored.guests():
            by_task: dict[object, list[Try]] = defaultdict(list)
            for each in self._tries(guest, played[guest.id], None):
                task = each.started.task
                own = task.request if each.started.own_question else each.started.annotator
                by_task[each.started.dataset, task.key, own].append(each)
            lines = [Standing(guest, _marking_known_gold(e, assignments)) for e in by_task.values()]
            standings += lines[::-1] or [Standing(guest)]
        return Board(standings)

    def _played(self, of: Assignment | None, guest: str = "") -> dict[str, list[GuestSessionRow]]:
        by_guest = defaultdict(list)
        for row in self._stored.played([each.key for each in of.tasks] if of else None, guest):
            by_guest[row.guest].append(row)
        return by_guest

    def _standings(
        self,
        guest: Guest,
        assignment: Assignment,
        rows: Sequence[GuestSessionRow],
        others: Sequence[Assignment] = (),
    ) -> dict[AssignedTask, Standing]:
        """Each holds the sessions that began while the assignment was open."""
        standings, by_task = {}, defaultdict(list)
        for row in rows:
            by_task[row.task].append(row)
        for task in assignment.tasks:
            tries = self._tries(guest, by_task[task.key], assignment)
            marked = _marking_known_gold(tries, [assignment])
            marked = tuple(each for each in marked if not self._is_anothers(each, task))
            late = (e for e in marked if not e.counted and _is_late(e, task, assignment, others))
            standings[task] = Standing(guest, tuple(e for e in marked if e.counted), tuple(late))
        return standings

    def _is_anothers(self, try_: Try, task: AssignedTask) -> bool:
        """Or the patience of an assignment for practice would buy a grade in a strict one."""
        return try_.on_other_terms and any(
            period and not (period.lenient or on_other_terms(try_.started, period))
            for each in StoredAssignments(self._services.store).with_task(task)
            for period in [each.period_at(try_.started.at)]
        )

    def _tries(
        self, guest: Guest, rows: Sequence[GuestSessionRow], of: Assignment | None
    ) -> list[Try]:
        found = (self._seated(guest, self._known(row, of)) for row in rows)
        return sorted(found, key=lambda each: each.started.at)

    def _known(self, row: GuestSessionRow, of: Assignment | None) -> Try:
        key, version = (row.session, of.id if of else ""), (row, of and of.periods)
        if not (known := self._seen.get(key)) or known[0] != version:
            known = self._seen[key] = version, replace(self._read(row.session, of), hints=row.hints)
        return known[1]

    def _seated(self, guest: Guest, try_: Try) -> Try:
        if not is_for_two(try_.started.seats):
            return try_
        holders = self._stored.seats(try_.session)
        seat = next((s for s in Seat if s in holders and holders[s].id == guest.id), None)
        partner = next((each.name for each in holders.values() if each.id != guest.id), "")
        both = len(holders) == len(Seat) and not partner
        return replace(try_, seat=seat, partner=partner, knew_gold=both)

    def _read(self, session_id: str, of: Assignment | None) -> Try:
        started, whole = whole_log(self._services.store, session_id)
        # A class's sessions hold the same few tasks, which are most of their size.
        shared = self._tasks.setdefault((started.digest, started.task.key), started.task)
        if shared == started.task:
            started = started.model_copy(update={"task": shared})
        counted = of.counted(whole) if of else len(whole)
        if of and started.handed_in:
            counted = len(whole) * (started.handed_in.assignment == of.id)
        events = whole[: counted or None]
        view = agent_view(started, events, None)
        asked = (each for each in view.steps if each.accepted and each.tool is Tool.ASK_USER)
        replies = (each for each in events if isinstance(each, Replied))
        passes = [e for e in events if isinstance(e, Submitted) and e.verdict.passed]
        inherited = any(e.by and not player_of(e.by, Seat.AGENT).external for e in passes)
        own = [each for each in view.steps if not each.by]
        played = (seat for seat in Seat if player_of(started.seats.of(seat), seat).external)
        return Try(
            session_id,
            started,
            replace(view, steps=(), acquired=Acquired()),
            tuple(each.args["question"] for each in asked if not each.by),
            frozenset(each.subject for each in replies if each.route is Route.AMB and each.subject),
            max((each.at for each in passes), default=started.at),
            counted,
            late=any(isinstance(e, Move) and not isinstance(e, GaveUp) for e in whole[counted:]),
            spent=sum(each.cost for each in own),
            has_moves=bool(own or passes),
            seat=None if inherited else next(played, None),
            on_other_terms=on_other_terms(started, of.period_at(started.at) if of else None),
        )


def _is_late(try_: Try, task: AssignedTask, of: Assignment, others: Sequence[Assignment]) -> bool:
    began = try_.started.at
    if try_.started.handed_in or not try_.has_moves or began < of.periods[0].opens:
        return False
    return not any(task in each.tasks and each.period_at(began) for each in others)


def on_other_terms(started: Started, period: Period | None) -> bool:
    """A pair is not, since its line says who was the user."""
    if started.handed_in:
        return False
    user = period.user if period else Seats().user
    if started.seats.user != user and not is_for_two(started.seats):
        return True
    terms = started.mode, started.patience, started.parent
    return period is not None and terms != (period.mode, period.patience, None)


def _marking_known_gold(tries: Sequence[Try], assignments: Sequence[Assignment]) -> tuple[Try, ...]:
    """Of one guest's `tries` on one task, mark each whose gold another could have shown them."""
    if len(tries) < 2:
        return tuple(tries)
    task = AssignedTask(dataset=tries[0].started.dataset, task=tries[0].started.task.key)

    def showed_gold_before(one: Try, other: Try) -> bool:
        as_agent = one.seat is Seat.AGENT
        if one is other or other.started.handed_in or (as_agent and not one.view.state.finished):
            return False
        since = one.view.updated if as_agent else one.started.at
        return since < other.earned_at and not any(
            task in each.tasks and each.withheld(task, since, other.earned_at)
            for each in assignments
        )

    return tuple(
        replace(each, knew_gold=True) if any(showed_gold_before(e, each) for e in tries) else each
        for each in tries
    )
