"""Changes to a text: as an editor reports them, or as found between two versions of it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

from birdplay.tasks.spans import LETTER, Span

_TOKEN = re.compile(rf"\d+(?:\.\d+)+|{LETTER}+|\S")


class Splice(NamedTuple):
    """`text` takes the place of what stands from `start` to `end`, in code points."""

    start: int
    end: int
    text: str
    continues: bool = False
    """Whether it was typed straight after the one before, with the caret left where it was."""

    def on(self, text: str) -> str:
        return text[: self.start] + self.text + text[self.end :]

    @property
    def caret(self) -> int:
        return self.start + len(self.text)


class Tokens(NamedTuple):
    """A text's words, numbers and signs. A script without spaces has one for each letter."""

    words: list[str]
    """Without their letter case."""
    spans: list[Span]


@lru_cache(maxsize=64)
def tokens(text: str) -> Tokens:
    found = list(_TOKEN.finditer(text))
    return Tokens([e[0].casefold().replace("’", "'") for e in found], [e.span() for e in found])


def occurrences(phrase: str, text: str) -> list[Span]:
    """As whole words, whatever their case and spacing."""
    wanted, (words, spans) = tokens(phrase).words, tokens(text)
    return [
        (spans[n][0], spans[n + len(wanted) - 1][1])
        for n, word in enumerate(words if wanted else ())
        if word == wanted[0] and words[n : n + len(wanted)] == wanted
    ]


def leading_to(before: str, after: str, reported: Sequence[Splice]) -> Sequence[Splice]:
    """The `reported` ones if they turn the one text into the other, or else one for all of it."""
    text = before
    for each in reported:
        text = each.on(text)
    if reported and text == after:
        return reported
    return [Splice(0, len(before), after, abs(len(after) - len(before)) == 1)]


@lru_cache(maxsize=16)
def narrowed(before: str, splice: Splice) -> list[Splice]:
    """Without the words that it leaves as they were. The last in the text comes first."""
    old, new = before[splice.start : splice.end], splice.text
    found, (here, there) = [], (0, 0)
    for ours, theirs in [*_kept(old, new), ((len(old),) * 2, (len(new),) * 2)]:
        changes = [
            _without_shared_spaces(here, old[here : ours[0]], new[there : theirs[0]]),
            Splice(*ours, new[slice(*theirs)]),
        ]
        found += [each for each in changes if each.text != old[each.start : each.end]]
        here, there = ours[1], theirs[1]
    return [
        Splice(splice.start + start, splice.start + end, text, splice.continues)
        for start, end, text, _ in reversed(found)
    ]


def _kept(old: str, new: str) -> Iterator[tuple[Span, Span]]:
    """Where each word stands in both. One that could pair in two ways goes with what follows it."""
    ours, theirs = tokens(old), tokens(new)
    tail = Postfix.similarity(ours.words, theirs.words)
    ends = len(ours.words) - tail, len(theirs.words) - tail
    blocks = Indel.opcodes(ours.words[: ends[0]], theirs.words[: ends[1]]).as_matching_blocks()
    for first, second, size in [*((each.a, each.b, each.size) for each in blocks), (*ends, tail)]:
        yield from zip(ours.spans[first : first + size], theirs.spans[second:], strict=False)


def _without_shared_spaces(start: int, old: str, new: str) -> Splice:
    # A space that is typed beside another goes with the word before it.
    head = Prefix.similarity(old, new[: len(new) - len(new.lstrip())]) if new.strip() else 0
    if old.strip() and not new.strip():
        head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[max(head, len(new.rstrip())) :])
    return Splice(start + head, start + len(old) - tail, new[head : len(new) - tail])
