"""Mark answer files into an assignment. Each student's answers to a task become one session."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from birdplay.errors import CancelledError, InputError
from birdplay.grading.obstacles import obstacles_of
from birdplay.importing.answers.files import LeftOut
from birdplay.importing.answers.folder import Answer, AnswerFiles
from birdplay.importing.answers.students import Roster
from birdplay.parallel import for_each
from birdplay.session import rules
from birdplay.session.actions import Action, Tool
from birdplay.session.assignment import AssignedTask, Assignment, now
from birdplay.session.events import Entry, Event, GaveUp, HandIn, Move, Refused, Seats, Started
from birdplay.session.referee import Referee
from birdplay.settings import MAX_GUESTS
from birdplay.store.guests import StoredClass
from birdplay.store.results import HANDED_IN, StoredResults
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.workspace.annotate.service import checked_name
from birdplay.workspace.play.seating import Terms
from birdplay.workspace.services import Services

Sources = Mapping[AssignedTask, tuple[Dataset, Task]]
"""It lacks the tasks whose dataset has been removed."""
_UNREACHED = "The follow-up is not marked, since the first answer did not pass."


@dataclass(frozen=True)
class Handed:
    """One student's answers to one task."""

    student: str
    task: str
    """Its name in the gradebook."""
    assigned: AssignedTask
    sql: tuple[str, ...]
    """For each phase that was answered."""
    origin: HandIn
    marked_before: bool = False
    reward: float | None = None
    """None until it is marked."""

    @property
    def session(self) -> str:
        """The same answers have the same id, so that marking them again adds no try."""
        parts = self.origin.assignment, self.student.casefold(), self.assigned.key, self.sql
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class Student(NamedTuple):
    in_files: str
    name: str
    """In the class. Blank if several could be meant."""
    is_new: bool
    near: list[str]
    """The members whom a newcomer may really be."""
    recalled: bool = False
    """The teacher said who this is when marking earlier files."""


@dataclass(frozen=True)
class Marking:
    """What marking some files would store, or has stored."""

    assignment: Assignment
    students: list[Student]
    answers: list[Handed]
    left_out: list[LeftOut]
    warnings: list[str]

    @property
    def unmarked(self) -> list[Handed]:
        return [each for each in self.answers if not each.marked_before]

    @property
    def newcomers(self) -> list[str]:
        answering = {each.student for each in self.answers}
        return sorted({each.name for each in self.students if each.is_new} & answering)


def plan(
    services: Services,
    assignment: Assignment,
    sources: Sources,
    files: AnswerFiles,
    chosen: Mapping[str, str],
) -> Marking:
    guests = StoredClass(services.store).guests()
    roster = Roster(each.name for each in guests)
    stored = StoredResults(services.store)
    signed, plain = stored.signatures(), files.matched(roster, {})[1]
    recalled = {a: signed[a] for a, b in plain.items() if a in signed and b not in roster.members}
    chosen = recalled | {name: checked_name(meant) for name, meant in chosen.items()}
    answers, names, left_out = files.matched(roster, chosen)
    grouped: dict[tuple[str, int], dict[int, Answer]] = defaultdict(dict)
    for each in answers:
        grouped[each.student, each.task][each.phase] = each
    handed = []
    for (student, place), phases in grouped.items():
        assigned, name, kept = assignment.tasks[place], files.names.names[place], []
        for each in phases.values():
            if reason := _why_not(each, name, sources.get(assigned), has_first=1 in phases):
                left_out.append(LeftOut(each.file, reason))
            else:
                kept.append(each)
        if kept:
            origin = HandIn(
                assignment=assignment.id,
                files=tuple(each.file for each in kept),
                signed_as=kept[0].signed_as,
                late=any(each.late for each in kept),
            )
            handed.append(Handed(student, name, assigned, tuple(e.sql for e in kept), origin))
    known = stored.existing([each.session for each in handed])
    absent = Roster(set(roster.members) - set(names.values()))
    students = [
        Student(found, name, is_new, absent.near(name) if is_new else [], found in recalled)
        for found, name in sorted(names.items(), key=lambda each: each[0].casefold())
        for is_new in [bool(name) and name not in roster.members]
    ]
    marking = Marking(
        assignment,
        students,
        [replace(each, marked_before=each.session in known) for each in handed],
        sorted(left_out),
        files.warnings,
    )
    if marking.newcomers and sum(bool(e.key) for e in guests) + len(marking.newcomers) > MAX_GUESTS:
        raise InputError(
            f"With {len(marking.newcomers):,} new students, the class would be over its limit of "
            f"{MAX_GUESTS:,}."
        )
    return marking


