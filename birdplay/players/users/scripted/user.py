"""The scripted user: find the fact that a question is about, and say it."""

import re
from collections.abc import Sequence
from functools import cached_property

from birdplay.players.users.scripted import aspects, bounds, words
from birdplay.players.users.scripted.columns import Data
from birdplay.players.users.scripted.fact import Answer, Fact
from birdplay.players.users.scripted.facts import facts_of
from birdplay.players.users.scripted.question import IDENTIFIER, Question
from birdplay.players.users.scripted.ranking import (
    PLAIN,
    POSSIBLE,
    SURE,
    VAGUE,
    Match,
    Ranker,
    singles_out,
)
from birdplay.players.users.scripted.recital import Recital
from birdplay.players.users.scripted.selection import chosen, is_doubtful
from birdplay.players.users.scripted.term_facts import KNOWLEDGE
from birdplay.players.users.scripted.verdict import deciding, verdict
from birdplay.players.users.scripted.written import (
    ALIKE,
    SO_ALIKE,
    THE_SAME,
    Written,
    merged,
)
from birdplay.session.events import Replied, Route
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import meanings_by_column
from birdplay.tasks.task import Ambiguity, Task

_OUT_OF_BOUNDS = (
    "I can’t help with the SQL, the approach, or table and column names: that is your side of "
    "the job. Ask me what I mean by something in my request."
)
_NOT_UNDERSTOOD = (
    "Sorry, I can’t answer that. Ask me about one thing in my request, using my words for it."
)
_NOTHING_FOUND = (
    "I can’t tell which part of my request that is about. I need nothing beyond what it asks, so "
    "if a word of it is unclear, ask me what I mean by that word."
)
_NO_PLAIN_ANSWER = Answer("I can’t put that more plainly than I already have.", "nothing")
_MOST_OTHERS = 3
_LEAVES_OUT = aspects.any_of("[Oo]nly|out|off")
_OF_AN_OPTION = words.stems("total whole full single first last high low before after own")


