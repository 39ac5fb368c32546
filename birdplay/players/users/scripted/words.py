"""Compare wording, with tolerance for inflection, synonyms and typing errors."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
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
_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: str(value) for value, word in enumerate(_UNITS.split())}
_NUMBERS |= {word: str(10 * value) for value, word in enumerate(_TENS.split(), 2)}
_NUMBERS |= {"hundred": "100", "thousand": "1000", "dozen": "12", "noon": "12"}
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


@lru_cache(maxsize=20_000)
def stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in split(text) if word not in FILLER and len(word) > 1)


def in_digits(word: str) -> str:
    """Any other word stays as it is."""
    return _NUMBERS.get(word, word)


def numbers(text: str) -> frozenset[float]:
    """In digits or in words. "One" is mostly a pronoun, and so it is left out."""
    found = (_NUMBERS.get(word, word) for word in split(text) if word != "one")
    return frozenset(float(each) for each in found if each[0].isdecimal())


@lru_cache(maxsize=20_000)
def terms(text: str) -> frozenset[str]:
    """Its stems, with each number in digits."""
    found = {f"{each:g}" for each in numbers(text)}
    return frozenset(e for e in stems(text) if e not in _NUMBERS and not e[0].isdigit()) | found


@lru_cache(maxsize=4_096)
def stances(text: str) -> Mapping[str, bool]:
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
    parts = split(re.sub(r"%|per cent\b", " percent", clause))
    for word, following in zip(parts, [*parts[1:], ""], strict=False):
        number = _NUMBERS.get(word, word)
        if number[0].isdigit():
            yield (number.lstrip("0") or "0") + "%" * (following == "percent")
        else:
            yield from sorted(stems(word))


def has_phrase(text: str, phrase: str) -> bool:
    """Word for word, ignoring inflection."""
    return bool(wanted := _stemmed(phrase)) and f" {wanted} " in f" {_stemmed(text)} "


@lru_cache(maxsize=5_000)
def _stemmed(text: str) -> str:
    return " ".join(map(stem, split(text)))


@cache
def synonyms() -> tuple[frozenset[str], dict[str, set[int]]]:
    """All the words, and for each stem the numbers of its groups."""
    text = Path(__file__).with_name("synonyms.txt").read_text(encoding="utf-8")
    lines = [line.split() for line in text.splitlines() if line[0] != "#" and "=" not in line]
    groups = defaultdict(set)
    for number, line in enumerate(lines):
        for word in line:
            groups[stem(word)].add(number)
    return frozenset(word for line in lines for word in line), dict(groups)


@cache
def _idioms() -> dict[str, str]:
    text = Path(__file__).with_name("synonyms.txt").read_text(encoding="utf-8")
    return dict(re.findall(r"^([^#\n]+) = (.+)$", text, re.MULTILINE))


def plainly(text: str) -> str:
    """Its words in lower case, with "died" for "passed away"."""
    said = " ".join(split(text))
    return re.sub(rf"\b(?:{'|'.join(_idioms())})\b", lambda found: _idioms()[found[0]], said)


def likeness(wanted: str, offered: Collection[str]) -> float:
    """How well the stems `offered` stand for the stem `wanted`, from 0 to 1."""
    if wanted in offered:
        return 1.0
    _, groups = synonyms()
    own = groups.get(wanted, set())
    return _SYNONYM_LIKENESS if any(own & groups.get(each, set()) for each in offered) else 0.0


def kindred(wanted: str, offered: Collection[str]) -> Iterator[str]:
    """Those of the stems `offered` that can stand for the stem `wanted`."""
    yield from (each for each in synonyms_of(wanted) if each in offered)
    if wanted.startswith("un") and wanted[2:] in offered and len(wanted) > _ROOT:
        yield wanted[2:]
    if len(wanted) >= _ROOT and wanted not in offered:
        yield from (e for e in offered if e[:_ROOT] == wanted[:_ROOT] and _extends(e, wanted))


@lru_cache(maxsize=20_000)
def synonyms_of(wanted: str) -> tuple[str, ...]:
    _, groups = synonyms()
    own = groups.get(wanted, set())
    return wanted, *(each for each in groups if each != wanted and own & groups[each])


def unified(found: Iterable[str], wanted: Collection[str]) -> frozenset[str]:
    """The stems `found`, each replaced by a `wanted` one with its root: "loyalti" by "loyal"."""
    rooted = {each[:_ROOT] for each in wanted if len(each) >= _ROOT}

    def nearest(each: str) -> str:
        related = (w for w in wanted if len(w) >= _ROOT and _extends(w, each))
        return each if each in wanted else min(related, default=each)

    return frozenset(nearest(each) if each[:_ROOT] in rooted else each for each in found)


def roots(text: str) -> frozenset[str]:
    """How each word's stem begins. Texts that share none have no word, or form of one, alike."""
    return frozenset(each[:_ROOT] for each in (*_stemmed(text).split(), *terms(text)))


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
        return " ".join(map(self._mended, plainly(text).split()))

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
