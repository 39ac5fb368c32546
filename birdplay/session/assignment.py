"""A list of tasks that the host has set for a class, its terms, and what counts for it.

These records are stored, so a field may be added but never changed.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from birdplay.session.actions import Mode
from birdplay.session.events import Event, Move, Seats


def now() -> datetime:
    return datetime.now(UTC)


class AssignedTask(BaseModel, frozen=True):
    dataset: str
    task: str
    """Its key, as in `cafe/cafe_1`."""

    @property
    def key(self) -> str:
        return f"{self.dataset}/{self.task}"

    @property
    def name(self) -> str:
        return self.task.partition("/")[2]


class Period(BaseModel, frozen=True):
    """A stretch of time in which an assignment is open on the same terms."""

    opens: datetime
    closes: datetime | None = None
    mode: Mode
    patience: int
    user: str = "scripted"
    lenient: bool = False
    """From a store of format 11 or earlier: debriefs showed the gold, and late moves counted."""

    @property
    def seats(self) -> Seats:
        return Seats(user=self.user)

    def holds(self, moment: datetime) -> bool:
        return self.opens <= moment and (self.closes is None or moment < self.closes)


class Assignment(BaseModel, frozen=True):
    id: str
    name: str
    tasks: tuple[AssignedTask, ...]
    periods: tuple[Period, ...]
    """The earliest first. Reopening begins another, and so does a change of terms."""
    hints: bool = False
    removed: bool = False
    added: dict[str, datetime] = {}
    """By their keys, when the tasks that it did not begin with were added."""

    @property
    def terms(self) -> Period:
        """The present mode, patience and user."""
        return self.periods[-1]

    @property
    def closes(self) -> datetime | None:
        """When it closes or closed. None while it is live, which the host ends by hand."""
        return self.terms.closes

    @property
    def is_open(self) -> bool:
        return self.closes is None or now() < self.closes

    @property
    def is_live_task(self) -> bool:
        """Whether it is one task that was set live with no name of its own, and is still so."""
        return self.closes is None and [each.name for each in self.tasks] == [self.name]

    def period_at(self, moment: datetime) -> Period | None:
        return next((each for each in self.periods if each.holds(moment)), None)

    def counted(self, events: Sequence[Event]) -> int:
        """How many of a session's events count: all before its first move while this was closed."""
        if not (first := self.period_at(events[0].at)):
            return 0
        late = (
            position
            for position, each in enumerate(events)
            # A move is stamped when its verdict is in, and counts from when it was made.
            if isinstance(each, Move)
            and not self.period_at(max(each.at - timedelta(seconds=each.seconds), events[0].at))
        )
        return len(events) if first.lenient else next(late, len(events))

    def withheld(self, task: AssignedTask, since: datetime, until: datetime) -> bool:
        """Whether the task's gold was kept from guests for all of that time."""
        if since < self.added.get(task.key, since):
            return False
        for each in self.periods:
            if each.holds(since) and not each.lenient:
                if each.holds(until) or each.closes is None:
                    return True
                since = each.closes
        return False
