"""Find the written answer whose questions are most like the one that was asked."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence, Set
from functools import cached_property, lru_cache
from statistics import fmean
from typing import NamedTuple

from birdplay.players.users.scripted import words
from birdplay.players.users.scripted.aspects import STRONG, Aspect
from birdplay.players.users.scripted.fact import Answer, Fact
from birdplay.players.users.scripted.question import Question
from birdplay.players.users.scripted.ranking import (
    DEFINING,
    SURE,
    VAGUE,
    Match,
    Ranker,
    is_asked_for,
)
from birdplay.players.users.scripted.selection import joined
from birdplay.session.events import Route
from birdplay.tasks.task import WrittenAnswer

WRITTEN = "a written answer"
# Likeness runs from 0 to about 1.
_POSSIBLY_ALIKE, ALIKE, SO_ALIKE, THE_SAME = 0.36, 0.5, 0.72, 0.99
_SURE_ALONE = 0.8
_SAME_FACT = 0.12
_IN_THE_ANSWER = 0.7
_SYNONYM = 0.6
_ASIDE = 0.6
# The log-odds of an answer, as fitted to the demo's written questions, each left out in turn.
_HAS, _NEAREST, _SAYS, _OTHER_ASPECT = 4.8, 0.8, 3.6, -1.4
_AGREES = 0.8
_AS_LIKELY = 1.1
_MOST_COMPARED = 3
_MOST_ROUTED = 4


class _Entry:
    def __init__(self, fact: Fact, questions: Sequence[Question], ranker: Ranker) -> None:
        self.fact, self._questions, self._ranker = fact, questions, ranker
        self.examples = list(map(_features, questions))
        self.pool = set().union(*self.examples)
        self.said = words.terms(fact.text)
        named = self.pool & Aspect.__members__.keys()
        self.aspects = {e: fmean(e in example for example in self.examples) for e in named}
        """The share of its questions that are on each."""

    @cached_property
    def about(self) -> set[Fact]:
        """The facts of the gold that would have answered its first few questions."""
        ranked = map(self._ranker.ranked, self._questions[:_MOST_ROUTED])
        return {each[0].fact for each in ranked if each}

    def nearest(self, asked: Collection[str]) -> str:
        shares = [
            len(each.intersection(asked)) / (len(each) + len(asked) or 1) for each in self.examples
        ]
        return self._questions[shares.index(max(shares))].typed


class Likeness(NamedTuple):
    fact: Fact
    question: str
    """That of its own which is most like the one that was asked."""
    score: float
    agrees: bool
    """Whether the gold has the same fact for its own questions as for the one that was asked."""
    about: set[Fact]
    is_sure: bool


class Written:
    def __init__(
        self, answers: Sequence[WrittenAnswer], facts: Sequence[Fact], ranker: Ranker
    ) -> None:
        self._entries = []
        for each in (e for e in answers if e.questions and e.answer.strip()):
            term = next((e for e in facts if e.route is Route.AMB and e.subject == each.term), None)
            fact = Fact(each.questions[0], [Answer(each.answer.strip(), WRITTEN)], part_of=term)
            self._entries.append(_Entry(fact, list(map(_as_written, each.questions)), ranker))
        self._uses = Counter(each for entry in self._entries for each in entry.pool | entry.said)
        self._shares = {e: list(map(self._shares_of, e.examples)) for e in self._entries}

    def nearest(self, question: Question, ranked: Sequence[Match]) -> list[Likeness]:
        """The answer that it is likeliest to be after, and any that are about as likely."""
        asked = {
            each: self._weight(each) * (_ASIDE if each in question.aside else 1)
            for each in sorted(_features(question))
        }
        kin = {each: set(words.kindred(each, self._uses)) for each in asked}
        scored = [(*self._compared(asked, kin, entry), entry) for entry in self._entries]
        found = []
        for odds, likeness, entry in sorted(scored, key=lambda each: -each[0])[:_MOST_COMPARED]:
            if likeness + _SAME_FACT >= _POSSIBLY_ALIKE:
                agrees = any(not entry.about.isdisjoint(e.fact.lineage) for e in ranked[:1])
                found.append(
                    (odds + _AGREES * agrees, likeness + _SAME_FACT * agrees, agrees, entry)
                )
        found.sort(key=lambda each: -each[0])
        near = [e for e in found if e[0] >= found[0][0] - _AS_LIKELY and e[1] >= _POSSIBLY_ALIKE]
        return [
            Likeness(
                fact=entry.fact,
                question=entry.nearest(asked),
                score=score,
                agrees=agrees,
                about=entry.about,
                is_sure=not near[1:] and score >= (SO_ALIKE if agrees else _SURE_ALONE),
            )
            for _, score, agrees, entry in near
        ]

    def _compared(
        self, asked: Mapping[str, float], kin: Mapping[str, set[str]], entry: _Entry
    ) -> tuple[float, float]:
        """The log-odds that it is the one among these, and how alike the two are in themselves.

        `kin` has the written words that could stand for each of those that were asked.
        """

        def match(feature: str, offered: Set[str]) -> float:
            return 1.0 if feature in offered else _SYNONYM * bool(kin[feature] & offered)

        whole = sum(asked.values()) or 1
        says = {each: match(each, entry.said) for each in asked}
        held = (n * max(match(e, entry.pool), _IN_THE_ANSWER * says[e]) for e, n in asked.items())
        has = sum(held) / whole
        found = dict.fromkeys(set().union(*kin.values()), _SYNONYM) | dict.fromkeys(asked, 1.0)
        nearest = max(
            sum(share * found[each] for each, share in example if each in found)
            for example in self._shares[entry]
        )
        other = max((n for each, n in entry.aspects.items() if each not in asked), default=0)
        odds = _HAS * has + _NEAREST * nearest + _OTHER_ASPECT * other
        odds += _SAYS * sum(n * says[each] for each, n in asked.items()) / whole
        # One of its very own questions gets it, whatever the others say.
        return odds + 2 * _SAYS * (set(asked) in entry.examples), 0.65 * has + 0.35 * nearest

    def _shares_of(self, example: Set[str]) -> list[tuple[str, float]]:
        weights = {each: self._weight(each) for each in sorted(example)}
        return [(each, weight / sum(weights.values())) for each, weight in weights.items()]

    def _weight(self, feature: str) -> float:
        uses, count = self._uses[feature], len(self._entries)
        rarity = math.log(1 + count / uses) / math.log(1 + count) if uses else 0.6
        return rarity * (0.35 if feature in VAGUE else 1.0)


@lru_cache(maxsize=10_000)
def _as_written(question: str) -> Question:
    return Question.read(question, words.plainly)


def merged(
    question: Question, written: Sequence[Likeness], own: list[Fact], score: float
) -> list[Fact]:
    """A written answer takes the place of the gold's `own` facts, as far as it is the surer."""
    if not written:
        return own
    first, facts = written[0], [each.fact for each in written[:2]]
    # Whoever asks what a term means is owed all of that, and not one side of it.
    if score >= DEFINING and own[0].is_secret:
        if first.score < SO_ALIKE:
            return own
        if not question.claims and first.fact.secret in (None, own[0]):
            more = question.stems & words.terms(first.fact.text) - words.terms(own[0].text) - VAGUE
            return joined(own[:1], facts[:1] * bool(more - words.stems(own[0].subject)))
    rest = [each for each in own if not each.is_denial and each not in first.about]
    if first.is_sure:
        # A question in two parts may have a written answer to only one of them.
        parts = [each for each in rest if is_asked_for(question, each)]
        return joined(facts[:1], parts if own[1:] or not first.agrees else [])
    if score < SURE:
        return joined(facts[:1], facts[1:] or rest[:1] * (first.score < ALIKE))
    return (
        joined(own[:2], facts[:1])
        if first.score < ALIKE
        else joined(facts[:1], facts[1:] + rest[:1])
    )


def _features(question: Question) -> set[str]:
    aspects = {
        e.name for e, fit in question.aspects.items() if fit == STRONG and e is not Aspect.SCOPE
    }
    return aspects | question.stems
