"""The scripted user: find the fact that a question is about, and say it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from birdplay.players.users.scripted import aspects, bounds, words
from birdplay.players.users.scripted.columns import Data
from birdplay.players.users.scripted.fact import NAMED, Answer, Fact, Reach
from birdplay.players.users.scripted.facts import facts_of
from birdplay.players.users.scripted.question import IDENTIFIER, Question
from birdplay.players.users.scripted.ranking import VAGUE, Match, Ranker, singles_out
from birdplay.players.users.scripted.recital import Recital
from birdplay.players.users.scripted.selection import NEARLY_AS_LIKELY, POSSIBLE, chosen, joined
from birdplay.players.users.scripted.term_facts import KNOWLEDGE
from birdplay.players.users.scripted.verdict import verdict
from birdplay.players.users.scripted.written import WRITTEN, Likeness, Written
from birdplay.session.events import Replied, Route
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import meanings_by_column
from birdplay.tasks.task import Task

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
# In the unit of `ranking`.
_SURE = 0.75
_CERTAIN = 0.9
_PLAIN = 1.8
_NAMES_A_TERM = 3.0
# In the unit of `written`.
_ALIKE = 0.5
_SO_ALIKE = 0.72
_MOST_FACTS = 3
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
        self._written = Written(answers, self._facts, self._read, self._ranker)

    @cached_property
    def notes(self) -> list[Fact]:
        """What a model or a person in its seat is given.

        A detail of a term is left to the term, and so are the many columns that play no part.
        """
        return [
            each
            for each in self._facts
            if each.route is Route.AMB
            or (each.answers and not any(e.route is Route.AMB for e in each.lineage))
            if each.route is Route.AMB or each.reach is Reach.ASPECT or not each.is_negative
        ]

    def answer(self, question: str) -> Replied:
        asked = self._read(question)
        if bounds.is_out_of_bounds(asked, self._request):
            return Replied(text=_OUT_OF_BOUNDS, route=Route.UNA)
        ranked = self._ranker.ranked(asked)
        if ranked and singles_out(asked, ranked[0].fact) and not asked.claims:
            return self._reply([ranked[0].fact])
        written = self._written.nearest(asked, ranked)
        score = ranked[0].score if ranked else 0.0
        likeness = written[0].score if written else 0.0
        familiar = self._ranker.familiarity(asked)
        fits = any(e.score >= POSSIBLE and e.fact.names and not e.fact.is_negative for e in ranked)
        fits |= (likeness >= _ALIKE and familiar > 0.5) or (
            score >= _PLAIN and not ranked[0].fact.is_negative
        )
        if likeness < _SO_ALIKE and bounds.is_small_talk(asked, self._request, familiar, fits=fits):
            return Replied(text=_NOT_UNDERSTOOD, route=Route.UNA)
        own = chosen(asked, ranked, self._ranker.telling(asked)) if ranked else []
        if not (facts := _with_written(own, written, score, is_open=not asked.claims)):
            return Replied(text=_NOTHING_FOUND, route=Route.LOC, source="the request")
        reply = self._reply(facts)
        if written and written[0].agrees and reply.route is Route.LOC and not own[0].secret:
            reply = reply.model_copy(update={"route": own[0].route, "subject": own[0].subject})
        if score < _SURE and likeness < _ALIKE:
            lead = f"I take that to be about {_named(facts[0])}."
        elif score >= _CERTAIN and (not written or written[0].agrees):
            lead = verdict(asked, _deciding(ranked, own), reply.text, self._plain)
            # A column may be free in the gold and yet, as its author knows, not in the data.
            if written and ranked[0].fact.is_negative and _LEAVES_OUT.search(reply.text):
                lead *= ranked[0].fact.reach is Reach.ASPECT
        else:
            lead = ""
        return reply.model_copy(update={"text": f"{lead} {reply.text}".strip()})

    def suggestions(self, question: str) -> list[Replied]:
        """Its own reply, and then the next likeliest, even to a question that it would refuse."""
        own = self.answer(question)
        others = (each.fact for each in self._ranker.ranked(self._read(question)))
        replies = [own] * (own.route is not Route.UNA)
        replies += [
            self._reply([each]) for each in others if each.answers and each.text not in own.text
        ][:_MOST_FACTS]
        return list({each.text: each for each in replies}.values())

    def plain_answer(self, fact: Fact) -> Answer:
        safe = (answer for answer in fact.answers if not self.gives_away(answer.text))
        return next(safe, _NO_PLAIN_ANSWER)

    def _read(self, typed: str) -> Question:
        # `calculate_margin` only points at what is being made, whatever words it is made of.
        typed = IDENTIFIER.sub(lambda name: "it" if name[0] in self._labels else name[0], typed)
        return Question.read(typed, self._speller.respell)

    def _reply(self, facts: Sequence[Fact]) -> Replied:
        answers = [self.plain_answer(each) for each in facts]
        texts: list[str] = []
        for answer in answers:
            if not any(answer.text in each for each in texts) and (
                not texts or answer is not _NO_PLAIN_ANSWER
            ):
                texts.append(answer.text)
        labelled = [e for fact in facts for e in fact.lineage if e.route is Route.AMB]
        # An entry that is asked for by its name says nothing of the term that rests on it.
        if [each.source for each in answers] == [KNOWLEDGE]:
            labelled = [each for each in labelled if each.subject == facts[0].subject]
        first = next((e for e in labelled if e.is_secret), next(iter(labelled), facts[0]))
        text, source = " ".join(texts), answers[0].source
        return Replied(text=text, route=first.route, subject=first.subject, source=source)


def _with_written(
    own: list[Fact], written: Sequence[Likeness], score: float, *, is_open: bool
) -> list[Fact]:
    """A written answer takes the place of the gold's facts where it surely is on the same thing."""
    if not written:
        return own
    first, facts = written[0], [each.fact for each in written[:2]]
    # Whoever asks what a term means is owed all of that, and not one side of it.
    if score >= _NAMES_A_TERM and own[0].is_secret:
        if first.score < _SO_ALIKE:
            return own
        if is_open and first.fact.secret in (None, own[0]):
            return joined(own[:1], facts[:1])
    if first.score >= _SO_ALIKE or (first.agrees and first.score >= _ALIKE):
        return joined(facts[:1], facts[1:] + own[:1] * (score >= _PLAIN and not first.agrees))
    if score < _CERTAIN:
        return joined(facts[:1], facts[1:] or own[:1] * (first.score < _ALIKE))
    return joined(own[:2], facts[:1]) if first.score < _ALIKE else joined(facts[:1], own[:1])


