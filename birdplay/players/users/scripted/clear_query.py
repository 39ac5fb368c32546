"""Find what the clear request says in the places where the ambiguous one is vague."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from birdplay.players.users.scripted import words

_TOKEN = re.compile(r"\S+")
_MOST_WORDS = 60
_MOST_REWORDED_WORDS = 4


class Alignment:
    """The two requests, word against word."""

    def __init__(self, ambiguous: str, clear: str) -> None:
        self._ambiguous = ambiguous
        self._before = list(_TOKEN.finditer(ambiguous))
        self._after = _TOKEN.findall(clear)
        old, new = [_key(token[0]) for token in self._before], list(map(_key, self._after))
        self._edits = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()

    def clear_wording(self, term: str) -> str | None:
        """None if the term is not in the request, or if the clear one adds nothing to it."""
        span = self._span(term)
        if not span:
            return None
        first, last = span.start, span.stop
        kept: list[int] = []
        for kind, start, end, new_start, new_end in self._edits:
            if kind == "equal":
                kept += [new_start + i - start for i in range(max(start, first), min(end, last))]
            elif (start < last and end > first) or (kind == "insert" and first <= start <= last):
                kept += range(new_start, new_end)
        if not kept or len(kept) > _MOST_WORDS:
            return None
        wording = _phrase(self._after[min(kept) : max(kept) + 1])
        return wording if words.stems(wording) - words.stems(term) else None

    def other_rewordings(self, terms: list[str]) -> Iterator[tuple[str, str]]:
        """Short phrases outside the `terms` that the clear request puts otherwise: old and new."""
        labelled = {index for term in terms for index in self._span(term)}
        for kind, start, end, new_start, new_end in self._edits:
            short = max(end - start, new_end - new_start) <= _MOST_REWORDED_WORDS
            if kind == "replace" and short and labelled.isdisjoint(range(start, end)):
                old = _phrase([token[0] for token in self._before[start:end]])
                if words.stems(old):
                    yield old, _phrase(self._after[new_start:new_end])

    def _span(self, term: str) -> range:
        found = re.search(rf"(?<!\w){re.escape(term)}(?!\w)", self._ambiguous, re.IGNORECASE)
        inside = [
            index
            for index, token in enumerate(self._before)
            if found and token.start() < found.end() and token.end() > found.start()
        ]
        return range(inside[0], inside[-1] + 1) if inside else range(0)


def _phrase(tokens: list[str]) -> str:
    return " ".join(tokens).strip(" ,;:.?!").replace("`", "")


def _key(token: str) -> str:
    return token.lower().strip(".,;:?!")
