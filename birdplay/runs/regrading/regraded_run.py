"""Make a new run of a stored one's answers, under other golds. The parent stays as it is."""

import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from birdplay.errors import InputError
from birdplay.grading.obstacles import obstacles_of
from birdplay.grading.rules.registry import rules_of, scored_strictly
from birdplay.grading.runtime import Runtime
from birdplay.parallel import for_each
from birdplay.runs.attempt import with_trials
from birdplay.runs.attempts import Record, case_id
from birdplay.runs.failures import RunFailure
from birdplay.runs.regrading.accepting import Accepted
from birdplay.runs.regrading.judging import Judge
from birdplay.runs.regrading.records import OWN_GOLD, Before, Regrade
from birdplay.runs.run import Run
from birdplay.session.actions import Mode
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import some

NOT_REPLAYED = (
    "The conversation was not replayed: each submission was judged again as it stands. "
    "The user’s replies and the feedback came from the earlier gold, and an agent that had been "
    "told otherwise might have gone on otherwise."
)
_UNSETTLED = (
    RunFailure.TIMEOUT,
    RunFailure.BROKEN_TASK,
    RunFailure.NOT_DECIDABLE,
    RunFailure.NOT_PLAYED,
)
"""These may rest on the machine, or on what had been imported then."""


def tasks_in(dataset: Dataset, run: Run) -> dict[str, Task]:
    """The dataset's task for each of the run's keys that has one."""
    found = {key: dataset.index.matches(*key.partition("/")[::-2]) for key in run.tasks}
    tasks = {key: each[0] for key, each in found.items() if len(each) == 1}
    if not tasks:
        raise InputError(f"{dataset.name} has none of this run’s tasks: {some(run.tasks, 3)}.")
    return tasks


