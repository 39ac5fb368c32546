"""An agent that needs no model. It knows each term's readings, but not which one is meant."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from birdplay.llm.client import Errand
from birdplay.players.agent import Decision
from birdplay.players.matching import likeliest
from birdplay.players.oracle import gold_text, last_submission_failed
from birdplay.session.actions import Action, Tool
from birdplay.session.view import AgentView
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
    return any(_options(each, task) for each in task.ambiguities)


@dataclass(frozen=True)
class ScriptedAgent:
    answer_key: Task
    seed: int

    def decide(self, view: AgentView, errand: Errand) -> Decision:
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
        unasked = [each for each in self._agenda() if _question(each) not in answers]
        if unasked and self._can_ask(view):
            thought = f"I am unsure of “{unasked[0].term}”. Doubts left: {len(unasked)}."
            return Decision(Action.of(Tool.ASK_USER, question=_question(unasked[0])), thought)
        return self._submission(answers)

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
        gold = gold_text(self.answer_key, 1)
        notes, swaps = [], {}
        for ambiguity, reading, why in self._choices(answers):
            notes.append(f"“{ambiguity.term}” ({why}): {reading.meaning}")
            if reading.sql_snippet != ambiguity.sql_snippet:
                swaps[ambiguity.sql_snippet] = reading.sql_snippet
        # From the end, so that the places of the others stay as they are.
        sql, limit = gold, len(gold)
        for snippet in sorted(swaps, key=gold.index, reverse=True):
            start = gold.index(snippet)
            if (end := start + len(snippet)) <= limit:
                sql, limit = sql[:start] + swaps[snippet] + sql[end:], start
        return Decision(Action.of(Tool.SUBMIT_SQL, sql=sql), "\n".join(notes))

    def _choices(self, answers: dict[str, str]) -> Iterator[tuple[Ambiguity, Reading, str]]:
        for ambiguity in self.answer_key.ambiguities:
            if not (options := _options(ambiguity, self.answer_key)):
                continue
            answer = answers.get(_question(ambiguity), "")
            left = [options[index] for index in likeliest(answer, [o.meaning for o in options])]
            why = "a guess, as the answer did not settle it" if answer else "a guess"
            choice = self._dice(ambiguity.term).choice(left)
            yield ambiguity, choice, why if len(left) > 1 else "from the answer"

    def _dice(self, purpose: str) -> random.Random:
        """The same at every patience, so that only the questions differ between such runs."""
        return random.Random(f"{self.seed}/{self.answer_key.key}/{purpose}")


def _options(ambiguity: Ambiguity, task: Task) -> list[Reading]:
    """What the user means and the other readings, or nothing if there is no choice to make."""
    meant = Reading(meaning=ambiguity.clarification.strip(), sql_snippet=ambiguity.sql_snippet)
    usable = meant.meaning and ambiguity.readings and meant.sql_snippet
    fits = usable and gold_text(task, 1).count(meant.sql_snippet) == 1
    return [meant, *ambiguity.readings] if fits else []


def _question(ambiguity: Ambiguity) -> str:
    return _QUESTIONS.get(ambiguity.kind, _USUAL_QUESTION).format(ambiguity.term)
