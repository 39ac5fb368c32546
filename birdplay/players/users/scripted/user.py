"""The scripted user: route a question, then reply from that topic alone."""

import re
from collections.abc import Sequence

from birdplay.db import lexer
from birdplay.players.users.scripted.bounds import is_out_of_bounds
from birdplay.players.users.scripted.glossary import Glossary
from birdplay.players.users.scripted.routing import Router
from birdplay.players.users.scripted.topics import Answer, Topic, topics_of
from birdplay.session.events import Replied, Route
from birdplay.tasks.dataset import Database
from birdplay.tasks.task import Task

_OUT_OF_BOUNDS = (
    "I can’t help with the SQL, the approach, or table and column names: that is your side of "
    "the job. Ask me what I mean by something in my request."
)
_NOT_UNDERSTOOD = (
    "Sorry, I can’t answer that. Ask me about one thing in my request, using my words for it."
)
_NO_PLAIN_ANSWER = Answer("I can’t put that more plainly than I already have.", "nothing")
_MOST_CLAUSES = 3
_RECITED_TOKENS = 6
_TOKEN = re.compile(r"\d+\.\d+|\w+|[^\w\s]")


class ScriptedUser:
    def __init__(self, task: Task, database: Database, phase: int) -> None:
        request = " ".join(task.phase(number).request for number in range(1, phase + 1))
        self.topics = topics_of(task, database, phase)
        self._router = Router(self.topics, request, Glossary(database))
        self.clear_query = task.query
        self._request = request
        self._gold = task.phase(1).gold + task.phase(2).gold

    def answer(self, question: str) -> Replied:
        asked = self._router.read(question)
        if is_out_of_bounds(asked, self._request):
            return Replied(text=_OUT_OF_BOUNDS, route=Route.UNA)
        ranked = self._router.ranked(asked)
        top, best = ranked[0]
        if not self._router.is_on_topic(asked, top, best):
            return Replied(text=_NOT_UNDERSTOOD, route=Route.UNA)
        # One question buys one ambiguity, but "which rows count?" may take a few clauses to settle.
        topics = [best]
        if best.route is Route.LOC:
            topics = [t for score, t in ranked if score == top and t.route is Route.LOC]
        answers = [self.plain_answer(topic) for topic in topics[:_MOST_CLAUSES]]
        text = " ".join(dict.fromkeys(answer.text for answer in answers))
        return Replied(text=text, route=best.route, subject=best.subject, source=answers[0].source)

    def likely_topics(self, question: str) -> list[Topic]:
        """The likeliest first, even for a question that would be refused."""
        ranked = self._router.ranked(self._router.read(question))
        return [topic for _, topic in ranked if topic.aspects or not topic.is_absence]

    def plain_answer(self, topic: Topic) -> Answer:
        safe = (answer for answer in topic.answers if not self.gives_away(answer.text))
        return next(safe, _NO_PLAIN_ANSWER)

    def gives_away(self, text: str) -> bool:
        return recites(text, self._gold)


def recites(text: str, gold: Sequence[str]) -> bool:
    """Whether the text holds a whole statement of the gold, or six of its tokens in a row."""
    spoken = f" {' '.join(_tokens(text))} "
    for statement in (each for sql in gold for each in lexer.split(sql)):
        tokens = _tokens(" ".join(statement.tokens))
        for start in range(max(1, len(tokens) - _RECITED_TOKENS + 1)):
            run = tokens[start : start + _RECITED_TOKENS]
            if any(map(str.isalpha, run)) and f" {' '.join(run)} " in spoken:
                return True
    return False


def _tokens(text: str) -> list[str]:
    # A string literal is one token: its words are data, which a user may well repeat.
    return _TOKEN.findall(re.sub(r"(?<!\w)'[^']*'", "'", text.lower()))
