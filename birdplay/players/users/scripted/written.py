"""Find the written answer whose questions are most like the one that was asked."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from birdplay.players.users.scripted import words
from birdplay.players.users.scripted.aspects import STRONG, Aspect
from birdplay.players.users.scripted.fact import Answer, Fact, Reach
from birdplay.players.users.scripted.question import Question
from birdplay.players.users.scripted.ranking import DEFINING, PLAIN, SURE, VAGUE, Match, Ranker
from birdplay.players.users.scripted.selection import joined
from birdplay.session.events import Route
from birdplay.tasks.task import WrittenAnswer

WRITTEN = "a written answer"
# Likeness runs from 0 to about 1.
_POSSIBLY_ALIKE, ALIKE, SO_ALIKE, THE_SAME = 0.36, 0.5, 0.72, 0.99
_AS_LIKELY = 0.92
_SAME_FACT = 0.12
_IN_THE_ANSWER = 0.7
_SYNONYM = 0.6


@dataclass(frozen=True)
class _Entry:
    fact: Fact
    examples: list[set[str]]
    said: frozenset[str]
    about: set[Fact]
    """For each of its questions, the fact of the gold that would have answered it."""


class Likeness(NamedTuple):
    fact: Fact
    score: float
    agrees: bool
    """Whether the gold has the same fact for its own questions as for the one that was asked."""
    about: set[Fact]


class Written:
    def __init__(
        self,
        answers: Sequence[WrittenAnswer],
        facts: Sequence[Fact],
        read: Callable[[str], Question],
        ranker: Ranker,
    ) -> None:
        self._entries = []
        for each in (e for e in answers if e.questions and e.answer.strip()):
            questions = list(map(read, each.questions))
            term = next((e for e in facts if e.route is Route.AMB and e.subject == each.term), None)
            answer = Answer(each.answer.strip(), WRITTEN)
            fact = Fact(each.questions[0], [answer], part_of=term)
            about = {match.fact for e in questions for match in ranker.ranked(e)[:1]}
            examples = list(map(_features, questions))
            self._entries.append(_Entry(fact, examples, words.stems(each.answer), about))
        self._uses = Counter(f for e in self._entries for f in e.said.union(*e.examples))

    def nearest(self, question: Question, ranked: Sequence[Match]) -> list[Likeness]:
        """The answers that it could be after, the likeliest first."""
        asked, found = _features(question), []
        for entry in self._entries:
            agrees = any(not entry.about.isdisjoint(e.fact.lineage) for e in ranked[:1])
            score = self._likeness(asked, entry) + _SAME_FACT * agrees
            found.append(Likeness(entry.fact, score, agrees, entry.about))
        found.sort(key=lambda each: -each.score)
        return [e for e in found if e.score >= max(_POSSIBLY_ALIKE, _AS_LIKELY * found[0].score)]

    def _likeness(self, asked: set[str], entry: _Entry) -> float:
        """Mostly how much of the question it has, and partly how much of its own is asked."""
        pool = set().union(*entry.examples)
        has = sum(
            self._weight(each) * max(_match(each, pool), _IN_THE_ANSWER * _match(each, entry.said))
            for each in sorted(asked)
        )
        nearest = max(
            sum(self._weight(each) * _match(each, asked) for each in sorted(example))
            / (sum(map(self._weight, sorted(example))) or 1)
            for example in entry.examples
        )
        return 0.65 * has / (sum(map(self._weight, sorted(asked))) or 1) + 0.35 * nearest

    def _weight(self, feature: str) -> float:
        uses = self._uses[feature]
        rarity = (
            math.log(1 + len(self._entries) / uses) / math.log(1 + len(self._entries))
            if uses
            else 0.6
        )
        return rarity * (0.35 if feature in VAGUE else 1.0)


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
            return joined(own[:1], facts[:1])
    if first.score >= SO_ALIKE or (first.agrees and first.score >= ALIKE):
        # A question in two parts may have a written answer to only one of them.
        others = [e for e in own if e.reach is Reach.ASPECT and question.is_on(*e.aspects)]
        rest = others[:2] if others[1:] else own[:1] * (score >= PLAIN and not first.agrees)
        return joined(facts[:1], facts[1:] + [e for e in rest if e not in first.about])
    if score < SURE:
        return joined(facts[:1], facts[1:] or own[:1] * (first.score < ALIKE))
    return joined(own[:2], facts[:1]) if first.score < ALIKE else joined(facts[:1], own[:1])


def _features(question: Question) -> set[str]:
    aspects = {
        e.name for e, fit in question.aspects.items() if fit == STRONG and e is not Aspect.SCOPE
    }
    return aspects | question.stems


def _match(feature: str, offered: set[str] | frozenset[str]) -> float:
    return 1.0 if feature in offered else _SYNONYM * any(words.kindred(feature, offered))
