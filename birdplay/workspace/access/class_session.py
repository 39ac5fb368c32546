"""A guest's session, which keeps back what open assignments withhold, and gives their hints."""

import contextlib
import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, cast

from birdplay.debugging.explanation import Explanation
from birdplay.debugging.hints import hint
from birdplay.errors import CancelledError, InputError, NotAllowedError
from birdplay.grading.verdict import Outcome
from birdplay.jobs import Job
from birdplay.players.registry import agent_of, user_of
from birdplay.session.actions import Tool
from birdplay.session.assignment import AssignedTask
from birdplay.session.debrief import Debrief
from birdplay.session.events import Event, Started, Submitted
from birdplay.session.referee import Referee
from birdplay.session.review import PhaseReview
from birdplay.session.view import AgentView, Step
from birdplay.settings import MAX_HINT_SECONDS, MAX_HINTS
from birdplay.store.hints import hints_in, hints_taken, save_hint
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.workspace.classroom.withheld import Withheld
from birdplay.workspace.play.last_try import explain_last_try
from birdplay.workspace.play.session import Session
from birdplay.workspace.play.user_seat import UserSeat

if TYPE_CHECKING:
    from birdplay.workspace.access.guest_services import GuestServices

_READS_KNOWLEDGE = (
    Tool.GET_ALL_EXTERNAL_KNOWLEDGE_NAMES,
    Tool.GET_ALL_KNOWLEDGE_DEFINITIONS,
    Tool.GET_KNOWLEDGE_DEFINITION,
)
_searching = threading.BoundedSemaphore(2)
"""So that a class that wants hints all at once leaves room for its verdicts."""


class HintOffer(NamedTuple):
    text: str
    """The hint on the last submission. Blank until it is taken."""
    left: int
    """How many more they may take on this task."""


class ClassSession(Session):
    _services: "GuestServices"

    def view(self) -> AgentView:
        """Entries that were bought before their assignment opened are left out too."""
        withheld = self._services.withholding.now()
        require_playable(withheld, self.started)
        view = super().view()
        if not (view.acquired.definitions or view.acquired.knowledge_names):
            return view
        try:
            database = super()._referee().described
        except InputError:
            return view
        hidden = withheld.entries(database, self.started.task)
        return _without(view, hidden) if hidden else view

    @property
    def user(self) -> UserSeat:
        def view() -> AgentView:
            self._require_shown()
            return self.view()

        return UserSeat(view, self._driver)

    def draft(self) -> str:
        """A fork's may begin as the gold."""
        require_playable(self._services.withholding.now(), self.started)
        return super().draft()

    def withheld_by(self) -> str:
        """The name of the assignment until whose closing the gold is withheld, or else blank."""
        found = self._services.withholding.now().by(self.started.task)
        return found.name if found and not self.started.own_question else ""

    def review(self) -> list[PhaseReview]:
        self._require_shown()
        return super().review()

    def debrief(self) -> Debrief:
        """While the gold is withheld, it says only where the coins went."""
        whole = super().debrief()
        return Debrief(whole.spent, (), (), (), whole.usage) if self.withheld_by() else whole

    def explain(self, cancel: threading.Event | None = None) -> Explanation | None:
        self._require_shown()
        return super().explain(cancel)

    def hint_offer(self) -> HintOffer | None:
        """None unless its assignment allows hints, and the last submission ran and was wrong."""
        if not (wrong := self._hinted()):
            return None
        store = self._services.store
        taken = hints_taken(store, self._services.guest.id, self._assigned.key)
        return HintOffer(hints_in(store, self.id).get(wrong[0], ""), max(0, MAX_HINTS - taken))

    def take_hint(self, cancel: threading.Event | None = None) -> str:
        """It is recorded for the gradebook. Taking the same one again is free."""
        events, view = self.events(), self.view()
        if not ((wrong := self._hinted(events)) and (offer := self.hint_offer())):
            raise NotAllowedError("A hint takes a wrong answer, in an assignment that allows them.")
        if offer.text:
            return offer.text
        (position, submitted), store = wrong, self._services.store
        if offer.left:
            with _searching:
                found = _in_time(lambda stop: explain_last_try(self._referee(), events, view, stop))
            if cancel and cancel.is_set():
                raise CancelledError
            text, guest = hint(found, submitted.verdict.cause), self._services.guest.id
            save_hint(store, guest, self._assigned.key, self.id, position, text, MAX_HINTS)
        if not (text := hints_in(store, self.id).get(position, "")):
            raise NotAllowedError(f"You have taken your {MAX_HINTS} hints on this task.")
        return text

    @property
    def _assigned(self) -> AssignedTask:
        return AssignedTask(dataset=self.started.dataset, task=self.started.task.key)

    def _hinted(self, events: Sequence[Event] = ()) -> tuple[int, Submitted] | None:
        started, assignments = self.started, self._services.withholding.now().assignments
        holding = [each for each in assignments if self._assigned in each.tasks]
        # A hint must be counted wherever it helps, and help in no assignment that forbids it.
        allowed = all(each.hints and each.period_at(started.at) for each in holding)
        if started.annotator or not (holding and allowed):
            return None
        for position, each in reversed(list(enumerate(events or self.events()))):
            if isinstance(each, Submitted):
                return (position, each) if each.verdict.outcome is Outcome.WRONG else None
        return None

    def _require_shown(self) -> None:
        if not self.started.own_question:
            self._services.withholding.now().require_shown(self.started.task)

    def _referee(self) -> Referee:
        """Neither a look-up nor the user gives an entry that another task hides."""
        referee, withheld = super()._referee(), self._services.withholding.now()
        if not withheld.entries(referee.described, referee.task):
            return referee
        return replace(referee, dataset=withheld.without_entries(referee.dataset, referee.task))


