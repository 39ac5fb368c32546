"""Pair a file's predictions with a dataset's tasks: by id, by position or by question."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from birdplay.errors import FileError, InputError
from birdplay.options import KEYS
from birdplay.runs.other_keys import with_other_keys
from birdplay.runs.prediction_file import Keys, Prediction, PredictionFile, names_in
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import some

# How much more like their gold, and how many, predictions must be to show that keys count from 1.
_LIKER, _ENOUGH = 0.15, 3


class MismatchError(FileError):
    """The predictions can be read, but do not fit the dataset."""


class Pair(NamedTuple):
    task: Task
    entry: Prediction


@dataclass
class Pairing:
    way: str
    """To follow “matched”, as in “by id”."""
    pairs: list[Pair] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    """The keys that name no task."""
    clash: str | None = None
    """A prediction that names another database, or another question, than its task's."""
    notes: list[str] = field(default_factory=list)

    @cached_property
    def likenesses(self) -> list[float]:
        """The share of names that a prediction and its gold have in common, where both have any."""
        found = []
        for task, entry in self.pairs:
            gold = names_in(" ".join(task.sol_sql))
            if gold and (shares := [len(gold & each) / len(gold | each) for each in entry.names]):
                found.append(max(shares))
        return found

    @property
    def likeness(self) -> float:
        return fmean(self.likenesses or [0])


