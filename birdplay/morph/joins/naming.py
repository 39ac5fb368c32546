"""What a person would call a table's rows, a column, and the thing that a foreign key leads to."""

import re
from collections.abc import Sequence
from dataclasses import replace

from birdplay.db.catalog import Table, TableColumn
from birdplay.morph.english import is_countable, plural, singular
from birdplay.morph.names.words import is_word, words_of
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import meanings_by_column, parts_of
from birdplay.tasks.meanings import of_column

_KEY_WORDS = {"id", "ref", "reference", "fk", "key", "link", "no", "number", "code"}
_TABLE_WORDS = {"tbl", "ref", "dim", "fact"}
_USUAL = {
    **{"nm": "name", "cd": "code", "st": "status", "typ": "type", "desc": "description"},
    **{"dt": "date", "qty": "quantity", "amt": "amount", "num": "number", "addr": "address"},
}
_SHORTEST_ROLE = 4


def with_meanings(tables: Sequence[Table], database: Database) -> list[Table]:
    """Each column has its meaning as its comment, since that spells out what its name shortens."""
    meanings = meanings_by_column(database.meanings)

    def described(table: Table, column: TableColumn) -> TableColumn:
        sentence, _ = parts_of(of_column(meanings, table.schema, table.name, column.name))
        return replace(column, comment=sentence or column.comment)

    return [replace(t, columns=tuple(described(t, c) for c in t.columns)) for t in tables]


def thing(table: Table) -> str:
    """One of its rows, as "lab result" or "attendance record"."""
    return _thing(table.name)


def many(noun: str) -> str:
    *first, last = noun.split()
    return " ".join([*first, plural(last)])


def column(table: Table, column: TableColumn) -> str:
    """Without the table's name before it, and so blank if it has only that name."""
    own, theirs = words_of(column.name), [singular(each) for each in words_of(table.name)]
    if list(map(singular, own[: len(theirs)])) == theirs:
        own = own[len(theirs) :]
    elif len(own) > 1 and theirs and _shortens(own[0], theirs[-1]):
        own = own[1:]
    return " ".join(_in_full(each, column.comment) for each in own)


def role(key: TableColumn, *, own: bool) -> str:
    """Its `own` words, as "editor", if they are needed or name a thing. Or else its target's."""
    assert key.target
    named = [_in_full(each, key.comment) for each in words_of(key.name)]
    words = [each for each in named if each not in _KEY_WORDS]
    words = words[1:] if "link" in named and words[:1] == ["to"] else words
    target = _thing(key.target[0].rpartition(".")[2])
    if not words:
        return target
    is_thing = is_countable(last := words[-1]) and len(last) >= _SHORTEST_ROLE
    if own:
        return " ".join(words if is_thing else [*words, target])
    is_name = is_thing and words != named and last not in target and all(map(is_word, words))
    return " ".join(words) if is_name else target


def listed(parts: Sequence[str]) -> str:
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last


def both(parts: Sequence[str]) -> str:
    return "both " * (len(parts) == 2) + listed(parts)


def _thing(name: str) -> str:
    *first, last = words_of(name) or [name]
    words, last = [each for each in first if each not in _TABLE_WORDS], singular(last)
    return " ".join([*words, last] if is_countable(last) else [*words, last, "record"])


def _in_full(word: str, meaning: str) -> str:
    """`grd` is "grade", if the meaning has that word."""
    if word in _USUAL or word == "id" or is_word(word):
        return _USUAL.get(word, word)
    # A word is shortened by its end, or else by its vowels.
    letters = word if re.search("[aeiou]", word[1:]) else "[a-z]*".join(word)
    said = re.findall(rf"\b{letters}[a-z]*", meaning.lower()) if word[1:] else ()
    return next(filter(is_word, said), word)


def _shortens(short: str, word: str) -> bool:
    return 1 < len(short) < len(word) and bool(re.match(".*".join(map(re.escape, short)), word))
