"""The oracles, which show what a task allows when one seat holds nothing back."""

from dataclasses import dataclass

from birdplay.llm.client import CallContext
from birdplay.players.agents.kind import Decision
from birdplay.session.actions import Action, Tool
from birdplay.session.events import Replied, Route
from birdplay.session.view import AgentView
from birdplay.tasks.readings import gold_text
from birdplay.tasks.task import Task


@dataclass(frozen=True)
class OracleAgent:
    answer_key: Task

    def decide(self, view: AgentView, context: CallContext) -> Decision:
        gold = gold_text(self.answer_key, view.state.phase)
        if not gold or last_submission_failed(view):
            return Decision(Action.of(Tool.GIVE_UP), "My answer key has no SQL that passes.")
        return Decision(Action.of(Tool.SUBMIT_SQL, sql=gold), "I submit the gold SQL.")


def oracle_reply(task: Task, phase: int, scripted: Replied) -> Replied:
    """Where the scripted user would refuse, the oracle tells the whole clear request."""
    if scripted.route is not Route.UNA or phase != 1 or not task.query:
        return scripted
    text = f"This is all that I want: {task.query}"
    return Replied(text=text, route=Route.LOC, source="the clear query")


def last_submission_failed(view: AgentView) -> bool:
    """What was submitted before a fork does not count."""
    submissions = [step for step in view.steps if step.tool is Tool.SUBMIT_SQL and not step.by]
    return bool(submissions) and (submissions[-1].failed or not submissions[-1].accepted)
