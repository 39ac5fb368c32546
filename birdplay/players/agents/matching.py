"""Find which of a term's meanings an answer points to, by the words that tell them apart."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from birdplay.players.users.scripted import words

_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: str(value) for value, word in enumerate(_UNITS.split())}
_NUMBERS |= {word: str(10 * value) for value, word in enumerate(_TENS.split(), 2)}
_NUMBERS |= {"hundred": "100", "thousand": "1000", "dozen": "12", "noon": "12"}
_NUMBER_WEIGHT = 4.0
# Evidence is counted in words. This much convinces, however long the answer.
_ENOUGH = 2.0
_LEAST_SHARE_OF_THE_ANSWER = 0.25
_LEAD = 0.2
_CLAUSE_END = re.compile(
    r"[;:!?]\s|[.,](?!\d)|\b(?:but|just|only|even)\b|(?=\b(?:without|except)\b)"
)
_NEGATION = re.compile(
    r"n.t\b|\b(?:not|no|never|without|except|exclud\w+|ignor\w+|leav\w+ out|skip)\b"
)
_SHRUG = re.compile(
    r"\bi (?:can.?t|cannot|won.?t|don.?t (?:know|mind|care))|no idea|\bask me\b|\bup to you"
    r"|\b(?:whatever|whichever|as) you\b|\byou (?:decide|choose|pick)|\byour (?:\w+ )?judge?ment"
)


def likeliest(answer: str, meanings: Sequence[str]) -> list[int]:
    """The indices of the meanings that the answer leaves open: one, if it settles the matter."""
    if meanings.count(answer) == 1:
        return [meanings.index(answer)]
    bags = list(map(_stances, meanings))
    said = _stances(answer)
    spread = Counter(each for bag in bags for each in bag.items())
    scores = []
    for bag in bags:
        # "One" is mostly a pronoun.
        weights = {
            word: (_NUMBER_WEIGHT if word[0].isdigit() and word != "1" else 1.0)
            / spread[word, stance]
            for word, stance in bag.items()
            if spread[word, stance] < len(bags)
        }
        evidence = sum(
            weight * _agreement(word, bag[word], said) for word, weight in weights.items()
        )
        # Of two meanings with the same words in the answer, the shorter has more of itself there.
        scores.append(evidence * (1 + 0.5 / (sum(weights.values()) or 1)))
    best = max(scores)
    convincing = best >= min(_ENOUGH, _LEAST_SHARE_OF_THE_ANSWER * len(said)) and best > 0
    least = best - _LEAD if convincing else min(best, 0.0)
    return [index for index, score in enumerate(scores) if score >= least]


def _agreement(word: str, stance: bool, said: Mapping[str, bool]) -> float:
    if word in said:
        return 1.0 if said[word] == stance else -1.0
    return words.likeness(word, [each for each in said if said[each] == stance])


@lru_cache(maxsize=4_096)
def _stances(text: str) -> Mapping[str, bool]:
    """Each telling word, and whether its clause affirms it. The first mention counts."""
    found: dict[str, bool] = {}
    for clause in _CLAUSE_END.split(text.lower()):
        if not _SHRUG.search(clause):
            for word in _telling_words(clause):
                # A number is a bound, whichever side of it is spoken of.
                found.setdefault(word, word[0].isdigit() or not _NEGATION.search(clause))
    return found


def _telling_words(clause: str) -> Iterator[str]:
    clause = re.sub(r"\b0\.(\d\d)\b|:00\b", lambda found: found[1] or "", clause)
    parts = words.split(re.sub(r"%|per cent\b", " percent", clause))
    for word, following in zip(parts, [*parts[1:], ""], strict=False):
        number = _NUMBERS.get(word, word)
        if number[0].isdigit():
            yield (number.lstrip("0") or "0") + "%" * (following == "percent")
        else:
            yield from sorted(words.stems(word))
