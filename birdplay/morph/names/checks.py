"""Carry check queries over to a renamed database, where they are still data."""

import re
from collections.abc import Callable, Sequence

from birdplay.db.connection import Connection
from birdplay.db.result import Limits
from birdplay.errors import InputError
from birdplay.grading.checks import expecting, mismatch, tried
from birdplay.morph.changes import Changed
from birdplay.morph.names.mapping import Mapping
from birdplay.morph.names.rewriting import by_words
from birdplay.morph.records import DiscardedError, Fate
from birdplay.tasks.checks import Check

_SPELLS_NAMES = re.compile(r"(?i)\b(pg_\w+|information_schema|sqlite_master|pragma_\w+|checksum)\b")


def renamed(
    checks: Sequence[Check],
    rewrite: Callable[[str], Changed],
    mapping: Mapping,
    after_gold: Connection,
    limits: Limits,
) -> list[Check]:
    """Only a query that gives names of tables or columns may have another result than before."""

    def sql(text: str) -> str:
        named = _SPELLS_NAMES.search(text)
        return (by_words(text, mapping, in_strings=True) if named else rewrite(text)).new

    found = []
    for number, old in enumerate(checks, 1):
        texts = {"write": tuple(map(sql, old.write)), "query": sql(old.query)}
        new = old.model_copy(update=texts | {"title": by_words(old.title, mapping).new})
        result = tried(new, after_gold, limits)
        try:
            new, how = expecting(new, result), mismatch(new, result)
        except InputError as error:
            raise DiscardedError(Fate.CHANGED, f"Check {number}, once renamed: {error}") from None
        if how and (new.count != old.count or not _SPELLS_NAMES.search(old.query)):
            raise DiscardedError(Fate.CHANGED, f"Once renamed, check {number} {how}")
        found.append(new)
    return found
