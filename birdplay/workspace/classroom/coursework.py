"""One guest's assignments, and how far they have come in each."""

from typing import NamedTuple

from birdplay.errors import InputError
from birdplay.session.assignment import AssignedTask, Assignment
from birdplay.session.events import Seat
from birdplay.store.assignments import StoredAssignments
from birdplay.store.guests import Guest
from birdplay.workspace.classroom.board import Boards, Standing, on_other_terms
from birdplay.workspace.services import Services


class TaskProgress(NamedTuple):
    task: AssignedTask
    request: str
    """Blank if the task is no longer in its dataset."""
    session: str | None
    """Their latest try, or a pair's session that is under way."""
    finished: bool
    """Whether that session has ended."""
    tries: int
    reward: float
    """The best that counts."""
    solved: bool

    @property
    def done(self) -> bool:
        return self.solved or self.finished or self.tries > 1


class Progress(NamedTuple):
    assignment: Assignment
    tasks: list[TaskProgress]

    def next_task(self, after: AssignedTask | None = None) -> TaskProgress | None:
        """The first that is not done, counting round from the one `after` which it is to come."""
        start = self.assignment.tasks.index(after) + 1 if after else 0
        in_turn = self.tasks[start:] + self.tasks[:start]
        return next((e for e in in_turn if e.request and not e.done and e.task != after), None)


class Coursework:
    def __init__(self, services: Services, boards: Boards, guest: Guest) -> None:
        self._services, self._boards, self._guest = services, boards, guest
        self._stored = StoredAssignments(services.store)

    def assignments(self, *, closed: bool = False) -> list[Assignment]:
        """Live ones first, and then the soonest to close. Of `closed` ones, the latest first."""
        if closed:
            found = [each for each in self._stored.all() if not (each.is_open or each.removed)]
        else:
            found = self._stored.open()
        return sorted(found, key=lambda e: e.closes.timestamp() if e.closes else 0, reverse=closed)

    def progress(self, assignment: Assignment) -> Progress:
        assignment = self._stored.get(assignment.id)
        lines = self._boards.of_guest(self._guest, assignment)
        return Progress(assignment, [self._of_task(*each) for each in lines.items()])

    def assignment_of(self, session_id: str) -> Assignment | None:
        """The one with its task that was open when it began. One on its terms comes first."""
        started = self._services.session(session_id).started
        task = AssignedTask(dataset=started.dataset, task=started.task.key)
        holding = (
            each
            for each in self._stored.with_task(task)
            if each.period_at(started.at) and not (each.removed or started.annotator)
        )

        def fit(assignment: Assignment) -> tuple[bool, bool]:
            period = assignment.period_at(started.at)
            return not on_other_terms(started, period), assignment.is_open

        return max(holding, key=fit, default=None)

    def _of_task(self, task: AssignedTask, line: Standing) -> TaskProgress:
        try:
            request = self._services.library.open(task.dataset).task(task.task).request
        except InputError:
            request = ""
        own = [
            each
            for each in line.sessions
            if each.seat is Seat.AGENT or (each.partner and not each.view.state.finished)
        ]
        last, best = own[-1] if own else None, line.best.view.state if line.best else None
        return TaskProgress(
            task,
            request,
            last.session if last else None,
            # One that went on after the closing time can earn no more, even once that is moved.
            finished=bool(last and (last.view.state.finished or last.late)),
            tries=len(line.tries),
            reward=best.reward if best else 0,
            solved=bool(best and best.phases_passed == best.phase_count),
        )
