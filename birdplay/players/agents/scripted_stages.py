"""Answer a pipeline's stages with no model, from the readings of a task's terms.

It does not know which reading is meant, and now and then it misreads even a clear query. It also
misspells a column at times, so that there is something to repair.
"""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from birdplay.db import lexer
from birdplay.db.catalog import Table
from birdplay.llm.client import CallContext
from birdplay.llm.replies import Reply
from birdplay.players.agents.matching import left_open
from birdplay.players.agents.questions import clear_answers, question_about
from birdplay.solvers.problem import Problem
from birdplay.solvers.stages.calls import Ask
from birdplay.solvers.stages.schema import Selection
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.readings import options, sql_of
from birdplay.tasks.task import Ambiguity, Reading, Task

_MISREADINGS = 0.12
"""How often it guesses at a term that the clear query settles. The user's answers always hold."""
_SLIPS = 0.15
_FAITHFULNESS = 0.9
"""How often a repair keeps to the reading that the query had."""
_LITERAL = re.compile(r"'((?:[^']|'')+)'")

_Choices = list[tuple[Ambiguity, Reading]]


@dataclass(frozen=True)
class ScriptedStages:
    answer_key: Task
    knowledge: Sequence[KnowledgeEntry]
    problem: Problem
    tables: Sequence[Table]
    oracle: bool = False
    """It takes every term as it is meant, and makes no slip."""

    def name(self, ask: Ask[object]) -> str:
        return "oracle" if self.oracle else "scripted"

    def reply(self, ask: Ask[object], seed: int, stage_seed: int, context: CallContext) -> Reply:
        return Reply(ask.script(_Script(self, random.Random(seed), stage_seed)))

    def guess(self, rng: random.Random, kept: Selection | None = None) -> _Choices:
        """It prefers the readings that need no more columns than were `kept`."""
        choices = []
        for ambiguity, known, left, is_sure in self._terms:
            among = left if is_sure or rng.random() >= _MISREADINGS else known
            if kept and not self.oracle:
                lacks = {e.sql_snippet: len(self.lacking([(ambiguity, e)], kept)) for e in known}
                fit = [each for each in known if lacks[each.sql_snippet] == min(lacks.values())]
                among = [each for each in among if each in fit] or (among if is_sure else fit)
            choices.append((ambiguity, rng.choice(among)))
        return choices

    def columns(self, choices: _Choices) -> dict[str, list[str]]:
        statements = lexer.split(sql_of(self.answer_key, choices), self.problem.dialect)
        words = {token.strip('"`[]').lower() for each in statements for token in each.tokens}
        return {
            table.sql_name: [c.sql_name for c in table.columns if c.name.lower() in words]
            for table in self.tables
            if table.name.lower() in words
        }

    def lacking(self, choices: _Choices, kept: Selection) -> list[str]:
        needed = self.columns(choices)
        shown = {column for table in needed for column in kept.get(table, ())}
        columns = [each for own in needed.values() for each in own if each not in shown]
        return [*(table for table in needed if table not in kept), *columns]

    @cached_property
    def _terms(self) -> list[tuple[Ambiguity, list[Reading], list[Reading], bool]]:
        """Each with its readings, those that what was said leaves open, and whether it is sure."""
        task, told = self.answer_key, dict(self.problem.clarified)
        is_clear = self.problem.question == task.query
        answers = (clear_answers(task, self.knowledge) if is_clear else {}) | told
        terms = []
        for ambiguity in task.ambiguities:
            if known := options(ambiguity, task):
                said = answers.get(question := question_about(ambiguity), "")
                meant = known[:1] if self.oracle else left_open(said, known)
                left = meant if len(meant) == 1 else known
                is_sure = self.oracle or (len(meant) == 1 and question in told)
                terms.append((ambiguity, known, left, is_sure))
        return terms

    def stated(self, text: str, term: Ambiguity) -> list[Reading]:
        """The term's readings that a test leaves open, in the script's words or in a person's."""
        terms = self.answer_key.ambiguities
        own = [(a, r) for a in terms for r in options(a, self.answer_key) if _meaning(a, r) in text]
        if own:
            return [reading for each, reading in own if each is term]
        return left_open(text, options(term, self.answer_key))

    def followed(self, sql: str) -> list[Reading | None]:
        """For each term, the reading that the query follows, if any."""
        meant = _without_slips(sql)
        held = (
            [e for e in known if _without_slips(e.sql_snippet) in meant]
            for _, known, *_ in self._terms
        )
        return [max(own, key=lambda each: len(each.sql_snippet), default=None) for own in held]


@dataclass
class _Script:
    _stages: ScriptedStages
    rng: random.Random
    _stage_seed: int

    def query(self, kept: Selection | None = None, *, advisory: bool = False) -> str:
        choices = self._stages.guess(self.rng, kept)
        sql = self._written(choices, None if advisory else kept)
        columns = [each for own in self._stages.columns(choices).values() for each in own]
        if columns and not self._stages.oracle and self.rng.random() < _SLIPS:
            return _misspelt(sql, self.rng.choice(columns))
        return sql

    def repaired(self, sql: str, kept: Selection | None = None) -> str:
        choices = [
            (ambiguity, held if held and self.rng.random() < _FAITHFULNESS else guess)
            for (ambiguity, guess), held in zip(
                self._guess, self._stages.followed(sql), strict=True
            )
        ]
        return self._written(self._guess if self._stages.oracle else choices, kept)

    def columns(self) -> Selection:
        return self._stages.columns(self._stages.guess(random.Random(self._stage_seed)))

    def values(self) -> list[str]:
        found = _LITERAL.findall(sql_of(self._stages.answer_key, self._guess))
        return [each.replace("''", "'") for each in dict.fromkeys(found)]

    def keywords(self) -> list[str]:
        question = self._stages.problem.question
        said = [each for each in self.values() if each.casefold() in question.casefold()]
        columns = [each.strip('"') for own in self.columns().values() for each in own]
        return list(dict.fromkeys([*said, *columns, *re.findall(r"\w{4,}", question)]))

    def meanings(self) -> list[str]:
        return [_meaning(*each) for each in self._guess]

    def merits(self, queries: Sequence[str], stated: str = "") -> list[int]:
        def is_meant(guess: tuple[Ambiguity, Reading], held: Reading | None) -> bool:
            if stated:
                return held is not None and self._stages.stated(stated, guess[0]) == [held]
            return held == guess[1]

        return [sum(map(is_meant, self._guess, self._stages.followed(sql))) for sql in queries]

    @cached_property
    def _guess(self) -> _Choices:
        return self._stages.guess(self.rng)

    def _written(self, choices: _Choices, kept: Selection | None) -> str:
        sql = sql_of(self._stages.answer_key, choices)
        lacking = self._stages.lacking(choices, kept) if kept else []
        return _misspelt(sql, lacking[0]) if lacking else sql


def _meaning(ambiguity: Ambiguity, reading: Reading) -> str:
    return " ".join(f"“{ambiguity.term}” means: {reading.meaning}".split())


def _misspelt(sql: str, name: str) -> str:
    bare = re.escape(name.rpartition(".")[2].strip('"'))
    return re.sub(rf"(?i)\b{bare}\b", lambda found: f"{found[0]}_x", sql, count=1)


def _without_slips(sql: str) -> str:
    return re.sub(r"_x\b", "", sql)
