"""An agent that needs no model. It knows each term's readings, but not which one is meant."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from birdplay.players.agents.kind import AgentKind, Decision
from birdplay.players.agents.matching import left_open
from birdplay.players.agents.questions import clear_answers, question_about, why_not_ask
from birdplay.session.actions import Action, Tool
from birdplay.session.view import AgentView
from birdplay.solvers.problem import Problem
from birdplay.solvers.solver import Answer, Context
from birdplay.tasks.lineage import root_of
from birdplay.tasks.readings import gold_text, options, sql_of
from birdplay.tasks.task import Ambiguity, Reading, Task

_PURCHASES = {
    Tool.GET_SCHEMA: "First I need to see the tables.",
    Tool.GET_ALL_KNOWLEDGE_DEFINITIONS: "The knowledge base may define the user’s terms.",
}


def has_readings(task: Task) -> bool:
    return any(options(each, task) for each in task.ambiguities)


def last_submission_failed(view: AgentView) -> bool:
    """What was submitted before a fork does not count."""
    submissions = [step for step in view.steps if step.tool is Tool.SUBMIT_SQL and not step.by]
    return bool(submissions) and (submissions[-1].failed or not submissions[-1].accepted)


class ScriptedAgent(AgentKind):
    def decide(self, view: AgentView, context: Context) -> Decision:
        return _Script(context.answer_key(), context.seed).decide(view)

    def solve(self, problem: Problem, context: Context) -> Answer:
        task = context.answer_key()
        answers = clear_answers(task, context.database.knowledge)
        decision = _Script(task, context.seed).submission(answers)
        return Answer(decision.action.args["sql"], decision.thought)

    def why_unplayable(self, task: Task, *, single: bool = False) -> str | None:
        if task.sol_sql and not has_readings(task):
            return "The scripted agent chooses among readings, and this task has none."
        return super().why_unplayable(task, single=single)


SCRIPTED = ScriptedAgent("scripted", "Scripted", "Scripted agent", needs_gold=True)


@dataclass(frozen=True)
class _Script:
    answer_key: Task
    seed: int

    def decide(self, view: AgentView) -> Decision:
        if last_submission_failed(view):
            # Trying the readings in turn would win by the answer key, and not by asking.
            thought = "I must have misread a term, and I cannot tell which."
            return Decision(Action.of(Tool.GIVE_UP), thought)
        if view.state.phase == 2:
            if not (gold := gold_text(self.answer_key, 2)):
                return Decision(Action.of(Tool.GIVE_UP), "My answer key has no follow-up.")
            thought = "A follow-up has no readings to choose from, so I submit my answer key’s SQL."
            return Decision(Action.of(Tool.SUBMIT_SQL, sql=gold), thought)
        used = {step.tool for step in view.steps}
        for tool, thought in _PURCHASES.items():
            if tool not in used and not view.refusal(tool):
                return Decision(Action.of(tool), thought)
        answers = {
            step.args["question"]: step.observation
            for step in view.steps
            if step.tool is Tool.ASK_USER
        }
        unasked = [each for each in self._agenda() if question_about(each) not in answers]
        if unasked and not why_not_ask(view):
            thought = f"I am unsure of “{unasked[0].term}”. Doubts left: {len(unasked)}."
            return Decision(Action.of(Tool.ASK_USER, question=question_about(unasked[0])), thought)
        return self.submission(answers)

    def _agenda(self) -> list[Ambiguity]:
        """Harmless terms are mixed in with the critical ones."""
        terms = list(self.answer_key.ambiguities)
        self._rng("agenda").shuffle(terms)
        return terms

    def submission(self, answers: dict[str, str]) -> Decision:
        choices = list(self._choices(answers))
        sql = sql_of(self.answer_key, [(each, reading) for each, reading, _ in choices])
        notes = (f"“{each.term}” ({why}): {reading.meaning}" for each, reading, why in choices)
        return Decision(Action.of(Tool.SUBMIT_SQL, sql=sql), "\n".join(notes))

    def _choices(self, answers: dict[str, str]) -> Iterator[tuple[Ambiguity, Reading, str]]:
        terms = root_of(self.answer_key).terms
        for ambiguity, term in zip(self.answer_key.ambiguities, terms, strict=True):
            if not (known := options(ambiguity, self.answer_key)):
                continue
            answer = answers.get(question_about(ambiguity), "")
            left = left_open(answer, known)
            why = "a guess, as the answer did not settle it" if answer else "a guess"
            choice = self._rng(term).choice(left)
            yield ambiguity, choice, why if len(left) > 1 else "from the answer"

    def _rng(self, purpose: str) -> random.Random:
        """The same at every patience and in every variant, so that chance treats them alike."""
        return random.Random(f"{self.seed}/{root_of(self.answer_key).key}/{purpose}")
