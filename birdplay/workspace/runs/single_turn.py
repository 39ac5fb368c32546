"""A single turn as a Python agent plays it: the clear query, all that is known, one submission."""

import threading
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from birdplay.players import problems
from birdplay.runs.attempts import Record
from birdplay.runs.run import Run
from birdplay.session import rules
from birdplay.session.actions import Action, Mode, Tool
from birdplay.session.events import GaveUp, Move, Refused, Seats, Submitted
from birdplay.session.lookups import Definition
from birdplay.session.view import Acquired, AgentView, Step, describe_move
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.knowledge import meanings_by_column
from birdplay.tasks.task import Task

_TOOLS = (Tool.SUBMIT_SQL, Tool.GIVE_UP)
_ONLY_SUBMIT = "In a single turn you can only submit SQL."


class SingleTurn:
    def __init__(
        self, run: Run, dataset: Dataset, task: Task, seed: int, grade: Callable[[str], Record]
    ) -> None:
        database = dataset.database(task.selected_database)
        problem = problems.of_task(dataset, task, evidence=run.evidence)
        given = Acquired(database.schema_text, meanings_by_column(database.meanings), True)
        given.add_all_definitions(
            [Definition(0, "Evidence", "", problem.hint)] * bool(problem.hint)
            if problem.has_evidence
            else [Definition.of(each) for each in database.knowledge]
        )
        self._view = AgentView(
            dataset=dataset.name,
            database=database.name,
            task=task.instance_id,
            mode=Mode.SINGLE,
            seats=Seats(agent=run.agent, user="", options=run.options),
            budget=0.0,
            request=problem.question,
            state=rules.State(Mode.SINGLE, 1, 0.0),
            steps=(),
            acquired=given,
            updated=datetime.now(UTC),
            position=0,
            dialect=database.dialect,
            seed=seed,
        )
        self._grade = grade
        self.record: Record | None = None
        """Once it has submitted."""

    def view(self) -> AgentView:
        return self._view

    def perform(self, action: Action, action_id: str, *, cancel: threading.Event) -> Step:
        seen = self._view
        after = rules.apply(seen.state, move := self._move(action))
        if isinstance(move, Submitted) and not after.finished:
            after = replace(after, ending=rules.Ending.OUT_OF_TRIES)
        step = describe_move(move, seen.state, after, seen.position)
        steps = (*seen.steps, step)
        self._view = replace(seen, state=after, steps=steps, position=len(steps), updated=move.at)
        return step

    def _move(self, action: Action) -> Move:
        reason = rules.refusal(self._view.state, action) if action.tool in _TOOLS else _ONLY_SUBMIT
        if reason:
            return Refused(action=action, reason=reason)
        if action.tool is Tool.GIVE_UP:
            return GaveUp(action=action)
        self.record = self._grade(action.args["sql"])
        verdict = self.record.transcript.turns[0].verdict
        assert verdict
        return Submitted(action=action, verdict=verdict)