@dataclass(frozen=True)
class Regrading:
    parent: Run
    earlier: Dataset | None
    """The dataset that judged the parent, if it is still there."""
    dataset: Dataset
    accepted: Accepted
    runtime: Runtime

    def run(
        self,
        run_id: str,
        records: Sequence[Record],
        notes: Sequence[str],
        on_progress: Callable[[int, int], object] | None,
        cancel: threading.Event | None,
    ) -> tuple[Run, list[Record]]:
        """The `records` are the parent's."""
        parent, dataset, tasks = self.parent, self.dataset, tasks_in(self.dataset, self.parent)
        self._require_gradable(list(tasks.values()))
        # What was only ever read keeps the file's verdict, as it does when it is imported.
        kept = [each for each in records if each.attempt.key in tasks or each.attempt.only_read]

        def regraded(position: int, stop: threading.Event) -> Record:
            record = kept[position]
            found = self._regraded(record, tasks.get(record.attempt.key), stop)
            own = {"session": None, "judgement": None, "diagnosis": None}
            return found.with_(case=case_id(run_id, position), **own)

        found = for_each(range(len(kept)), regraded, on_progress, cancel)
        keys = [each.attempt.key for each in found]
        found = [e.with_(trial=n) for e, (_, n) in zip(found, with_trials(keys), strict=True)]
        keys += [tasks[key].key for key in map("/".join, parent.unreached) if key in tasks]
        planned = [tasks[key] for key in parent.tasks if key in tasks]
        first = dataset.find_database(planned[0].selected_database) or dataset.databases[0]
        version, collation = self.runtime.sandboxes.describe(first)
        header = {
            "id": run_id,
            "at": datetime.now(UTC),
            "dataset": dataset.name,
            "digest": self._digest(),
            "server_version": version,
            "collation": collation,
            "group": "",
            "tasks": tuple(keys),
            "tested": parent.tested and sum(bool(task.phase(1).tests) for task in planned),
            "scored_strictly": scored_strictly(dataset, planned),
            "rules": tuple(rules_of(dataset, planned)),
            "notes": (*self._notes(records, found, tasks), *notes, *self.accepted.notes),
            "results": (),
            "regrade": Regrade(
                parent=parent.id,
                dataset_digest=dataset.digest,
                played_digest=parent.regrade.played_digest if parent.regrade else parent.digest,
                sources=self._sources,
            ),
        }
        return parent.model_copy(update=header), found

    def _require_gradable(self, tasks: Sequence[Task]) -> None:
        stop, phase = threading.Event(), self.parent.phase
        found = [obstacles_of(self.dataset, self._judge(e, stop).first_task, phase) for e in tasks]
        if all(found):
            raise InputError(
                f"{self.dataset.name} can grade none of this run’s tasks. "
                f"Take {tasks[0].instance_id}: {found[0][0].explanation}"
            )

    def _judge(self, task: Task, cancel: threading.Event) -> Judge:
        golds = self.accepted.golds.get(task.key, ())
        return Judge(self.parent, self.dataset, task, golds, self.runtime.grader, cancel)

    def _regraded(self, record: Record, task: Task | None, cancel: threading.Event) -> Record:
        was = record.attempt
        before = Before(case=was.case, reward=was.reward, failure=was.failure_label)
        if not task:
            return record.with_(before=before)
        judge = self._judge(task, cancel)
        if not self._stands(record, judge):
            record = judge.again(record)
        transcript = record.transcript.model_copy(update={"golds": tuple(judge.golds)})
        sources = (e.source for n in (1, 2) if (e := transcript.judging_gold(n)))
        judged_by = ", ".join(each for each in dict.fromkeys(sources) if each != OWN_GOLD)
        return Record(record.attempt, transcript).with_(
            task=task.instance_id,
            database=task.selected_database,
            before=before.model_copy(update={"judged_by": judged_by}),
        )

    def _stands(self, record: Record, judge: Judge) -> bool:
        """A verdict is kept if nothing that it rests on has changed, so no flip is noise."""
        (attempt, transcript), name = record, judge.task.selected_database
        ungradable = bool(obstacles_of(self.dataset, judge.first_task, self.parent.phase))
        if attempt.only_read:
            return ungradable
        if judge.golds or transcript.golds or (attempt.failure in _UNSETTLED and not ungradable):
            return False
        if not (self.earlier and transcript.task):
            return False
        then = _grounds(self.earlier, transcript.task, name)
        return then == _grounds(self.dataset, judge.task, name)

    @property
    def _sources(self) -> tuple[str, ...]:
        golds = (each for found in self.accepted.golds.values() for each in found)
        return tuple(dict.fromkeys(each.source for each in golds if each.source != OWN_GOLD))

    def _digest(self) -> str:
        """Runs are ranked together by their digest, so other golds must give another."""
        golds = (each for found in self.accepted.golds.values() for each in found)
        if not (parts := sorted(repr((each.task, each.phase, each.sql)) for each in golds)):
            return self.dataset.digest
        return hashlib.sha256("\0".join([self.dataset.digest, *parts]).encode()).hexdigest()

    def _notes(
        self, records: Sequence[Record], found: Sequence[Record], tasks: dict[str, Task]
    ) -> Iterator[str]:
        if self.parent.mode is not Mode.SINGLE:
            yield NOT_REPLAYED
        name, golds = self.dataset.name, self.accepted.golds
        pairs = [(each, tasks.get(each.attempt.key)) for each in records]
        absent = [each.attempt for each, task in pairs if not task]
        remarks = {
            f"Left out, since {name} lacks them": [e.task for e in absent if not e.only_read],
            f"Not in {name}, so the file’s verdicts stand": [e.task for e in absent if e.only_read],
            f"{name} words the request otherwise than it was answered": [
                task.instance_id
                for each, task in pairs
                if task and each.attempt.gradable and (was := each.transcript.task)
                if _requests(was) != _requests(task)
            ],
            "Phase 1 passes now, but the follow-up was never reached, and earns nothing": [
                each.task for each, _ in found if each.failure is RunFailure.FOLLOW_UP_NOT_REACHED
            ],
            "The parent’s corrections are not carried over, so the dataset’s gold judges": [
                task.instance_id
                for each, task in pairs
                if task and each.transcript.golds and task.key not in golds
            ],
        }
        yield from (f"{said}: {some(dict.fromkeys(ids))}." for said, ids in remarks.items() if ids)


def _requests(task: Task) -> list[list[str]]:
    return [text.split() for text in (task.query, task.request, task.phase(2).request)]


def _grounds(dataset: Dataset, task: Task, database: str) -> object:
    """All that a verdict on the task rests on."""
    data = dataset.described(database)
    phases = [task.phase(number + 1) for number in range(task.phase_count)]
    return (
        [(each.gold, each.conditions, each.tests) for each in phases],
        (task.preprocess_sql, task.clean_up_sqls, rules_of(dataset, [task])),
        (data.dumps_digest, data.time_zone, any(e.code for e in phases) and dataset.trust_tests),
    )