def _deciding(ranked: Sequence[Match], said: Sequence[Fact]) -> list[Fact]:
    """The facts whose rules may speak: the best, and the near ones that the reply puts in words.

    A denial speaks only if nothing that the gold does is nearly as likely.
    """
    best = ranked[0]
    if best.fact.is_negative:
        near = (e for e in ranked if e.score >= NEARLY_AS_LIKELY * best.score and e.stems)
        is_unsure = any(not e.fact.is_negative and e.fact.reach is Reach.SUBJECT for e in near)
        is_unsure &= best.fact.reach is not Reach.ASPECT
        return [replace(best.fact, rule=None) if is_unsure else best.fact]
    if best.fact.reach is not Reach.SUBJECT:
        return [best.fact]
    family = {e for fact in said for e in (fact, *fact.rests_on)}
    # "Do finished retrofits count?" is not for the rule on retrofits to answer.
    voiced = (
        each.fact
        for each in ranked
        if each.fact.reach is not Reach.BOTH and not each.fact.is_negative
        if each.stems >= best.stems or each.stems
    )
    # "Even if it was refunded" agrees with a status that makes no difference.
    affirmed = {stem for stem, is_so in words.stances(said[0].text).items() if is_so}
    agreeing = (
        each.fact
        for each in ranked
        if each.fact.is_negative and each.fact.reach is Reach.SUBJECT and each.stems
        if best.stems == each.stems <= affirmed and each.fact.keys[min(each.stems)] >= NAMED
    )
    return [best.fact, *(e for e in voiced if not family.isdisjoint(e.lineage)), *agreeing]


def _named(fact: Fact) -> str:
    if fact.answers and fact.answers[0].source == WRITTEN:
        return f"the question “{fact.subject}”"
    return f"“{fact.subject}”" if fact.names else fact.subject
