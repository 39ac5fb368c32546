"""Weigh how far a question's words are those of a topic. A word of that topic alone is 1."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from birdplay.players.users.scripted import cues, fairness, words
from birdplay.players.users.scripted.glossary import Glossary
from birdplay.players.users.scripted.question import Question
from birdplay.players.users.scripted.topics import Topic
from birdplay.session.events import Route

# In "loyal customers" it is the word that the database does not use that is in doubt.
_OF_THE_NAME = 0.8
_OF_THE_NAME_ALONE = 1.2
_OF_THE_REQUEST = 0.15
_SYNONYM = 0.5
_BACKGROUND = 0.35
_MOST_FROM_BACKGROUND = 0.9
_UNEXPLAINED = 0.1
_OF_SOMETHING_ELSE = 0.2

_NEARLY_ALL = 0.8
_WHOLE_NAME = 0.5
_WORD_FOR_WORD = 0.3
_DEFINES_THE_NAME = 3.0
_DEFINES_A_PART = 1.5
_OTHER_NAME = 0.7

_VAGUE_WORD = 0.35
_COMMON_WORD = 0.5
# Words that could be in a question on nearly anything.
_VAGUE = words.stems(
    """measure score value number index level rate type factor data result total name count list
    row line column show include leave only every whole full time first last put keep take come
    go single two three own figure however whatever anybody everything everybody even add
    together call end down off back turn kind part group fine stay record"""
)
_CUES = words.stems(" ".join([*cues.VOCABULARY, *fairness.VOCABULARY]))


class _Stems(NamedTuple):
    named: frozenset[str]
    related: frozenset[str]
    background: frozenset[str]


class Evidence:
    def __init__(self, topics: Sequence[Topic], request: str, glossary: Glossary) -> None:
        self._request = words.stems(request)
        self._described = words.stems(glossary.text)
        self._stems = {
            id(t): _Stems(*map(words.stems, (" ".join(t.names), t.about, glossary.background(t))))
            for t in topics
        }
        terms = {words.stems(t.names[0]) for t in topics if t.route is Route.AMB and t.names}
        # "Signal" tells little when it is in several terms, or all over the request.
        spread = Counter(each for term in terms for each in term)
        spread |= Counter(map(words.stem, words.split(request)))
        self._common = glossary.commonplace | _CUES | {each for each in spread if spread[each] > 1}
        self._vague = _VAGUE | glossary.entities

    def of_words(self, question: Question, topic: Topic) -> float:
        named, related, background = self._stems[id(topic)]
        asked = words.unified(words.stems(question.text), named | related)
        unsaid = (named | (related - self._request)) - asked - _VAGUE
        direct = indirect = 0.0
        for each in asked:
            weight = self._weight(each)
            if each in named:
                direct += weight * (_OF_THE_NAME if each in self._described else _OF_THE_NAME_ALONE)
            elif each in self._request and not words.likeness(each, named - _VAGUE):
                direct += weight * _OF_THE_REQUEST * (each in related)
            elif each in related:
                direct += weight
            elif words.likeness(each, unsaid):
                direct += weight * _SYNONYM
            elif each in background:
                indirect += weight * _BACKGROUND
        return direct + min(indirect, _MOST_FROM_BACKGROUND)

    def against(self, question: Question, topic: Topic) -> float:
        """From words that neither the topic nor the request accounts for."""
        explained = self._request.union(*self._stems[id(topic)])
        return sum(
            self._weight(each) * (_OF_SOMETHING_ELSE if each in self._described else _UNEXPLAINED)
            for each in words.unified(words.stems(" ".join(question.asks)), explained) - _CUES
            if not words.likeness(each, explained)
        )

    def is_beside(self, question: Question, topic: Topic) -> bool:
        """Whether it asks the meaning of words of the request that are none of the topic's."""
        named, related, _ = self._stems[id(topic)]
        phrases = words.stems(" ".join(question.phrases))
        return bool(phrases) and phrases <= self._request and phrases.isdisjoint(named or related)

    def of_names(self, question: Question, topic: Topic) -> float:
        return max(
            (
                self._of_name(question, name) * (1 if name in topic.subject else _OTHER_NAME)
                for name in topic.names
            ),
            default=0.0,
        )

    def _of_name(self, question: Question, name: str) -> float:
        parts = words.stems(name)
        asked = words.unified(words.stems(question.text), parts)
        used = sum(self._weight(part) * words.likeness(part, asked) for part in parts)
        share = used / (sum(map(self._weight, parts)) or 1)
        score = _WORD_FOR_WORD * len(words.split(name)) * words.has_phrase(question.text, name)
        # A question of nothing but the name's words can only ask what they mean.
        defining = asked <= parts or bool(cues.DEFINITION.search(question.text))
        if share >= _NEARLY_ALL:
            return score + _WHOLE_NAME + _DEFINES_THE_NAME * share * defining
        return score + _DEFINES_A_PART * share * defining

    def _weight(self, stem: str) -> float:
        return _VAGUE_WORD if stem in self._vague else _COMMON_WORD if stem in self._common else 1.0
