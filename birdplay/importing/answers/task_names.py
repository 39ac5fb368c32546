"""Find a task's name, or its number on the handout, in a file's name or in a heading."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_WORD = re.compile(r"\d+|[^\W\d_]+")
_NUMBERED = {"task", "question", "q", "exercise", "ex", "problem"}
_FOLLOW_UP = re.compile(r"(follow ?up|(phase|part|p) (2|b))\b|(2|b|fu)$")
_FOLLOW_UP_OF = re.compile(r"\b(follow ?up|phase 2)( (to|of|for))?$")
_FIRST = re.compile(r"(phase|part|p) (1|a)\b|(1|a)$")
_Words = tuple[str, ...]


def folded(text: str) -> str:
    """Without its letter case and its accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(each for each in letters if not unicodedata.combining(each))


def words_of(text: str) -> _Words:
    """`Cafe-03` and `cafe3` give the same."""
    return tuple(folded(each.lstrip("0") or "0") for each in _WORD.findall(_composed(text)))


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


class Mention(NamedTuple):
    task: int | None
    """Its place in the assignment, from 0. None for a task that is not in it."""
    phase: int
    said: str
    before: str
    after: str
    by_number: bool = False


class TaskNames:
    """`names` are those on the handout. `others` are ids of tasks that may be named by mistake."""

    def __init__(self, names: Sequence[str], others: Iterable[str] = ()) -> None:
        self.names = list(names)
        self._places = {words_of(name): place for place, name in enumerate(names)}
        known = {*self._places, *map(words_of, others)}
        self._series = {each[:-1] for each in known if each[1:] and each[-1].isdecimal()}
        self._known = {each for each in known if each and not _is_number(each)}
        self._longest = max(map(len, known), default=1)
        self.numbered = not any(map(_is_number, self._places))
        """Whether a number means a place on the handout. It cannot where ids are numbers."""

    def find(self, text: str, *, bare: bool = False) -> Mention | None:
        """A name counts before `Task 2`, and that before a `bare` number at either end."""
        text = _composed(text)
        found, words = list(_WORD.finditer(text)), words_of(text)
        named = self._by_name(words)
        if not (where := named or self._by_number(words, bare)):
            return None
        task, start, end = where
        said = text[found[start].start() : found[end - 1].end()]
        follows = _FOLLOW_UP.match(" ".join(words[end:]))
        if marker := follows or _FIRST.match(" ".join(words[end:])):
            end += len(marker[0].split())
        if leads := _FOLLOW_UP_OF.search(" ".join(words[:start])):
            start -= len(leads[0].split())
        before, after = text[: found[start].start()], text[found[end - 1].end() :]
        return Mention(task, 2 if follows or leads else 1, said, before, after, not named)

    def _by_name(self, words: _Words) -> tuple[int | None, int, int] | None:
        spans = [
            (start, end)
            for start in range(len(words))
            for end in range(min(len(words), start + self._longest), start, -1)
        ]
        for start, end in spans:
            part = words[start:end]
            in_series = part[:-1] in self._series and part[-1].isdecimal()
            if part in self._known or in_series:
                return self._places.get(part), start, end
        return None

    def _by_number(self, words: _Words, bare: bool) -> tuple[int | None, int, int] | None:
        numbers = [at for at, word in enumerate(words) if word.isdecimal() and len(word) < 6]
        for at in numbers:
            if at and words[at - 1] in _NUMBERED:
                return self._numbered(words[at]), at - 1, at + 1
        for at in numbers if bare else ():
            rest = " ".join(words[at + 1 :])
            at_an_end = not (at and rest) or _FOLLOW_UP.fullmatch(rest)
            if at_an_end and (task := self._numbered(words[at])) is not None:
                return task, at, at + 1
        return None

    def _numbered(self, number: str) -> int | None:
        if not self.numbered:
            return self._places.get((number,))
        return int(number) - 1 if 0 < int(number) <= len(self.names) else None


def is_follow_up(text: str) -> bool:
    """Whether it is a heading such as `Follow-up`, which names no task."""
    return bool(re.match(r"(the )?(follow ?up|phase 2)\b", " ".join(words_of(text))))


def _is_number(words: _Words) -> bool:
    return len(words) == 1 and words[0].isdecimal()
