"""What a teacher takes from a class: boards, the gradebook, a summary, a handout, marked files."""

import contextlib
import threading
from collections.abc import Callable, Mapping
from datetime import tzinfo
from pathlib import Path

from birdplay.errors import InputError
from birdplay.importing.answers.folder import AnswerFiles, read_answers
from birdplay.importing.answers.students import Roster
from birdplay.importing.answers.task_names import TaskNames
from birdplay.session.assignment import AssignedTask, Assignment
from birdplay.store.results import Marked, StoredResults
from birdplay.workspace.classroom import grade_files, marking
from birdplay.workspace.classroom.assignments import Assignments
from birdplay.workspace.classroom.board import Board, Boards
from birdplay.workspace.classroom.gradebook import Gradebook, task_names
from birdplay.workspace.classroom.marking import Marking, Sources
from birdplay.workspace.classroom.summary import Summaries, Summary
from birdplay.workspace.home import PathLike
from birdplay.workspace.services import Services

_OnProgress = Callable[[int, int], object] | None


class Results(Assignments):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.boards = Boards(services, self.stored)
        self._summaries = Summaries(services)

    def results(self, assignment: Assignment | str) -> dict[AssignedTask, Board]:
        """A board for each of its tasks, in their order. All list the same guests, by name."""
        return self.boards.of_assignment(self.assignment(assignment))

    def board(self, assignment: Assignment | str | None = None, task: int = 0) -> Board:
        """Of the `assignment`'s task at that place. With none, of all that was played."""
        if assignment is None:
            return self.boards.of_every_task()
        found = self.assignment(assignment)
        alone = found.model_copy(update={"tasks": (found.tasks[task],)})
        return self.boards.of_assignment(alone)[found.tasks[task]]

    def gradebook(self, assignment: Assignment | str | None = None) -> Gradebook:
        """With no `assignment` it is the whole course's, with a column for each."""
        if assignment is None:
            oldest_first = sorted(self.assignments(), key=lambda each: each.periods[0].opens)
            books = {each.id: self.gradebook(each) for each in oldest_first}
            return Gradebook.of_course(books, self.stored.guests())
        found = self.assignment(assignment)
        tasks = {each: task for each, (_, task) in self._sources(found).items()}
        return Gradebook.of_assignment(found, self.results(found), tasks)

    def gradebook_csv(
        self, assignment: Assignment | str | None = None, *, format: str = "spreadsheet"
    ) -> bytes:
        """The other formats are `moodle` and `canvas`."""
        return grade_files.as_csv(self.gradebook(assignment), format)

    def handout(
        self, assignment: Assignment | str, *, follow_ups: bool = True, zone: tzinfo | None = None
    ) -> bytes:
        """One HTML file. It also lacks the knowledge that any other open assignment hides."""
        from birdplay.workspace.classroom.handout import handout  # Jinja is slow to import.

        found = self.assignment(assignment)
        sources, names = self._sources(found), task_names(found)
        if lost := next((each for each in found.tasks if each not in sources), None):
            raise InputError(
                f"The dataset {lost.dataset} has been removed, or no longer has {lost.name}. "
                "Take that task off the assignment to print the rest."
            )
        tasks = [(name, *sources[each]) for name, each in zip(names, found.tasks, strict=True)]
        hiding = [e for a in (found, *self._assignments.open()) for e in self._sources(a).values()]
        numbered = TaskNames(names).numbered
        return handout(found, tasks, hiding, numbered=numbered, follow_ups=follow_ups, zone=zone)

    def summary(
        self, assignment: Assignment | str, task: int | None = None, *, reveal: bool = False
    ) -> Summary:
        """Of all its tasks, or the one at that place. Only `reveal` shows an open task's gold."""
        found = self.assignment(assignment)
        named = list(zip(task_names(found), self.results(found).items(), strict=True))
        named = named if task is None else [named[task]]
        still_open = {each for other in self._assignments.open() for each in other.tasks}
        withheld = [name for name, (each, _) in named if each in still_open and not reveal]
        return self._summaries.of({name: board for name, (_, board) in named}, withheld)

    def explain_faults(
        self,
        assignment: Assignment | str,
        *,
        on_progress: _OnProgress = None,
        cancel: threading.Event | None = None,
    ) -> None:
        """Find and store what is wrong with its wrong answers, for `summary` to count."""
        boards = list(self.results(assignment).values())
        self._summaries.explain(boards, on_progress, cancel or threading.Event())

    def read_answers(
        self, assignment: Assignment | str, path: PathLike, *, cancel: threading.Event | None = None
    ) -> AnswerFiles:
        """`path` is a folder, a zip or one file."""
        found = self.assignment(assignment)
        datasets = {dataset.name: dataset for dataset, _ in self._sources(found).values()}
        others = (task.instance_id for each in datasets.values() for task in each.tasks)
        roster = Roster((each.name for each in self.stored.guests()), found.name)
        return read_answers(Path(path), TaskNames(task_names(found), others), roster, cancel)

    def match_answers(
        self,
        assignment: Assignment | str,
        answers: PathLike | AnswerFiles,
        *,
        students: Mapping[str, str] | None = None,
    ) -> Marking:
        """What `mark_answers` would do. `students` says who a name in the files is in the class."""
        found = self.assignment(assignment)
        files = answers if isinstance(answers, AnswerFiles) else self.read_answers(found, answers)
        if files.names.names != task_names(found):
            raise InputError("The assignment’s tasks have changed. Give the files again.")
        return marking.plan(self._services, found, self._sources(found), files, students or {})

    def mark_answers(
        self,
        assignment: Assignment | str,
        answers: PathLike | AnswerFiles,
        *,
        students: Mapping[str, str] | None = None,
        on_progress: _OnProgress = None,
        cancel: threading.Event | None = None,
    ) -> Marking:
        """All or nothing. Answers that were marked before add no try."""
        planned = self.match_answers(assignment, answers, students=students)
        if not planned.answers:
            first = "".join(f" {each.file}: {each.reason}" for each in planned.left_out[:1])
            raise InputError(f"None of these files can be marked.{first}")
        sources = self._sources(planned.assignment)
        return marking.mark(self._services, planned, sources, on_progress, cancel)

    def markings(self, assignment: Assignment | str) -> list[Marked]:
        """One for each time that files were marked into it, the latest first."""
        return StoredResults(self._services.store).markings(self.assignment(assignment).id)

    def undo_marking(self, marked: Marked) -> None:
        """Its tries go, and the students whom only it brought in. What was played stays."""
        StoredResults(self._services.store).unmark(marked)

    def _sources(self, assignment: Assignment) -> Sources:
        datasets = {}
        for name in {each.dataset for each in assignment.tasks}:
            with contextlib.suppress(InputError):
                datasets[name] = self._services.library.open(name)
        return {
            each: (datasets[each.dataset], task)
            for each in assignment.tasks
            if each.dataset in datasets and (task := datasets[each.dataset].index.find(each.task))
        }
