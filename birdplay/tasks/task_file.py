"""Read a file of tasks, and merge the emailed gold into it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from birdplay.errors import FileError, InputError
from birdplay.tasks import fields
from birdplay.tasks.demo_answers.merging import with_demo_answers
from birdplay.tasks.gold import Gold, gold_of
from birdplay.tasks.official_ids import ids_of, with_own_id
from birdplay.tasks.task import FileRecord, FollowUp, Name, Task
from birdplay.tasks.textfiles import Record, read_records, validate


class TaskReference(FileRecord):
    """How a line of gold or of predictions names its task."""

    instance_id: Name
    selected_database: str = ""


class _Gold(TaskReference, FollowUp):
    follow_up: FollowUp | None = None


class TaskIndex:
    """Finds tasks by their whole id, or the one that exports give them, never by a part of it."""

    def __init__(self, tasks: Iterable[Task]) -> None:
        self._by_id: dict[str, list[Task]] = defaultdict(list)
        listed = list(tasks)
        exported = ids_of(listed)
        for task in listed:
            self._by_id[task.instance_id].append(task)
            if task.key in exported:
                self._by_id[exported[task.key]].append(task)

    def matches(self, instance_id: str, database: str = "") -> list[Task]:
        return [
            task
            for task in self._by_id.get(instance_id, [])
            if database.strip().lower() in ("", task.selected_database.lower())
        ]

    def resolve(self, reference: TaskReference, path: Path, line: int) -> Task | None:
        """The task that a file's line names, or None. An ambiguous name is an error."""
        found = self.matches(reference.instance_id, reference.selected_database)
        if len(found) > 1:
            databases = ", ".join(task.selected_database for task in found)
            problem = (
                f"the id {reference.instance_id} is ambiguous: it occurs in {databases}. "
                "Add selected_database to this line."
            )
            raise FileError(path, problem, line)
        return found[0] if found else None

    def find(self, name: str) -> Task | None:
        """The task called `id` or `database/id`, or None. An ambiguous id is an error."""
        database, _, instance_id = name.partition("/")
        found = self.matches(instance_id, database) or self.matches(name)
        if len(found) > 1:
            keys = ", ".join(task.key for task in found)
            raise InputError(f"The id {name} is ambiguous. Use one of: {keys}.")
        return found[0] if found else None

    def short_name(self, task: Task) -> str:
        return task.instance_id if len(self._by_id[task.instance_id]) == 1 else task.key


@dataclass
class TaskFile:
    """Tasks beside the records they came from, which keep the file's own spelling. Both by key."""

    tasks: dict[str, Task] = field(default_factory=dict)
    records: dict[str, Record] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    repeats: list[str] = field(default_factory=list)

    def score_by(self, scoring: str) -> None:
        """Give the rule to each task that names none."""
        named = {"scoring": scoring.strip().lower()}
        for key, task in self.tasks.items():
            if not task.scoring.strip():
                self.tasks[key] = task.model_copy(update=named)
                self.records[key] |= named


def read_tasks(path: Path, why_unknown: Callable[[str], str | None] | None = None) -> TaskFile:
    """`why_unknown` refuses a task's scoring rule. What is stored opens whatever its rules are."""
    file = TaskFile()
    seen: dict[tuple[str, str], tuple[int, Record]] = {}
    for line, found in read_records(path):
        record = with_demo_answers(with_own_id(found), path)
        task = validate(Task, record, path, line)
        if why_unknown and (problem := why_unknown(task.scoring)):
            raise FileError(path, problem, line)
        identity = (task.selected_database.lower(), task.instance_id)
        if identity in seen:
            first_line, first = seen[identity]
            if first != record:
                problem = f"the id {task.key} is also that of another task, on line {first_line}."
                raise FileError(path, problem, line)
            file.warnings.append(f"{path.name}, line {line} repeats {task.key}; it was read once.")
            file.repeats.append(task.key)
            continue
        for category in (task.category, task.follow_up.category if task.follow_up else ""):
            if category.strip().lower() not in ("", "query", "management"):
                file.warnings.append(
                    f"{path.name}, line {line}: the category {category} is neither Query nor "
                    "Management, so results are compared and no test case is run."
                )
        seen[identity] = (line, record)
        file.tasks[task.key], file.records[task.key] = task, record
    if not file.tasks:
        raise FileError(path, "the file holds no tasks.")
    return file


def read_emailed_gold(index: TaskIndex, path: Path) -> tuple[dict[str, Gold], list[str]]:
    """The gold by each task's key, and the ids that match no task."""
    found: dict[str, tuple[int, Gold]] = {}
    unmatched = []
    for line, record in read_records(path):
        given = validate(
            _Gold, {**record, "follow_up": record.get("follow_up") or None}, path, line
        )
        if (task := index.resolve(given, path, line)) is None:
            unmatched.append(given.instance_id)
            continue
        gold = {at: e for at, e in gold_of(given).items() if task.follow_up or len(at) == 1}
        first_line, first = found.setdefault(task.key, (line, gold))
        if first != gold:
            raise FileError(path, f"line {first_line} gives other gold for {task.key}.", line)
    if not found:
        raise FileError(path, "no line matches a task's instance_id. Is this another set's gold?")
    return {key: gold for key, (_, gold) in found.items()}, list(dict.fromkeys(unmatched))


def merge_gold(file: TaskFile, path: Path) -> None:
    """Fill in each task's gold from `path`, and warn of lines that match no task."""
    found, unmatched = read_emailed_gold(TaskIndex(file.tasks.values()), path)
    for key, gold in found.items():
        for place, value in gold.items():
            fields.put(file.records[key], place, list(value))
        file.tasks[key] = Task.model_validate(file.records[key])
    file.warnings += unmatched_warnings(path, unmatched)


def unmatched_warnings(path: Path, unmatched: list[str]) -> list[str]:
    return [f"Gold in {path.name} that matches no task: {some(unmatched)}."] * bool(unmatched)


def some(names: Iterable[str], most: int = 10) -> str:
    """A list of names that stays short enough for a message."""
    listed = list(names)
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more
