"""Start sessions, and open stored ones."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from functools import cached_property, lru_cache
from typing import NamedTuple

from birdplay.errors import InputError
from birdplay.grading.findings import Kind
from birdplay.grading.obstacles import Obstacle, obstacles_of
from birdplay.players.registry import agent_of
from birdplay.session.actions import Mode
from birdplay.session.events import Seat, Seats
from birdplay.session.rules import starting_budget
from birdplay.settings import DEFAULT_PATIENCE
from birdplay.store.checks import load_check
from birdplay.tasks.lineage import question_by, wording_label
from birdplay.tasks.task import Task
from birdplay.workspace.annotate.service import Annotations
from birdplay.workspace.play.seating import Terms, both_seated
from birdplay.workspace.play.session import Session
from birdplay.workspace.play.user_seat import checked_text
from birdplay.workspace.services import ONLY_A_PERSON, Services

_OWN_QUESTION = "own question"
_MOST_SEATED = 8


class TaskCard(NamedTuple):
    """What may be shown of a task before it is played."""

    key: str
    name: str
    database: str
    request: str
    is_management: bool
    difficulty: str
    wording: str
    """Who reworded the request, if a mutation did."""
    budget: float
    obstacles: list[Obstacle]
    flaws: list[Kind]
    """What the last check found wrong with it, without the details."""
    refusal: str | None
    """Why the chosen agent cannot play it."""


class Sessions:
    def __init__(self, services: Services) -> None:
        self._services = services

    def seats(self, agent: str, user: str) -> Seats:
        """The players by their full names. One that is unknown or not set up is an `InputError`."""
        return both_seated(agent, user, self._services.models)

    def task_cards(
        self,
        dataset: str,
        words: str = "",
        agent: str = "person",
        mode: Mode = Mode.AGENTIC,
        patience: int = DEFAULT_PATIENCE,
    ) -> list[TaskCard]:
        """The tasks that hold the `words`. Those that lack their database come last."""
        source, player = self._services.library.open(dataset), agent_of(agent)
        report, flaws = load_check(self._services.store, source), defaultdict(list)
        for each in report.findings if report else ():
            if not each.kind.is_warning:
                flaws[f"{each.database}/{each.task}"].append(each.kind)
        cards = (
            TaskCard(
                task.key,
                task.instance_id,
                task.selected_database,
                task.request,
                task.is_management,
                task.difficulty_tier,
                wording_label(question_by(task)),
                starting_budget(task, mode, patience),
                obstacles_of(source, task),
                flaws[task.key],
                player.why_unplayable(task)
                if player.external or source.find_database(task.selected_database)
                else ONLY_A_PERSON,
            )
            for task in source.search(words)
        )
        return sorted(cards, key=lambda card: Obstacle.NO_DATABASE in card.obstacles)

    def start_session(
        self,
        dataset: str,
        task: str,
        *,
        mode: str = "a",
        patience: int = DEFAULT_PATIENCE,
        agent: str = "person",
        user: str = "scripted",
        seed: int = 0,
        max_questions: int | None = None,
    ) -> Session:
        terms = Terms.of(self.seats(agent, user), mode, patience, seed, max_questions)
        source = self._services.library.open(dataset)
        return self._services.begin(self._services.started(source, source.task(task), terms))

    def start_own_question(
        self,
        dataset: str,
        database: str,
        question: str,
        *,
        mode: str = "a",
        patience: int = DEFAULT_PATIENCE,
        agent: str = "person",
    ) -> Session:
        """Begin a session with no gold, in which a person is the user and judges the answer."""
        seats = self.seats(agent, "person")
        terms = Terms.of(seats, mode, patience)
        source = self._services.library.open(dataset)
        if not (question := checked_text(question)):
            raise InputError("The question is empty.")
        task = Task(
            instance_id=_OWN_QUESTION,
            selected_database=source.database(database).name,
            amb_user_query=question,
        )
        if reason := agent_of(seats.agent).why_unplayable(task):
            raise InputError(reason)
        started = self._services.started(source, task, terms)
        return self._services.begin(started.model_copy(update={"own_question": True}))

    def session(self, session_id: str) -> Session:
        return self._services.session(session_id)

    def seated_session(self, session_id: str, seat: Seat, key: str = "") -> Session:
        """For a page that is to show it from that seat. A redraw reads only what is new."""
        return self._seated_lately(session_id, self.session(session_id).started.at)

    @cached_property
    def _seated_lately(self) -> Callable[[str, datetime], Session]:
        """By when it began as well, since a removed run's session can be made anew."""
        return lru_cache(_MOST_SEATED)(lambda session_id, _: self.session(session_id))

    def recent_sessions(self, most: int = 10) -> list[Session]:
        return [self.session(each) for each in self._services.recent(most)]

    def is_hidden(self, session_id: str, reader: str) -> bool:
        """Whether it plays another's draft, which the `reader` of a blind team may not see yet."""
        started, library = self._services.session(session_id).started, self._services.library
        if not started.annotator or started.dataset not in library.names():
            return False
        return Annotations(self._services, library.open(started.dataset)).hides(started, reader)