@dataclass
class Pairer:
    file: PredictionFile
    path: Path
    dataset: Dataset
    tasks: Sequence[Task]
    """Those to grade. The file may be of these, or of the whole dataset."""

    def pair(self, keys: Keys | None) -> Pairing:
        entries = [each for each in self.file.entries if not each.is_gap]
        notes: list[str] = []
        if entries and keys != "position" and not any(self._with_id(e.key) for e in entries):
            entries, notes = self._known_otherwise(entries, keys)
        if not any(each.key for each in entries):
            if keys == "id":
                raise FileError(self.path, "it names no ids, so it can only be matched in order.")
            found = (not keys and self._by_question(entries)) or self._in_order()
        elif keys == "position" and self.file.keys:
            by_id = self._keyed("by id", entries, [e.key for e in entries], self._with_id)
            found = self._from_one(entries, by_id, is_asked=False) or self._in_order()
        else:
            found = self._by_key(entries, keys)
        if found.clash:
            raise self._mismatch(f"{found.clash}.")
        if not (graded := self._graded(found)):
            raise self._mismatch("it holds no prediction for the tasks that were chosen.")
        found.pairs, found.notes = graded, [*notes, *found.notes]
        return found

    def error(self, entry: Prediction, problem: str) -> InputError:
        place = f", {self.file.unit} {entry.line}" if entry.line else ""
        return InputError(f"{self.path}{place}: {problem}")

    def _known_otherwise(
        self, entries: list[Prediction], keys: Keys | None
    ) -> tuple[list[Prediction], list[str]]:
        """By another field or by their questions, if that names a task for each of them."""
        for keyed, said in with_other_keys(entries):
            given = [each.key for each in keyed]
            if all(map(self._with_id, given)) or self._places(given, from_one=True)[1]:
                return keyed, [said]
        asked = [replace(each, key="", question=each.question or each.key) for each in entries]
        is_asked = not keys and all(_plain(each.question) in self._asking for each in asked)
        return asked if is_asked else entries, []

    def _in_order(self) -> Pairing:
        entries, unit = self.file.entries, self.file.unit
        filled = [each for each in entries if not each.is_gap]
        least = max((n for n, each in enumerate(entries, 1) if not each.is_gap), default=0)
        for tasks in (self.dataset.tasks, self.tasks):
            if least <= len(tasks) <= len(entries):
                kept = looked_at = entries[: len(tasks)]
                said = "count as missing predictions"
            elif len(filled) == len(tasks):
                kept, looked_at, said = filled, entries[:least], "were skipped, as only that fits"
            else:
                continue
            found = Pairing("in order")
            if gaps := [str(each.line) for each in looked_at if each.is_gap]:
                found.notes.append(f"{unit.capitalize()}s with no SQL {said}: {some(gaps)}.")
            for task, entry in zip(tasks, kept, strict=True):
                self._add(found, entry, [task])
            return found
        empty = least - len(filled)
        gaps_said = f" and {empty:,} empty {unit}{'s' * (empty > 1)} among them" * bool(empty)
        chosen = f", of which {len(self.tasks):,} were chosen"
        raise self._mismatch(
            f"it has {len(filled):,} prediction{'s' * (len(filled) != 1)}{gaps_said}, and "
            f"{self.dataset.name} has {len(self.dataset.tasks):,} tasks"
            f"{chosen * (len(self.tasks) < len(self.dataset.tasks))}. "
            f"To be matched in order, it needs exactly one {unit} for each task."
        )

    def _by_question(self, entries: list[Prediction]) -> Pairing | None:
        """None unless each question is a task's, and the order alone would not do as well."""
        asked = [_plain(each.question) for each in entries]
        in_order = [_plain(task.query or task.request) for task in self.dataset.tasks]
        if not asked or asked == in_order or not all(each in self._asking for each in asked):
            return None
        found = self._keyed("by question", entries, asked, lambda text: self._asking[text])
        found.notes.append("It names no task’s id, so each prediction was matched by its question.")
        return found

    def _by_key(self, entries: list[Prediction], keys: Keys | None) -> Pairing:
        if nameless := next((each for each in entries if not each.key), None):
            raise self.error(nameless, "the id is missing.")
        given = [each.key for each in entries]
        by_id = self._keyed("by id", entries, given, self._with_id)
        places, is_whole = self._places(given, from_one=bool(by_id.strays) or keys == "position")
        by_place = self._keyed("by position", entries, given, lambda key: places.get(key, []))
        if keys:
            found = by_id if keys == "id" else by_place
        elif self.file.keys == "id" and not (by_id.strays and is_whole and not by_place.clash):
            found = by_id
        else:
            found = self._fitting(by_id, by_place)
            other = by_place if found is by_id else by_id
            is_shifted = found is by_place and "0" not in places
            if is_shifted or self._graded(other) not in ([], self._graded(found)):
                kind = "ids" if found is by_id else "positions" + " from 1" * is_shifted
                found.notes.append(f"The keys were taken for {kind}, as only that fits.")
        if keys != "id" and not is_whole:
            found = self._from_one(entries, found, is_asked=not keys) or found
        name = self.dataset.name
        if not found.pairs and not found.clash:
            kind = keys or self.file.keys or "id or the position"
            raise self._mismatch(f"no key is the {kind} of a task of {name}: {some(given, 3)}.")
        if found.strays and found is by_place and not found.clash:
            raise self._mismatch(
                f"{name} has only {len(self.dataset.tasks):,} tasks, and none at the positions "
                f"{some(found.strays, 3)}."
            )
        found.notes += [f"Ids that match no task: {some(found.strays)}."] * bool(found.strays)
        return found

    def _from_one(
        self, entries: list[Prediction], taken: Pairing, *, is_asked: bool
    ) -> Pairing | None:
        """Where tasks are left out, only the SQL can show that the numbers count from 1."""
        places = {str(number): [task] for number, task in enumerate(self.dataset.tasks, 1)}
        given = [each.key for each in entries]
        if not places.keys() >= set(given):
            return None
        found = self._keyed("by position", entries, given, places.__getitem__)
        if found.clash or found.pairs == taken.pairs or len(found.likenesses) < _ENOUGH:
            return None
        if found.likeness < taken.likeness + _LIKER:
            return None
        if is_asked and not (taken.clash or taken.strays):
            raise FileError(
                self.path,
                "going by its SQL, its numbers count the tasks from 1, and as they stand they name "
                f"other tasks. Say which is meant, with {KEYS('position')} or {KEYS('id')}.",
            )
        found.notes.append("The keys were taken for positions from 1, as the SQL fits those.")
        return found

    def _places(self, given: list[str], *, from_one: bool) -> tuple[dict[str, list[Task]], bool]:
        """The task at each position, and whether the keys are exactly these positions."""
        for tasks in (self.dataset.tasks, self.tasks):
            for start in range(1 + from_one):
                places = {str(number): [task] for number, task in enumerate(tasks, start)}
                if places.keys() == set(given):
                    return places, True
        return {str(number): [task] for number, task in enumerate(self.dataset.tasks)}, False

    def _fitting(self, by_id: Pairing, by_place: Pairing) -> Pairing:
        for allows_strays in (False, True):
            fitting = [
                each
                for each in (by_id, by_place)
                if self._graded(each) and not each.clash and (allows_strays or not each.strays)
            ]
            if len(fitting) > 1 and self._graded(by_id) != self._graded(by_place):
                raise FileError(
                    self.path,
                    "its keys could be ids or positions, and the two pair it with different tasks. "
                    f"Say which, with {KEYS('id')} or {KEYS('position')}.",
                )
            if fitting:
                return fitting[0]
        return by_place if by_place.pairs or by_place.clash else by_id

    def _keyed(
        self,
        way: str,
        entries: list[Prediction],
        keys: list[str],
        tasks_at: Callable[[str], list[Task]],
    ) -> Pairing:
        found, times, seen = Pairing(way), Counter(keys), Counter[str]()
        for entry, key in zip(entries, keys, strict=True):
            tasks = tasks_at(key)
            databases = dict.fromkeys(task.selected_database for task in tasks)
            if len(databases) > 1 and not entry.database:
                problem = f"{key} is ambiguous: it occurs in {some(databases)}. Add its database."
                raise self.error(entry, problem)
            if len(databases) == 1 and len(tasks) == times[key]:
                tasks = [tasks[seen[key]]]  # A question that comes twice may have two answers.
            seen[key] += 1
            is_foreign = entry.database and entry.database.lower() not in self._databases
            if not tasks or (is_foreign and self.file.keys == "id"):
                found.strays.append(key)
            else:
                self._add(found, entry, tasks)
        return found

    def _add(self, found: Pairing, entry: Prediction, tasks: list[Task]) -> None:
        own = [t for t in tasks if entry.database.lower() in ("", t.selected_database.lower())]
        asking = self._asking.get(_plain(entry.question), [])
        which = f"the prediction {entry.key}" if entry.key else f"{self.file.unit} {entry.line}"
        if not own:
            clash = f"is for {entry.database}, but that task is on {tasks[0].selected_database}"
        elif asking and not any(each.key == own[0].key for each in asking):
            clash = f"has the question of task {asking[0].instance_id}, not {own[0].instance_id}"
        else:
            found.pairs += [Pair(task, entry) for task in own]
            return
        found.clash = found.clash or f"{which} {clash}"

    def _with_id(self, key: str) -> list[Task]:
        database, _, instance_id = key.partition("/")
        index = self.dataset.index
        return self._copies.get(key) or index.matches(key) or index.matches(instance_id, database)

    def _graded(self, pairing: Pairing) -> list[Pair]:
        return [pair for pair in pairing.pairs if pair.task.key in self._chosen]

    def _mismatch(self, problem: str) -> MismatchError:
        return MismatchError(self.path, problem)

    @cached_property
    def _chosen(self) -> set[str]:
        return {task.key for task in self.tasks}

    @cached_property
    def _databases(self) -> set[str]:
        return {task.selected_database.lower() for task in self.dataset.tasks}

    @cached_property
    def _copies(self) -> dict[str, list[Task]]:
        """Both copies of a repeated question have the id that it had in its file."""
        found = defaultdict(list)
        for task in self.dataset.tasks:
            found[str(getattr(task, "question_id", task.instance_id))].append(task)
        return dict(found)

    @cached_property
    def _asking(self) -> dict[str, list[Task]]:
        found = defaultdict(list)
        for task in self.dataset.tasks:
            for text in {_plain(task.query), _plain(task.request)} - {""}:
                found[text].append(task)
        return dict(found)


def _plain(question: str) -> str:
    return "".join(question.casefold().split())
