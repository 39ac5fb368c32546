"""Find which of a term's meanings an answer points to, by the words that tell them apart."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from birdplay.players.users.scripted import words
from birdplay.tasks.task import Reading

_NUMBER_WEIGHT = 4.0
# Evidence is counted in words. This much convinces, however long the answer.
_ENOUGH = 2.0
_LEAST_SHARE_OF_THE_ANSWER = 0.25
_LEAD = 0.2
_FEW_WORDS = 3
_IDIOMS = {
    r"\b((?:all|every\w*|any\w*)(?: \w+){0,2}) but\b(?! (?:only|just|not|no)\b)": r"\1 except",
    r"\bhalf an hour\b": "30 minutes",
    r"\bbefore(?= (?:any |the )?(?:discount|tax|vat|deduction|refund))": "without",
    r"\b(top|best|first|highest) one\b": r"\1 1",
}
_SAME_WORDS = {
    r"\b(?:all|anything)\b": "everything",
    r"\b(everything(?: \w+){0,2}) except\b": r"\1 not",
    r"\bsingle\b": "1",
    r"\b(?:nobody|none|nothing)\b": "no",
    r"\bones\b": "",
}
_CARRY_A_STANCE = ("count", "includ")
"""In "these count, and those don't count", the verb says nothing of either."""


def plainer(text: str) -> str:
    """With "all except" for "all but", and the like."""
    return _replaced(text, _IDIOMS)


def left_open(answer: str, readings: Sequence[Reading]) -> list[Reading]:
    """Those that the answer leaves open. A short one may name one by its SQL: "by channel"."""
    left = [readings[each] for each in likeliest(answer, [each.meaning for each in readings])]
    said = _stances(answer)
    if len(left) > 1 and len(said) <= _FEW_WORDS:
        affirmed = {word for word, stance in said.items() if stance and not word[0].isdigit()}
        columns = (re.sub(r"'[^']*'|\b[A-Z]+\b", "", each.sql_snippet) for each in left)
        named = [e for e, own in zip(left, columns, strict=True) if affirmed & words.stems(own)]
        return named if len(named) == 1 else left
    return left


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
    if convincing and _has_another_number(said, bags[scores.index(best)]):
        return list(range(len(meanings)))
    least = best - _LEAD if convincing else min(best, 0.0)
    return [index for index, score in enumerate(scores) if score >= least]


def _replaced(text: str, replacements: Mapping[str, str]) -> str:
    for pattern, plain in replacements.items():
        text = re.sub(pattern, plain, text, flags=re.IGNORECASE)
    return text


def _stances(text: str) -> Mapping[str, bool]:
    return words.stances(_replaced(plainer(text), _SAME_WORDS))


def _has_another_number(said: Mapping[str, bool], meant: Mapping[str, bool]) -> bool:
    """An answer of "top seven" shares most with "the top three", and does not mean that."""
    ours, theirs = ({word for word in each if word.isdigit()} - {"1"} for each in (said, meant))
    return bool(ours and theirs) and not ours & theirs and len(said) <= 2 * _FEW_WORDS


def _agreement(word: str, stance: bool, said: Mapping[str, bool]) -> float:
    if word in said:
        if word in _CARRY_A_STANCE:
            return float(stance and said[word])
        return 1.0 if said[word] == stance else -1.0
    return words.likeness(word, [each for each in said if said[each] == stance])
