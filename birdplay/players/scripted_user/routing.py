"""Step 1: decide which topic a question is about, if any."""

from collections import Counter
from collections.abc import Sequence

from birdplay.players.scripted_user import cues, words
from birdplay.players.scripted_user.topics import Topic
from birdplay.session.events import Route

# Evidence is counted in words: a distinctive word of a name is 1.
_ENOUGH = 0.7
_ENOUGH_IF_ALL_FAMILIAR = 0.4
_WHOLE_NAME = 0.8
_WHOLE_NAME_BONUS = 1.0
_OWN_NAME_BONUS = 0.5
_DEFINITION_BONUS = 2.5
# That the gold has no LIMIT says less about a question than that it has one.
_ABSENCE = 0.7
_RELATED_WORD = 0.45
_MOST_FROM_RELATED_WORDS = 1.5
_AMBIGUITY_BONUS = 0.2
# Words that could be in the name of nearly anything.
_VAGUE = words.stems("measure score value number index level rate type factor data result total")


class Router:
    def __init__(self, topics: Sequence[Topic], request: str, context: str) -> None:
        """`context` is the database's descriptions: words that belong to the task's world."""
        self._topics = topics
        names = " ".join(name for topic in topics for name in topic.names)
        related = " ".join(topic.about for topic in topics)
        common = [
            *words.split(request),
            *sorted(cues.VOCABULARY),
            *sorted(words.FILLER),
            *words.split(related),
            *sorted(words.SYNONYMS),
        ]
        self._speller = words.Speller(names, common, context)
        self._familiar = words.stems(f"{names} {' '.join(common)} {context}")
        terms = {words.stems(t.names[0]) for t in topics if t.route is Route.AMB and t.names}
        # "Signal" tells little when it is in several terms, or all over the request.
        self._spread = Counter(each for term in terms for each in term)
        self._spread |= Counter(map(words.stem, words.split(request)))

    def respell(self, question: str) -> str:
        return self._speller.respell(question)

    def ranked(self, text: str) -> list[tuple[float, Topic]]:
        """The topics that a respelled question could be about, the likeliest first."""
        asked = words.stems(text)
        aspects = cues.weights(text)
        wants_definition = bool(cues.DEFINITION.search(text))
        familiar = len(asked & self._familiar) / (len(asked) or 1)
        scored = []
        for topic in self._topics:
            namings = [self._naming(name, asked) for name in topic.names]
            named, whole = max(namings, default=(0.0, False))
            cued = max((aspects.get(aspect, 0.0) for aspect in topic.aspects), default=0.0)
            score = named + cued * (_ABSENCE if topic.is_absence else 1)
            if whole:
                score += _WHOLE_NAME_BONUS + _DEFINITION_BONUS * wants_definition
            if whole and namings[0][0] == named:
                score += _OWN_NAME_BONUS
            unnamed = words.stems(topic.about) - words.stems(" ".join(topic.names))
            related = sum(self._weight(each) * words.likeness(each, unnamed) for each in asked)
            if topic.route is Route.LOC and topic.aspects and not cued:
                related /= 2  # A clause names many things; it is its aspect that makes it the one.
            score += min(related * _RELATED_WORD, _MOST_FROM_RELATED_WORDS)
            # The surer the evidence, the more words of the question may be foreign to the task.
            sure = named >= 1 or cued >= cues.STRONG_WEIGHT
            enough = _ENOUGH_IF_ALL_FAMILIAR if familiar == 1 and len(asked) > 1 else _ENOUGH
            if score >= enough and (whole or familiar > (1 / 3 if sure else 1 / 2)):
                scored.append((score + _AMBIGUITY_BONUS * (topic.route is Route.AMB), topic))
        return sorted(scored, key=lambda each: -each[0])

    def _naming(self, name: str, asked: frozenset[str]) -> tuple[float, bool]:
        """How much of the name the question uses, and whether that is as good as all of it."""
        parts = words.stems(name)
        used = sum(self._weight(part) * words.likeness(part, asked) for part in parts)
        return used, bool(parts) and used >= _WHOLE_NAME * sum(map(self._weight, parts))

    def _weight(self, stem: str) -> float:
        return (0.5 if stem in _VAGUE else 1.0) * (0.7 if self._spread[stem] > 1 else 1.0)
