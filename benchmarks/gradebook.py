"""The time to draw a gradebook of 100 students by 30 tasks, against replaying its sessions."""

import random
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from birdplay import Workspace
from birdplay.session.assignment import Assignment, now
from birdplay.session.events import Entry, Event
from birdplay.store.sessions import StoredLog
from birdplay.tasks.task import Task
from birdplay.workspace.services import new_id
from components.classroom.gradebook import table


def plays(workspace: Workspace, task: Task) -> list[list[Event]]:
    """One log for each number of questions. What was not asked about is misread."""
    logs, ambiguities = [], task.costly_ambiguities
    for asked in range(len(ambiguities) + 1):
        session, sql = workspace.start_session("demo", task.key), "\n".join(task.sol_sql)
        session.act("get_schema")
        for each in ambiguities[:asked]:
            session.act("ask_user", question=f"What do you mean by {each.term}?")
        for each in ambiguities[asked:]:
            sql = (
                sql.replace(each.sql_snippet, each.readings[0].sql_snippet)
                if each.readings
                else sql
            )
        if not session.act("submit_sql", sql=sql).failed:
            session.act("submit_sql", sql="\n".join(task.phase(2).gold))
        session.end()
        logs.append(session.events())
    return logs


def fill(
    workspace: Workspace, name: str, tasks: Sequence[Task], students: Sequence[str]
) -> Assignment:
    """With copies of sessions that were really played: none, one or two for each cell."""
    room, chance = workspace.classroom, random.Random(0)
    assignment = room.create_assignment(name, [("demo", each.key) for each in tasks])
    guests = [room.join(room.rules().join_key, each) for each in students]
    for task in tasks:
        logs = plays(workspace, task)
        for guest in guests:
            for log in chance.choices([*logs, logs[-1]], k=chance.choice((0, 1, 1, 1, 2, 2))):
                copies = (each.model_copy(update={"at": now()}) for each in log)
                entries = [Entry(str(n), each) for n, each in enumerate(copies)]
                StoredLog(workspace._services.store, session := new_id()).create(entries)
                room.stored.let_in(guest.id, session)
    return assignment


def seconds(work: Callable[[], object]) -> float:
    """Of the processor's time, which other programs disturb less."""
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder)) as workspace:
        room, students = workspace.classroom, [f"Student {n:03}" for n in range(100)]
        assignment = fill(workspace, "All", workspace.dataset("demo").tasks, students)
        sessions = [each.session for each in room.stored.played(None)]
        replay = seconds(lambda: all(workspace.session(each).view() for each in sessions))
        print(f"Replaying {len(sessions):,} sessions: {replay:.2f} s")
        views = {
            "Gradebook": lambda: table(room.gradebook(assignment), assignment),
            "Summary": lambda: room.summary(assignment),
            "Board of one task": lambda: room.board(assignment).totals,
        }
        for name, work in views.items():
            first, again = seconds(work), statistics.median(seconds(work) for _ in range(5))
            print(f"{name}: first {first:.2f} s, again {again:.3f} s, {again / replay:.3f} of that")


if __name__ == "__main__":
    main()
