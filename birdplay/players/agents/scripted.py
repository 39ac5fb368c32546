"""An agent that needs no model. It knows each term's readings, but not which one is meant."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from birdplay.llm.client import CallContext
from birdplay.players.agents.kind import Decision
from birdplay.players.agents.matching import likeliest
from birdplay.players.agents.oracle import last_submission_failed
from birdplay.session.actions import Action, Tool
from birdplay.session.view import AgentView
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.lineage import root_of
from birdplay.tasks.readings import gold_text, options, sql_of
from birdplay.tasks.task import Ambiguity, Reading, Task

# A label such as "order" is not a word of the request, so it is asked about by its type.
_QUESTIONS = {
    "sort": "How should the rows be sorted?",
    "decimal": "How should the numbers be rounded?",
    "null": "What should I do about missing values?",
    "join": "Should unmatched rows be kept?",
    "distinct": "Should duplicates be removed?",
    "rank": "What should happen with ties?",
    "divide_zero": "What should happen on division by zero?",
    "knowledge": "How do you define “{}”?",
}
_USUAL_QUESTION = "What do you mean by “{}”?"
_PURCHASES = {
    Tool.GET_SCHEMA: "First I need to see the tables.",
    Tool.GET_ALL_KNOWLEDGE_DEFINITIONS: "The knowledge base may define the user’s terms.",
}


def has_readings(task: Task) -> bool:
    return any(options(each, task) for each in task.ambiguities)


def clear_answers(task: Task, knowledge: Sequence[KnowledgeEntry]) -> dict[str, str]:
    """With nobody to ask, the clear query and the terms it names answer every question."""
    said, unread = task.query, list(knowledge)
    while named := [each for each in unread if each.knowledge.lower() in said.lower()]:
        said = " ".join([said, *(f"{each.description} {each.definition}" for each in named)])
        unread = [each for each in unread if each not in named]
    return {question_about(each): said for each in task.ambiguities}


@dataclass(frozen=True)
class ScriptedAgent:
    answer_key: Task
    seed: int

    def decide(self, view: AgentView, context: CallContext) -> Decision:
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
        if unasked and self._can_ask(view):
            thought = f"I am unsure of “{unasked[0].term}”. Doubts left: {len(unasked)}."
            return Decision(Action.of(Tool.ASK_USER, question=question_about(unasked[0])), thought)
        return self._submission(answers)

    def read_clear_query(self, knowledge: Sequence[KnowledgeEntry]) -> Decision:
        return self._submission(clear_answers(self.answer_key, knowledge))

    def _agenda(self) -> list[Ambiguity]:
        """Harmless terms are mixed in with the critical ones."""
        terms = list(self.answer_key.ambiguities)
        self._dice("agenda").shuffle(terms)
        return terms

    def _can_ask(self, view: AgentView) -> bool:
        reserve = view.price(Tool.SUBMIT_SQL) * view.state.phase_count
        spare = view.state.budget_left - reserve
        return not view.refusal(Tool.ASK_USER) and spare >= view.price(Tool.ASK_USER)

    def _submission(self, answers: dict[str, str]) -> Decision:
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
            left = [known[index] for index in likeliest(answer, [each.meaning for each in known])]
            why = "a guess, as the answer did not settle it" if answer else "a guess"
            choice = self._dice(term).choice(left)
            yield ambiguity, choice, why if len(left) > 1 else "from the answer"

    def _dice(self, purpose: str) -> random.Random:
        """The same at every patience and in every variant, so that no luck differs between them."""
        return random.Random(f"{self.seed}/{root_of(self.answer_key).key}/{purpose}")


def question_about(ambiguity: Ambiguity) -> str:
    return _QUESTIONS.get(ambiguity.kind, _USUAL_QUESTION).format(ambiguity.term)