def require_playable(withheld: Withheld, started: Started) -> None:
    """Refuse a session whose moves, or whose very request, would tell what is withheld."""
    seats, user = started.seats, user_of(started.seats.user)
    tells = not agent_of(seats.agent).external or (user.tells_secrets and not user.external)
    lost = AssignedTask(dataset=started.dataset, task=started.task.key) in withheld.lost
    spoils = not (started.annotator or lost) and withheld.spoils(started.task)
    if (tells or started.parent or spoils) and not started.own_question:
        withheld.require_shown(started.task)


def _in_time(search: Callable[[threading.Event], Explanation | None]) -> Explanation | None:
    job = Job(search)
    if not job.wait(MAX_HINT_SECONDS):
        job.cancel()
    with contextlib.suppress(CancelledError):
        return cast("Explanation | None", job.result())
    return None


def _without(view: AgentView, hidden: Sequence[KnowledgeEntry]) -> AgentView:
    names, acquired = frozenset(each.knowledge for each in hidden), view.acquired

    def shown(step: Step) -> Step:
        if step.tool not in _READS_KNOWLEDGE or step.failed or not step.accepted:
            return step
        return replace(step, observation=_observed_without(step.observation, names))

    acquired = replace(
        acquired,
        definitions={n: e for n, e in acquired.definitions.items() if e.knowledge not in names},
        knowledge_names=acquired.knowledge_names
        and [each for each in acquired.knowledge_names if each not in names],
    )
    return replace(view, steps=tuple(map(shown, view.steps)), acquired=acquired)


@lru_cache(maxsize=256)
def _observed_without(observation: str, names: frozenset[str]) -> str:
    """It holds an entry, a list of entries or a list of names."""
    found = json.loads(observation)
    if isinstance(found, dict):
        return "It is withheld for now." if found["knowledge"] in names else observation
    kept = [e for e in found if (e["knowledge"] if isinstance(e, dict) else e) not in names]
    return json.dumps(kept, indent=2, ensure_ascii=False)
