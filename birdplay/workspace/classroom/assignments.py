"""Make, edit, close and reopen a class's assignments. None of that loses a result."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from birdplay.errors import InputError
from birdplay.grading.obstacles import obstacles_of
from birdplay.players.registry import user_of
from birdplay.session.assignment import AssignedTask, Assignment, Period, now
from birdplay.settings import DEFAULT_PATIENCE, MAX_ASSIGNED_TASKS
from birdplay.store.assignments import StoredAssignments
from birdplay.store.guests import StoredClass
from birdplay.workspace.annotate.service import checked_name
from birdplay.workspace.play.seating import Terms, both_seated
from birdplay.workspace.services import Services, new_id

Tasks = Sequence[AssignedTask | tuple[str, str]]
"""Each is a dataset's name and a task's."""


class Assignments:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._assignments = StoredAssignments(services.store)
        self.stored = StoredClass(services.store)

    def assignments(self, *, removed: bool = False) -> list[Assignment]:
        """The one that was opened last comes first."""
        return [each for each in self._assignments.all() if each.removed == removed]

    def assignment(self, assignment: Assignment | str) -> Assignment:
        """As it is now, by its id or its name."""
        return self._assignments.get(self._id(assignment))

    def create_assignment(
        self,
        name: str,
        tasks: Tasks,
        *,
        closes: datetime | None = None,
        mode: str = "a",
        patience: int = DEFAULT_PATIENCE,
        user: str = "scripted",
        hints: bool = False,
    ) -> Assignment:
        """It opens at once. Without a closing time it is live, until it is closed by hand."""
        name, terms = checked_name(name), self._terms(mode, patience, user)
        chosen, closes = self._prepared(tasks), _future(closes)
        period = Period(opens=now(), closes=closes, **terms)
        return self._assignments.add(
            Assignment(id=new_id(), name=name, tasks=chosen, periods=(period,), hints=hints)
        )

    def edit_assignment(
        self,
        assignment: Assignment | str,
        *,
        name: str | None = None,
        tasks: Tasks | None = None,
        mode: str | None = None,
        patience: int | None = None,
        user: str | None = None,
        hints: bool | None = None,
    ) -> Assignment:
        """New terms hold for sessions that begin from now on. A task put back has its results."""
        was = self.assignment(assignment)
        fields = {
            "name": was.name if name is None else checked_name(name),
            "tasks": (chosen := was.tasks if tasks is None else self._prepared(tasks, was.tasks)),
            "hints": was.hints if hints is None else hints,
        }
        old = was.terms.model_dump(include={"mode", "patience", "user"})
        given: dict[str, Any] = {"mode": mode, "patience": patience, "user": user}
        terms: dict[str, Any] = old | {
            name: each for name, each in given.items() if each is not None
        }
        terms = terms if terms == old else self._terms(**terms)

        def edited(was: Assignment) -> Assignment:
            added = was.added | {each.key: now() for each in chosen if each not in was.tasks}
            periods = was.periods if terms == old else _continued(was, was.closes, **terms)
            return was.model_copy(update=fields | {"added": added, "periods": periods})

        return self._change(was, edited)

    def open_assignment(
        self, assignment: Assignment | str, *, closes: datetime | None = None
    ) -> Assignment:
        """Move its closing time, or open it again if it has closed or was removed."""
        closes = _future(closes)

        def opened(was: Assignment) -> Assignment:
            periods = _closing(was, closes) if was.is_open else _continued(was, closes)
            return was.model_copy(update={"periods": periods, "removed": False})

        return self._change(assignment, opened)

    def close_assignment(self, assignment: Assignment | str) -> Assignment:
        """Later moves do not count, and its debriefs show the gold."""
        return self._change(assignment, _closed)

    def remove_assignment(self, assignment: Assignment | str) -> Assignment:
        """Close it, and take it off every list. `restore_assignment` brings it back whole."""
        return self._change(assignment, lambda a: _closed(a).model_copy(update={"removed": True}))

    def restore_assignment(self, assignment: Assignment | str) -> Assignment:
        return self._change(assignment, lambda was: was.model_copy(update={"removed": False}))

    def assign(
        self, dataset: str, task: str, mode: str = "a", patience: int = DEFAULT_PATIENCE
    ) -> Assignment:
        """Set one task live, in place of the last. One that was set so before keeps its board."""
        terms = self._terms(mode, patience, "scripted")
        chosen = self._prepared([(dataset, task)])
        self.unassign()
        name = chosen[0].name
        for each in self.assignments():
            if (each.tasks, each.name) == (chosen, name) and not each.is_open:
                return self._change(
                    each, lambda a: a.model_copy(update={"periods": _continued(a, None, **terms)})
                )
        period = Period(opens=now(), **terms)
        return self._assignments.add(
            Assignment(id=new_id(), name=name, tasks=chosen, periods=(period,))
        )

    def unassign(self) -> None:
        """Close the task that `assign` set."""
        for each in self._assignments.open():
            if each.is_live_task:
                self.close_assignment(each)

    def _id(self, assignment: Assignment | str) -> str:
        if isinstance(assignment, Assignment):
            return assignment.id
        named = [each.id for each in self.assignments() if each.name == assignment]
        if len(named) > 1:
            raise InputError(f"{len(named)} assignments are called {assignment}. Give its id.")
        return named[0] if named else assignment

    def _change(
        self, assignment: Assignment | str, change: Callable[[Assignment], Assignment]
    ) -> Assignment:
        return self._assignments.change(self._id(assignment), change)

    def _terms(self, mode: str, patience: int, user: str) -> dict[str, Any]:
        terms = Terms.of(both_seated("person", user, self._services.models), mode, patience)
        if (kind := user_of(terms.seats.user)).tells_secrets:
            raise InputError("An assignment’s user is scripted or a model, which keep its secrets.")
        if kind.uses_model and not self.stored.rules().model_calls:
            raise InputError("A model can be the user only once guests may call your models.")
        return {"mode": terms.mode, "patience": patience, "user": terms.seats.user}

    def _prepared(
        self, tasks: Tasks, known: Sequence[AssignedTask] = ()
    ) -> tuple[AssignedTask, ...]:
        """Those that are `known` may stay, even if their dataset has been removed."""
        if not 0 < len(tasks) <= MAX_ASSIGNED_TASKS:
            raise InputError(f"An assignment takes 1 to {MAX_ASSIGNED_TASKS:,} tasks.")
        chosen = []
        for each in tasks:
            names = (each.dataset, each.task) if isinstance(each, AssignedTask) else each
            if isinstance(names, str):
                raise InputError(f'Give each task with its dataset, as in ("demo", "{names}").')
            kept = AssignedTask(dataset=names[0], task=names[1])
            chosen.append(kept if kept in known else self._prepare(*names))
        return tuple(dict.fromkeys(chosen))

    def _prepare(self, dataset: str, name: str) -> AssignedTask:
        source = self._services.library.open(dataset)
        if obstacles := obstacles_of(source, task := source.task(name)):
            raise InputError(f"{task.instance_id} cannot be set. {obstacles[0].explanation}")
        # So that a whole class does not wait for the database to be loaded.
        self._services.runtime.sandboxes.describe(source.described(task.selected_database))
        return AssignedTask(dataset=source.name, task=task.key)


def _future(closes: datetime | None) -> datetime | None:
    """A time with no zone is this computer's."""
    if closes and (closes := closes.astimezone(UTC)) <= now():
        raise InputError("That closing time has passed. Choose a later one.")
    return closes


def _closing(assignment: Assignment, closes: datetime | None) -> tuple[Period, ...]:
    return *assignment.periods[:-1], assignment.terms.model_copy(update={"closes": closes})


def _closed(assignment: Assignment) -> Assignment:
    if not assignment.is_open:
        return assignment
    return assignment.model_copy(update={"periods": _closing(assignment, now())})


def _continued(assignment: Assignment, closes: datetime | None, **terms: Any) -> tuple[Period, ...]:
    """Its periods with one more, which begins now. If `closes` has passed, that one is empty."""
    opens = min(now(), closes) if closes else now()
    before = _closing(assignment, opens) if assignment.is_open else assignment.periods
    fields = terms | {"opens": opens, "closes": closes, "lenient": False}
    return *before, assignment.terms.model_copy(update=fields)