def _why_not(
    answer: Answer, name: str, source: tuple[Dataset, Task] | None, *, has_first: bool
) -> str:
    if not source:
        return f"The dataset of {name} has been removed, or no longer has that task."
    if obstacles := obstacles_of(*source):
        return f"{name} cannot be marked. {obstacles[0].explanation}"
    if answer.phase > source[1].phase_count:
        return f"{name} has no follow-up."
    try:
        checked_name(answer.student)
    except InputError as error:
        return f"Its student’s name cannot be used. {error}"
    return (
        "" if has_first else f"It answers the follow-up of {name}, but the first answer is missing."
    )


def mark(
    services: Services,
    marking: Marking,
    sources: Sources,
    on_progress: Callable[[int, int], object] | None,
    cancel: threading.Event | None,
) -> Marking:
    """Nothing is stored until every answer has its verdict."""
    period = marking.assignment.terms
    terms = Terms(Seats(), period.mode, period.patience)
    if lost := next((each for each in marking.unmarked if each.assigned not in sources), None):
        raise InputError(f"The dataset of {lost.task} has been removed. Nothing was marked.")
    starts = {
        each: services.started(*sources[each], terms).model_copy(update={"strictly": True})
        for each in {each.assigned for each in marking.unmarked}
    }

    def moves(answer: tuple[AssignedTask, tuple[str, ...]], stop: threading.Event) -> list[Move]:
        started = starts[answer[0]]
        referee = Referee.of(started, sources[answer[0]][0], services.runtime)
        return _moves(referee, started, answer[1], stop)

    # By task, so that each database is prepared once. Equal answers share their verdict.
    distinct = sorted({(e.assigned, e.sql) for e in marking.unmarked}, key=lambda e: e[0].key)
    graded = dict(zip(distinct, for_each(distinct, moves, on_progress, cancel), strict=True))
    if cancel and cancel.is_set():
        raise CancelledError
    logs, at = {}, now()
    for each in marking.unmarked:
        own = {"owner": each.student, "handed_in": each.origin}
        events: list[Event] = [starts[each.assigned].model_copy(update=own)]
        logs[each.session] = [
            Entry(
                f"move {position}" if position else HANDED_IN, event.model_copy(update={"at": at})
            )
            for position, event in enumerate(events + graded[each.assigned, each.sql])
        ]
    StoredResults(services.store).hand_in(logs)

    def reward(answer: Handed) -> float:
        session = services.session(answer.session)
        return rules.replay(session.started, session.events()).reward

    return replace(marking, answers=[replace(e, reward=reward(e)) for e in marking.answers])


def _moves(
    referee: Referee, started: Started, answers: Sequence[str], cancel: threading.Event
) -> list[Move]:
    moves: list[Move] = []
    for phase, sql in enumerate(answers, 1):
        state, action = rules.replay(started, moves), Action.of(Tool.SUBMIT_SQL, sql=sql)
        if state.phase == phase:
            moves.append(referee.perform(state, action, cancel))
        elif not state.finished:
            moves.append(Refused(action=action, reason=_UNREACHED))
    if not rules.replay(started, moves).finished:
        moves.append(GaveUp(action=Action.of(Tool.GIVE_UP), ending="stopped"))
    return moves
