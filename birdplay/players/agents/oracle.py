"""An agent that submits the gold, to show what a task allows."""

from birdplay.players.agents.kind import AgentKind, Decision
from birdplay.players.agents.scripted import last_submission_failed
from birdplay.session.actions import Action, Tool
from birdplay.session.view import AgentView
from birdplay.solvers.problem import Problem
from birdplay.solvers.solver import Answer, Context
from birdplay.tasks.readings import gold_text

_THOUGHT = "I submit the gold SQL."


class OracleAgent(AgentKind):
    def decide(self, view: AgentView, context: Context) -> Decision:
        gold = gold_text(context.answer_key(), view.state.phase)
        if not gold or last_submission_failed(view):
            return Decision(Action.of(Tool.GIVE_UP), "My answer key has no SQL that passes.")
        return Decision(Action.of(Tool.SUBMIT_SQL, sql=gold), _THOUGHT)

    def solve(self, problem: Problem, context: Context) -> Answer:
        return Answer(context.answer_key().sol_sql, _THOUGHT)


ORACLE = OracleAgent("oracle", "Oracle", "Scripted oracle agent", needs_gold=True)
