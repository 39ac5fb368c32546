"""An attempt as its agent lived it, which is all that an export for other tools may hold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import cast

from birdplay.db.catalog import Table
from birdplay.errors import InputError
from birdplay.players import problems
from birdplay.players.agents.kind import AgentKind
from birdplay.players.registry import agent_of
from birdplay.runs.attempts import Record
from birdplay.runs.run import Run
from birdplay.runs.transcript import Transcript
from birdplay.session import rules
from birdplay.session.actions import Mode, Tool
from birdplay.session.events import Event, Started
from birdplay.session.observations import ENDINGS
from birdplay.session.view import FOLLOW_UP, AgentView, Step, agent_view
from birdplay.solvers.one_shot import one_shot_prompt
from birdplay.tasks.dataset import Database, Dataset, Dialect
from birdplay.tasks.task import Task

_UNKNOWN_TASK = Task(instance_id="?", selected_database="?", query="?")


@dataclass(frozen=True)
class Conversations:
    """Those of one run."""

    run: Run
    dataset: Dataset | None
    """As the run knew it. None if it is gone."""
    events: Callable[[str], list[Event]]
    """The log of a session."""
    tables: Callable[[Database], Sequence[Table]]

    @property
    def agent(self) -> AgentKind:
        return agent_of(self.run.agent)

    @property
    def why_no_prompt(self) -> str | None:
        """Why the prompt that a model would be given for its tasks cannot be written."""
        if self.run.mode is Mode.SINGLE and self.run.phase == 2:
            return "No model agent is ever given a follow-up as a single turn."
        if self.dataset or (self.run.mode is Mode.AGENTIC and self.run.dataset):
            return None
        if not self.run.dataset:
            return "It was imported without its dataset. Import it again with that."
        return f"The prompt holds the schema, and {self.run.dataset} has been removed or replaced."

    def thought(self, text: str) -> str:
        """An agent that holds the answer key quotes the user's notes in its thoughts."""
        return "" if self.agent.needs_gold else text

    def view(self, record: Record) -> AgentView:
        """Of a session, with only the steps that the agent chose."""
        attempt, transcript = record
        database = self.dataset.find_database(attempt.database) if self.dataset else None
        if attempt.session:
            events = self.events(attempt.session)
            view = agent_view(cast(Started, events[0]), events, database)
        else:
            view = self._without_log(transcript, database)
        # Whoever stops a session does so in the agent's name.
        chosen, imported = ENDINGS[rules.Ending.GAVE_UP], self.run.kind == "imported"
        steps = (
            e for e in view.steps if e.tool != Tool.GIVE_UP or e.observation == chosen or imported
        )
        return replace(
            view, steps=tuple(replace(s, thought=self.thought(s.thought)) for s in steps)
        )

    def times(self, record: Record) -> list[datetime]:
        """Of each event, if it was a session here."""
        session = record.attempt.session
        return [each.at for each in self.events(session)] if session else []

    def budget(self, transcript: Transcript) -> float | None:
        task, patience = transcript.task, self.run.patience
        if transcript.budget is None and task and patience is not None:
            return rules.starting_budget(task, self.run.mode, patience)
        return transcript.budget

    def one_shot_prompt(self, record: Record) -> str:
        """For a single turn. An `InputError` if the dataset lacks its task or its database."""
        if not self.dataset or not (task := record.transcript.task):
            raise InputError("The task is not in the dataset.")
        database = self.dataset.database(task.selected_database)
        problem = problems.of_task(self.dataset, task, evidence=self.run.evidence)
        cot = bool(self.run.options.get("cot"))
        return one_shot_prompt(problem, database, partial(self.tables, database), cot=cot)

    def _without_log(self, transcript: Transcript, database: Database | None) -> AgentView:
        """An imported or a regraded session has only its transcript."""
        run, budget = self.run, self.budget(transcript) or 0.0
        started = Started(
            dataset=run.dataset,
            digest=run.digest,
            dumps_digest=transcript.dumps_digest,
            task=transcript.task or _UNKNOWN_TASK,
            mode=run.mode,
            patience=run.patience or 0,
            budget=budget,
            dialect=database.dialect if database else Dialect.POSTGRES,
        )
        view = agent_view(started, [started], database)
        return replace(view, request=transcript.request, steps=tuple(_steps(transcript, budget)))


def _steps(transcript: Transcript, left: float) -> Iterator[Step]:
    tries = (e for e in transcript.turns if e.tool == Tool.SUBMIT_SQL and e.accepted)
    before_follow_up = [each for each in tries if each.phase == 1][-1:]
    for position, turn in enumerate(transcript.turns, 1):
        left = max(0.0, left - turn.cost) if turn.budget_left is None else turn.budget_left
        said = turn.observation
        if any(turn is each for each in before_follow_up) and transcript.follow_up not in said:
            said += f"{FOLLOW_UP}{transcript.follow_up}"
        yield Step(
            tool=cast(Tool, turn.tool),  # An imported one may be none of ours.
            args=turn.args,
            accepted=turn.accepted,
            observation=said,
            cost=turn.cost,
            budget_left=left,
            phase=turn.phase,
            position=position,
            thought=turn.thought,
        )


def sql_block(sql: str) -> str:
    """As the one-shot prompt asks for it."""
    return f"```sql\n{sql}\n```"
