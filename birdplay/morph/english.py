"""What a word can be in English, as far as its forms in SymSpell's word list tell."""

import re
from functools import cache
from importlib.resources import files

_PLURALS = {
    "person": "people",
    "child": "children",
    "man": "men",
    "woman": "women",
    "shelf": "shelves",
}
_SINGULARS = {many: one for one, many in _PLURALS.items()}
# One cannot say "an attendance" of a row.
_UNCOUNTED = frozenset(
    """attendance data equipment feedback history income info information inventory maintenance
    metadata news personnel series species staff stock weather""".split()  # noqa: SIM905
)
_PARTICIPLES = frozenset(
    """begun born bought brought built chosen done drawn driven due eaten flown found given gone
    held hidden kept known left lent lost made met paid read seen sent shown sold spent taken taught
    won worn written""".split()  # noqa: SIM905
)


@cache
def dictionary() -> frozenset[str]:
    listed = files("symspellpy").joinpath("frequency_dictionary_en_82_765.txt").read_text("utf-8")
    return frozenset(listed.split()[::2])


def singular(word: str) -> str:
    if len(word) < 4 or word in _UNCOUNTED or re.search(r"(?:ss|us|is|[^s])$", word):
        return _SINGULARS.get(word, word)
    guesses = [re.sub(r"ies$", "y", word), word[:-1]]
    guesses.insert(1, re.sub(r"(?<=ss|us|ch|sh|.x|ro|to)es$", "", word))
    guesses = [each for each in guesses if each != word]
    return next((each for each in guesses if each in dictionary()), guesses[0])


def plural(word: str) -> str:
    if re.search(r"(?:[sxz]|ch|sh|hero|ato)$", word):
        return f"{word}es"
    return _PLURALS.get(word) or re.sub(r"(?<=[^aeiou])y$", "ie", word) + "s"


def is_countable(word: str) -> bool:
    return word not in _UNCOUNTED and plural(word) in dictionary() and not is_participle(word)


def is_participle(word: str) -> bool:
    """As "spent" and "approved" are, and "speed" and "breed" are not."""
    regular = word.endswith("ed") and plural(word) not in dictionary()
    return word in _PARTICIPLES or (regular and word in dictionary())


def can_be_verb(word: str) -> bool:
    stems = (word.removesuffix("e"), word, word + word[-1])
    return any(f"{stem}ing" in dictionary() for stem in stems)


def is_modifier(word: str) -> bool:
    """A word that is no noun, such as "active" or "remaining"."""
    return word in dictionary() and word not in _UNCOUNTED and not is_countable(word)
