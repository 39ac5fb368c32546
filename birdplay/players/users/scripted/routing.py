"""Step 1: decide which topic a question is about, if any."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from birdplay.players.users.scripted import bounds, cues, fairness, words
from birdplay.players.users.scripted.cues import Aspect
from birdplay.players.users.scripted.evidence import Evidence
from birdplay.players.users.scripted.glossary import Glossary
from birdplay.players.users.scripted.question import IDENTIFIER, Question
from birdplay.players.users.scripted.topics import Topic
from birdplay.session.events import Route

# Scores are in the unit of `evidence`. A wrong AMB gives a secret away, so it takes the most.
_ENOUGH_FOR_A_TERM = 1.0
_ENOUGH_FOR_A_CLAUSE = 0.6
_FITS_A_TERM = 2.5
_SINGLED_OUT = 20.0
_STRONG_CUE = 4.0
_WEAK_CUE = 0.4

_AMBIGUITY = 0.2
_AMBIGUITY_OVER_CLAUSE = 0.8
_OPEN_QUESTION = 0.4
_OPEN_ON_ITS_ASPECT = 0.6
_OFFER = 1.0
_ANOTHER_PHRASE = 0.8
_ANOTHER_ASPECT = 0.2
_ARRANGING = frozenset({Aspect.ROUNDING, Aspect.ORDER, Aspect.TIES, Aspect.TOTALS})

# A question on these is settled by the clause, even if it shares no word with it.
_SHAPE = frozenset({Aspect.COLUMNS, Aspect.GROUPING, Aspect.NAME})
_OF_THE_SHAPE = 0.9
# That the gold has no LIMIT says less about a question than that it has one.
_ABSENT_STRONG_CUE = 2.4
_ABSENT_WEAK_CUES = {Aspect.PERIOD: 0.55, Aspect.FILTER: 0.5}
_LAST_RESORT = 0.1


class _Cued(NamedTuple):
    strong: set[Aspect]
    weak: set[Aspect]

    def score(self, topic: Topic) -> float:
        if topic.aspects & self.strong:
            return _STRONG_CUE
        return _WEAK_CUE if topic.aspects & self.weak else 0.0


class Router:
    def __init__(self, topics: Sequence[Topic], request: str, glossary: Glossary) -> None:
        self._topics = topics
        self._request = request
        self._evidence = Evidence(topics, request, glossary)
        names = " ".join(name for topic in topics for name in topic.names)
        self._labels = set(IDENTIFIER.findall(request)) - set(IDENTIFIER.findall(names))
        own = " ".join([request, names, *(topic.about for topic in topics)])
        common = [*cues.VOCABULARY, *fairness.VOCABULARY, *bounds.VOCABULARY]
        common += sorted(words.FILLER | words.synonyms()[0])
        context = " ".join([glossary.text, *bounds.KNOWN_WORDS, *fairness.KNOWN_WORDS])
        self._speller = words.Speller(names, [*words.split(own), *common], context)
        texts = ((1.0, f"{request} {names}"), (0.8, own), (0.5, glossary.text))
        self._familiar = [(weight, words.stems(text)) for weight, text in texts]

    def read(self, typed: str) -> Question:
        # `calculate_margin` only points at what is being made, whatever words it is made of.
        typed = IDENTIFIER.sub(lambda name: "it" if name[0] in self._labels else name[0], typed)
        return Question.read(typed, self._speller.respell)

    def is_on_topic(self, question: Question, score: float, best: Topic) -> bool:
        if _singles_out(question, best):
            return True
        familiar = [
            max(weight * words.likeness(each, stems) for weight, stems in self._familiar)
            for each in words.stems(question.text)
        ]
        fits_a_term = bool(best.names) and score >= _FITS_A_TERM
        return bool(familiar) and fairness.is_fair(
            question, self._request, fmean(familiar), fits_a_term=fits_a_term
        )

    def ranked(self, question: Question) -> list[tuple[float, Topic]]:
        """The topics that the question could be about, the likeliest first. There is always one."""
        cued = _Cued(cues.strong_aspects(question), cues.weak_aspects(question))
        scored = []
        for topic in self._topics:
            if topic.is_absence:
                score = _of_absence(topic, cued)
            elif topic.route is Route.AMB:
                score = self._of_ambiguity(question, topic, cued)
            else:
                score = self._of_clause(question, topic, cued)
            if score := score + _SINGLED_OUT * _singles_out(question, topic):
                scored.append((score, topic))
        return sorted(scored, key=lambda each: -each[0])

    def _of_ambiguity(self, question: Question, topic: Topic, cued: _Cued) -> float:
        cue = cued.score(topic)
        said = self._evidence.of_words(question, topic) * (1 if cue or topic.names else 0.5)
        score = _AMBIGUITY + cue + said + self._evidence.of_names(question, topic)
        if cue == _STRONG_CUE:
            return score + _AMBIGUITY_OVER_CLAUSE
        score -= self._evidence.against(question, topic)
        score -= _OFFER * question.asks_with(cues.EXTRA)
        score -= _ANOTHER_PHRASE * self._evidence.is_beside(question, topic)
        if question.asks_with(cues.OPEN):
            score += _OPEN_ON_ITS_ASPECT if cue else _OPEN_QUESTION
        if not cue and not question.asks_with(cues.DEFINITION):
            # The term is then only what is to be rounded, or filtered, or shown.
            score *= 0.5 if cued.strong & _ARRANGING else 1
            score -= _ANOTHER_ASPECT * bool(cued.weak)
        return score if score >= _ENOUGH_FOR_A_TERM else 0.0

    def _of_clause(self, question: Question, topic: Topic, cued: _Cued) -> float:
        cue = cued.score(topic)
        # A clause names many things; it is its aspect that makes it the one.
        said = self._evidence.of_words(question, topic) * (0.7 if cue else 0.4)
        score = cue + said + 0.7 * self._evidence.of_names(question, topic)
        if Aspect.UNMATCHED in topic.aspects and said < self._evidence.against(question, topic):
            return 0.0  # "Leave them out" would be heard as said of the thing that was asked about.
        if cue and topic.aspects & _SHAPE:
            return max(score, _OF_THE_SHAPE)
        return score if score >= _ENOUGH_FOR_A_CLAUSE else 0.0


def _singles_out(question: Question, topic: Topic) -> bool:
    if (topic.route is Route.LOC and not topic.names) or not cues.DEFINITION.search(question.text):
        return False
    own = (name for name in (topic.subject, *topic.names) if name in topic.subject)
    return any(" ".join(words.split(name)) in question.phrases for name in own)


def _of_absence(topic: Topic, cued: _Cued) -> float:
    if not topic.aspects:
        return _LAST_RESORT
    if topic.aspects & cued.strong:
        return _ABSENT_STRONG_CUE
    return max((_ABSENT_WEAK_CUES.get(each, 0.0) for each in topic.aspects & cued.weak), default=0)
