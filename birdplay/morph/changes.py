"""A text with some of its parts replaced, which still knows where each old part went."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Self

from birdplay.tasks.spans import Span

_PIECE = re.compile(r"\w+|\s+|.")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Changed:
    """Of edits that overlap, the one that starts first is made."""

    def __init__(self, old: str, edits: Iterable[Edit] = ()) -> None:
        self.old = old
        self.edits: list[Edit] = []
        for edit in sorted(set(edits)):
            free = not self.edits or self.edits[-1].end <= edit.start
            if free and old[edit.start : edit.end] != edit.text:
                self.edits.append(edit)

    @classmethod
    def between(cls, old: str, new: str) -> Self:
        """By whole words."""
        ours, theirs = _PIECE.findall(old), _PIECE.findall(new)
        at = [0, *accumulate(map(len, ours))]
        steps = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
        return cls(old, (Edit(at[a], at[b], "".join(theirs[c:d])) for _, a, b, c, d in steps))

    @cached_property
    def new(self) -> str:
        parts, done = [], 0
        for start, end, text in self.edits:
            parts += [self.old[done:start], text]
            done = end
        return "".join([*parts, self.old[done:]])

    def moved(self, span: Span) -> Span:
        """It takes in the whole of any edit that it cuts, but no insertion at its very edge."""
        first, last = span
        for start, end, _ in self.edits:
            first = start if start < first < end else first
            last = end if start < last < end else last
        growth = [(edit, len(edit.text) - (edit.end - edit.start)) for edit in self.edits]
        begins = first + sum(more for edit, more in growth if edit.end <= first)
        return begins, max(begins, last + sum(more for edit, more in growth if edit.start < last))

    def now(self, span: Span) -> str:
        return self.new[slice(*self.moved(span))]