class ScriptedUser:
    def __init__(
        self, task: Task, database: Database, phase: int, data: Data | None = None
    ) -> None:
        """Without the `data`, it knows only the values that the descriptions name."""
        self._request = " ".join(task.phase(number).request for number in range(1, phase + 1))
        self.clear_query = task.query
        self.gives_away = Recital(task.phase(1).gold + task.phase(2).gold).is_in
        self._facts = facts_of(task, database, phase, data)
        tables = " ".join(sorted({table for table, _ in meanings_by_column(database.meanings)}))
        self._ranker = Ranker(self._facts, self._request, tables)
        self._plain = VAGUE - _OF_AN_OPTION | words.stems(f"{self._request} {tables}")
        names = " ".join(
            name for fact in self._facts if not fact.is_negative for name in fact.names
        )
        self._labels = set(IDENTIFIER.findall(self._request)) - set(IDENTIFIER.findall(names))
        answers = [e for e in task.phase(phase).written_answers if not self.gives_away(e.answer)]
        own = " ".join([self._request, *(e.text for e in self.notes)])
        common = [
            *aspects.VOCABULARY,
            *bounds.VOCABULARY,
            *sorted(words.FILLER | words.synonyms()[0]),
        ]
        context = [database.schema_text, str(database.meanings), *bounds.KNOWN_WORDS]
        context += [f"{e.knowledge} {e.description} {e.definition}" for e in database.knowledge]
        context += [text for each in answers for text in (each.answer, *each.questions)]
        self._speller = words.Speller(names, [*words.split(own), *common], " ".join(context))
        self._written = Written(answers, self._facts, self._ranker)

    @cached_property
    def notes(self) -> list[Fact]:
        """What a model or a person in its seat is given.

        A detail of a term is left to the term, and so are the many columns that play no part.
        """
        labelled = [each for each in self._facts if each.route is Route.AMB]
        return labelled + [
            each
            for each in self._facts
            if each.answers and not each.is_denial and set(each.lineage).isdisjoint(labelled)
        ]

    def answer(self, question: str) -> Replied:
        asked = self._read(question)
        ranked = self._ranker.ranked(asked)
        written = self._written.nearest(asked, ranked)
        score, likeness = (each[0].score if each else 0.0 for each in (ranked, written))
        if likeness < THE_SAME and bounds.is_out_of_bounds(asked, self._request):
            return Replied(text=_OUT_OF_BOUNDS, route=Route.UNA)
        if ranked and singles_out(asked, ranked[0].fact) and not asked.claims:
            return self._reply([ranked[0].fact])
        if likeness < SO_ALIKE and self._is_small_talk(asked, ranked, likeness):
            return Replied(text=_NOT_UNDERSTOOD, route=Route.UNA)
        own = chosen(asked, ranked, self._ranker.telling(asked)) if ranked else []
        if not (facts := merged(asked, written, own, score)):
            return Replied(text=_NOTHING_FOUND, route=Route.LOC, source="the request")
        reply, agrees = self._reply(facts), not written or written[0].agrees
        if written and agrees and reply.route is Route.LOC and not own[0].secret:
            reply = reply.model_copy(update={"route": own[0].route, "subject": own[0].subject})
        lead = ""
        # The writer of an answer may know of a restriction that the gold does not show.
        if (
            score >= SURE
            and agrees
            and not (written and ranked[0].fact.is_denial and _LEAVES_OUT.search(reply.text))
        ):
            lead = verdict(asked, deciding(ranked, own), reply.text, self._plain)
        if written and facts[0] is written[0].fact:
            warning = f"I take you to be asking: “{written[0].question}”" * (not written[0].is_sure)
        else:
            warning = f"I take that to be about {_named(facts[0])}." * is_doubtful(asked, ranked)
        return reply.model_copy(update={"text": f"{lead or warning} {reply.text}".strip()})

    def suggestions(self, question: str) -> list[Replied]:
        """Its own reply, and then the next likeliest, even to a question that it would refuse."""
        own = self.answer(question)
        others = (each.fact for each in self._ranker.ranked(self._read(question)))
        replies = [own] * (own.route is not Route.UNA)
        replies += [
            self._reply([each]) for each in others if each.answers and each.text not in own.text
        ][:_MOST_OTHERS]
        return list({each.text: each for each in replies}.values())

    def plain_answer(self, fact: Fact) -> Answer:
        safe = (answer for answer in fact.answers if not self.gives_away(answer.text))
        return next(safe, _NO_PLAIN_ANSWER)

    def _read(self, typed: str) -> Question:
        # `calculate_margin` only points at what is being made, whatever words it is made of.
        typed = IDENTIFIER.sub(lambda name: "it" if name[0] in self._labels else name[0], typed)
        return Question.read(typed, self._speller.respell)

    def _is_small_talk(self, asked: Question, ranked: Sequence[Match], likeness: float) -> bool:
        familiar = self._ranker.familiarity(asked)
        fits = (likeness >= ALIKE and familiar > 1 / 2) or any(
            each.score >= (POSSIBLE if each.fact.names else PLAIN) and not each.fact.is_negative
            for each in ranked
        )
        return bounds.is_small_talk(asked, self._request, familiar, fits=fits)

    def _reply(self, facts: Sequence[Fact]) -> Replied:
        answers = [self.plain_answer(each) for each in facts]
        texts = [each.text for each in answers if each is not _NO_PLAIN_ANSWER] or [answers[0].text]
        labelled = [e for fact in facts for e in fact.lineage if e.route is Route.AMB]
        # An entry that is asked for by its name says nothing of the term that rests on it.
        if [each.source for each in answers] == [KNOWLEDGE]:
            labelled = [each for each in labelled if each.subject == facts[0].subject]
        first = next((e for e in labelled if e.is_secret), next(iter(labelled), facts[0]))
        text, source = (
            " ".join(dict.fromkeys(re.split(r"(?<=\.) ", " ".join(texts)))),
            answers[0].source,
        )
        return Replied(text=text, route=first.route, subject=first.subject, source=source)


def _named(fact: Fact) -> str:
    if fact.route is Route.AMB and not fact.names:
        return Ambiguity(term=fact.subject, type=fact.subject).heading[0]
    return f"“{fact.subject}”" if fact.names else fact.subject
