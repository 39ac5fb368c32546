"""Find which of a term's meanings an answer points to, by the words that tell them apart."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from birdplay.players.scripted_user import words

_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: str(value) for value, word in enumerate(_UNITS.split())}
_NUMBERS |= {word: str(10 * value) for value, word in enumerate(_TENS.split(), 2)}
_NUMBERS |= {"hundred": "100", "thousand": "1000", "dozen": "12", "noon": "12"}
_NUMBER_WEIGHT = 3.0
_LEAST_LIKENESS = 0.4
_ENOUGH_WORDS = 2.0
_LEAD = 1.1
_REFUSAL = re.compile(r"\W*(sorry\W+)?i (can.?t|cannot|won.?t|don.?t know)\b", re.IGNORECASE)


def best_match(answer: str, meanings: Sequence[str]) -> int | None:
    """The index of the meaning, or None if the answer points to none more than to another."""
    if meanings.count(answer) == 1:
        return meanings.index(answer)
    if _REFUSAL.match(answer):
        return None
    bags = list(map(_telling_words, meanings))
    spread = Counter(word for bag in bags for word in bag)
    # "One" is mostly a pronoun.
    weights = {
        word: (_NUMBER_WEIGHT if word[0].isdigit() and word != "1" else 1.0) / count
        for word, count in spread.items()
        if count < len(bags)
    }
    said = _telling_words(answer)
    heard = {word: weight * words.likeness(word, said) for word, weight in weights.items()}
    scores = []
    for index, bag in enumerate(bags):
        own = sorted(bag & weights.keys())
        lengths = math.hypot(*(weights[word] for word in own)) * math.hypot(*heard.values())
        cosine = sum(weights[word] * heard[word] for word in own) / (lengths or 1)
        scores.append((cosine, sum(heard[word] for word in own), index))
    (cosine, evidence, index), (second, _, _) = sorted(scores, reverse=True)[:2]
    convincing = cosine >= _LEAST_LIKENESS or evidence >= _ENOUGH_WORDS
    return index if convincing and cosine > _LEAD * second else None


def _telling_words(text: str) -> frozenset[str]:
    numbers = {_NUMBERS.get(word, word) for word in words.split(text)}
    plain = words.stems(" ".join(word for word in words.split(text) if word not in _NUMBERS))
    return plain | {word for word in numbers if word[0].isdigit()}
