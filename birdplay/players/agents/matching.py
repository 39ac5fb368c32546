"""Find which of a term's meanings an answer points to, by the words that tell them apart."""

from collections import Counter
from collections.abc import Mapping, Sequence

from birdplay.players.users.scripted import words

_NUMBER_WEIGHT = 4.0
# Evidence is counted in words. This much convinces, however long the answer.
_ENOUGH = 2.0
_LEAST_SHARE_OF_THE_ANSWER = 0.25
_LEAD = 0.2


def likeliest(answer: str, meanings: Sequence[str]) -> list[int]:
    """The indices of the meanings that the answer leaves open: one, if it settles the matter."""
    if meanings.count(answer) == 1:
        return [meanings.index(answer)]
    bags = list(map(words.stances, meanings))
    said = words.stances(answer)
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
