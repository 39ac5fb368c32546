"""Propose a search's steps with no model, from the readings of a task's terms.

It does not know which reading is meant. A rephrasing commits its branch to a guess, so that a
branch can agree with itself and still be wrong. Now and then it misspells a column, so that there
is something to revise.
"""

import json
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from birdplay.db import lexer
from birdplay.llm.client import CallContext
from birdplay.llm.replies import Reply
from birdplay.players.agents.matching import left_open
from birdplay.players.agents.questions import clear_answers, question_about
from birdplay.solvers.alpha_sql.action_model import Ask
from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.state import State
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.readings import options, sql_of
from birdplay.tasks.task import Ambiguity, Reading, Task

if TYPE_CHECKING:
    from birdplay.players.agents.hints.understanding import Understanding

_FAITHFULNESS = 0.9
"""How often it keeps to a reading that its branch has taken."""
_SLIPS = 0.1
_LITERAL = re.compile(r"'((?:[^']|'')+)'")
_CALL = re.compile(r"\b(\w+)\(")

_Choices = list[tuple[Ambiguity, Reading]]


@dataclass(frozen=True)
class ScriptedProposer:
    answer_key: Task
    knowledge: Sequence[KnowledgeEntry]
    oracle: bool = False
    """It proposes the gold every time."""
    hints: Mapping[str, "Understanding"] = field(default_factory=dict)
    """What it makes of each hint in the tree."""

    def sample(self, ask: Ask, seed: int, count: int, context: CallContext) -> list[Reply]:
        context.admit()
        return [Reply(self._reply(ask, random.Random(seed + each))) for each in range(count)]

    def _reply(self, ask: Ask, rng: random.Random) -> str:
        state, choices = ask.state, self._choices(ask.state, rng)
        sql = sql_of(self.answer_key, choices)
        taken = "".join(f"{n}. {_commitment(*each)}\n" for n, each in enumerate(choices, 1))
        if hints := [self.hints[each] for each in state.hints]:
            from birdplay.players.agents.hints.understanding import follow  # sqlglot is slow.

            sql = follow(sql, hints)
            taken += "".join(f"By a hint, I {edit}.\n" for each in hints for edit in each.edits)
        match ask.action:
            case Action.ROOT:
                return json.dumps(re.findall(r"\w{4,}", state.question), ensure_ascii=False)
            case Action.REPHRASE:
                return f"{taken}Question: {state.question}"
            case Action.SCHEMA:
                return f"```json\n{json.dumps(_columns(sql, ask))}\n```"
            case Action.VALUES:
                return _listing("Filter on these values", [f"'{v}'" for v in _LITERAL.findall(sql)])
            case Action.FUNCTIONS:
                return _listing("Use these functions", [f.upper() for f in _CALL.findall(sql)])
        if ask.action is Action.GENERATION and not self.oracle and rng.random() < _SLIPS:
            columns = [name for names in _columns(sql, ask).values() for name in names]
            wrong = rng.choice(columns or ["SELECT"])
            sql = re.sub(rf"\b{re.escape(wrong)}\b", lambda _: f"{wrong}_x", sql, count=1)
        return f"{taken}<sql>\n{sql}\n</sql>"

    def _choices(self, state: State, rng: random.Random) -> _Choices:
        clear = state.problem.question == self.answer_key.query
        answers = self._clear_answers if clear else dict(state.problem.clarified)
        terms = () if self.oracle else self.answer_key.ambiguities
        # Two terms can stand for the same SQL. A guess at one must not undo a hint on the other.
        snippets = {each.term: each.sql_snippet for each in terms}
        hinted = {
            snippets[term]: reading
            for hint in state.hints
            for term, reading in self.hints[hint].readings.items()
        }
        choices = []
        for ambiguity in terms:
            if reading := hinted.get(ambiguity.sql_snippet):
                choices.append((ambiguity, reading))
            elif known := options(ambiguity, self.answer_key):
                meant = left_open(answers.get(question_about(ambiguity), ""), known)
                left = meant if len(meant) == 1 else known
                held = [each for each in left if _is_taken(state, ambiguity, each)]
                faithful = held and rng.random() < _FAITHFULNESS
                choices.append((ambiguity, rng.choice(held if faithful else left)))
        return choices

    @cached_property
    def _clear_answers(self) -> dict[str, str]:
        return clear_answers(self.answer_key, self.knowledge)


def _commitment(ambiguity: Ambiguity, reading: Reading) -> str:
    return f"I take “{ambiguity.term}” to mean: {reading.meaning}"


def _is_taken(state: State, ambiguity: Ambiguity, reading: Reading) -> bool:
    if state.tries:
        return reading.sql_snippet in state.tries[0].sql
    return f"{_commitment(ambiguity, reading)}\n" in state.question


def _columns(sql: str, ask: Ask) -> dict[str, list[str]]:
    words = {token.lower() for statement in lexer.split(sql) for token in statement.tokens}
    return {
        table.name: [column.name for column in table.columns if column.name.lower() in words]
        for table in (ask.schema.tables if ask.schema else ())
        if table.name.lower() in words
    }


def _listing(lead: str, items: Sequence[str]) -> str:
    return f"{lead}: {', '.join(dict.fromkeys(items)) or 'none'}."
