"""Rate how natural a name is, and abbreviate it by seeded rules."""

import random
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import count

from birdplay.morph.english import dictionary
from birdplay.morph.records import Naturalness

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
# The word list counts many abbreviations as words, and lacks most of the short words.
_ABBREVIATIONS = frozenset(
    """abbr acct addr admin amt attr avg calc cd cm cnt col dept desc diff disc dob dt env est flg
    freq gov hr hrs id idx info inv kg km lat len lon lvl max med mgr min mins misc mm msg nm no num
    org pct pos prod qty ref req sec seq src stat std sys tel temp tm ts txt uid url util val
    vol yr""".split()  # noqa: SIM905
)
_SHORT_WORDS = frozenset("at by in is of on or to up".split())  # noqa: SIM905
_SHORTEST_WORD = 3
_RECOGNISABLE = 4
"""The fewest letters by which the beginning of a word gives it away."""
_LONGEST_WORD = 24
_LONGEST_NAME = 56
_TRIES = 20


@cache
def _beginnings() -> frozenset[str]:
    return frozenset(w[:n] for w in dictionary() for n in range(_RECOGNISABLE, len(w)))


def is_word(word: str) -> bool:
    known = len(word) >= _SHORTEST_WORD and word in dictionary()
    return (known and word not in _ABBREVIATIONS) or word in _SHORT_WORDS


def _rating(word: str) -> Naturalness:
    if is_word(word) or not word.isascii():
        return Naturalness.REGULAR
    return Naturalness.LOW if word in _ABBREVIATIONS or word in _beginnings() else Naturalness.LEAST


@cache
def _parts(word: str) -> tuple[str, ...]:
    """`signalclass` is two words. The fewest parts win, and then the most even."""
    if _rating(word) is not Naturalness.LEAST or len(word) > 2 * _LONGEST_WORD:
        return (word,)
    ways = [
        (word[:cut], *rest)
        for cut in range(2, len(word) - 1)
        if _rating(word[:cut]) is not Naturalness.LEAST
        and _rating((rest := _parts(word[cut:]))[-1]) is not Naturalness.LEAST
    ]
    # Nearly anything can be cut into scraps, so they count only beside a longer part.
    ways = [way for way in ways if max(map(len, way)) >= _RECOGNISABLE]
    return min(ways, key=lambda way: (len(way), -min(map(len, way))), default=(word,))


def words_of(name: str) -> list[str]:
    found = _WORD.findall(name) if name.isascii() else re.findall(r"[^\W_]+", name)
    return [part for word in found for part in _parts(word.lower())]


def naturalness(name: str) -> Naturalness:
    """N1 if every word is whole, N3 if most cannot be recognised, and otherwise N2."""
    ratings = [_rating(word) for word in words_of(name) if not word.isdigit()]
    if 2 * ratings.count(Naturalness.LEAST) > len(ratings) or not ratings:
        return Naturalness.LEAST
    return Naturalness.REGULAR if set(ratings) == {Naturalness.REGULAR} else Naturalness.LOW


def abbreviations(name: str, seed: int) -> Iterator[str]:
    """Endless proposals. In the first, a word is shortened alike in whichever name it stands."""
    for attempt in count():
        short = "_".join(_shortened(w, seed, min(attempt, _TRIES)) for w in words_of(name))
        short = short[:_LONGEST_NAME].rstrip("_")
        short = short if short[:1].isalpha() else f"n{short}"
        yield short if attempt <= _TRIES else f"{short}{attempt - _TRIES + 1}"


def _shortened(word: str, seed: int, attempt: int) -> str:
    """Its first letter and a few of its consonants, if possible so that they spell no word."""
    chance = random.Random(f"{seed} {attempt} {word}")
    plain = re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", word).lower())
    plain = plain or "".join(chance.choices("bcdfgklmnprstvz", k=3))
    if len(plain) <= 2 or plain.isdigit():
        return plain
    rest = re.sub(r"(.)\1+", r"\1", re.sub("[aeiou]", "", plain[1:])) or plain[1:]
    wanted = min(len(rest), 1 + (len(plain) > _RECOGNISABLE) + (attempt > _TRIES / 2))
    for _ in range(_TRIES):
        short = plain[0] + "".join(rest[n] for n in sorted(chance.sample(range(len(rest)), wanted)))
        if _rating(short) is Naturalness.LEAST:
            break
    return short
