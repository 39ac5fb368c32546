"""Compare wording, with tolerance for inflection, synonyms and typing errors."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from pathlib import Path

_SYNONYM_LIKENESS = 0.7
_ROOT = 5
_SUFFIX = 3
# Words that say nothing of what a question is about.
FILLER = frozenset(
    """a about actually after again all also am an and another any anyone anything are as ask
    asked at be because been before being both but by can clarify could define defined
    definition describe did do does doing done each either elaborate else exact exactly explain
    for from get give go had happen has have he hello her here hi his how i if in instead intend
    into is it its just kindly know let like look looking make makes may me mean meaning means
    meant mention mentioned might mind more much must my need no not of okay on one or other our
    out over please precisely prefer quite rather really refer referring refers request s said
    same say see shall she should so some somebody someone something sorry specific specifically
    stand still such sure t tell term than thank thanks that the their them then there these
    they thing think this those to too understand up us use used using very want wanted was way
    we well were what whats when where whether which while who whom why will with word would yes
    you your""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+(?:\.\d+)?")


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    import snowballstemmer  # It loads every language, and listing the players needs none.

    if len(word) > 6:  # The stemmer leaves "busiest" and "cheapest" as they are.
        word = re.sub("(?<!r)est$", "", re.sub("ie(st|r)$", "y", word))
    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


def split(text: str) -> list[str]:
    """Lower-case words. `ModType` and `mod_type` are two each."""
    return [word.lower() for word in _WORD.findall(text)]


def stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in split(text) if word not in FILLER and len(word) > 1)


def has_phrase(text: str, phrase: str) -> bool:
    """Word for word, ignoring inflection."""
    said, wanted = (" ".join(map(stem, split(each))) for each in (text, phrase))
    return bool(wanted) and f" {wanted} " in f" {said} "


@cache
def synonyms() -> tuple[frozenset[str], dict[str, set[int]]]:
    """All the words, and for each stem the numbers of its groups."""
    text = Path(__file__).with_name("synonyms.txt").read_text(encoding="utf-8")
    lines = [line.split() for line in text.splitlines() if not line.startswith("#")]
    groups = defaultdict(set)
    for number, line in enumerate(lines):
        for word in line:
            groups[stem(word)].add(number)
    return frozenset(word for line in lines for word in line), dict(groups)


def likeness(wanted: str, offered: Collection[str]) -> float:
    """How well the stems `offered` stand for the stem `wanted`, from 0 to 1."""
    if wanted in offered:
        return 1.0
    _, groups = synonyms()
    own = groups.get(wanted, set())
    return _SYNONYM_LIKENESS if any(own & groups.get(each, set()) for each in offered) else 0.0


def unified(found: Iterable[str], wanted: Collection[str]) -> frozenset[str]:
    """The stems `found`, each replaced by a `wanted` one with its root: "loyalti" by "loyal"."""

    def nearest(each: str) -> str:
        related = (w for w in wanted if min(len(w), len(each)) >= _ROOT and _extends(w, each))
        return each if each in wanted else min(related, default=each)

    return frozenset(map(nearest, found))


def _extends(one: str, other: str) -> bool:
    return abs(len(one) - len(other)) <= _SUFFIX and (
        one.startswith(other) or other.startswith(one)
    )


class Speller:
    """Mends typing errors, with no dictionary to tell them from words that it has not met.

    So it is bold only towards the `names` of the task's own terms, and never touches a word of
    the `context`: "refunded" must not become "rounded".
    """

    def __init__(self, names: str, common: Iterable[str], context: str) -> None:
        self._names = _with_singulars(split(names))
        self._targets = _with_singulars([*self._names, *common])
        self._known = {stem(word) for word in {*self._targets, *split(context)}}

    def respell(self, text: str) -> str:
        """The text's words in lower case, mended."""
        return " ".join(map(self._mended, split(text)))

    def _mended(self, word: str) -> str:
        from rapidfuzz import process  # It is slow to import.
        from rapidfuzz.distance import OSA

        if len(word) < 3 or stem(word) in self._known:
            return word
        for targets, most in ((self._targets, 1), (self._names, 2 if len(word) >= 7 else 0)):
            near = process.extract(
                word, targets, scorer=OSA.distance, score_cutoff=most, limit=None
            )
            for each, _, _ in near:
                if _could_mistype(word, each):
                    return each
        return word


def _with_singulars(plurals: Iterable[str]) -> list[str]:
    forms = (form for word in plurals for form in (word, word.removesuffix("s")))
    return list(dict.fromkeys(filter(None, forms)))


def _could_mistype(typed: str, meant: str) -> bool:
    if sorted(typed) == sorted(meant):
        return True
    # Among short words, one changed letter is mostly just another word.
    return typed[0] == meant[0] and len(meant) > 3 and (len(typed) > 5 or len(typed) < len(meant))
