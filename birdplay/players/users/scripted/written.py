"""Find the written answer whose questions are most like the one that was asked."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from birdplay.players.users.scripted import words
from birdplay.players.users.scripted.aspects import STRONG, Aspect
from birdplay.players.users.scripted.fact import Answer, Fact
from birdplay.players.users.scripted.question import Question
from birdplay.players.users.scripted.ranking import VAGUE, Match, Ranker
from birdplay.tasks.task import WrittenAnswer

WRITTEN = "a written answer"
# Likeness runs from 0 to about 1.
_POSSIBLE = 0.36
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
            term = next((e for e in facts if e.route == "AMB" and e.subject == each.term), None)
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
            found.append(Likeness(entry.fact, score, agrees))
        found.sort(key=lambda each: -each.score)
        return [e for e in found if e.score >= max(_POSSIBLE, _AS_LIKELY * found[0].score)]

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


def _features(question: Question) -> set[str]:
    aspects = {
        e.name for e, fit in question.aspects.items() if fit == STRONG and e is not Aspect.SCOPE
    }
    return aspects | question.stems


def _match(feature: str, offered: set[str] | frozenset[str]) -> float:
    return 1.0 if feature in offered else _SYNONYM * any(words.kindred(feature, offered))
