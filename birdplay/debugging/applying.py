"""Find a repair's edits in a text that has been typed in, or partly repaired, since."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import accumulate, combinations
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from birdplay.debugging.repair.edit import Edit, Splice, spliced
from birdplay.tasks.spans import Span

# Unlike a lexer's, these pieces cover any text, however unfinished.
_PIECE = re.compile(r"""--[^\r\n]*|/\*.*?(?:\*/|\Z)|'[^']*'?|"[^"]*"?|\w+|\s+|[<>=!]+|.""", re.S)
_MOST_EDITS = 8
_NEIGHBOURS = 2
"""Pieces on each side that must be as they were: a space, and what lies beyond it."""


class Place(NamedTuple):
    """An edit that is neither applied nor has a `result` lies where the text has been changed."""

    applied: bool = False
    span: Span | None = None
    result: str | None = None
    """The text with this edit as well."""


@dataclass(frozen=True)
class Placed:
    places: tuple[Place, ...]
    holds: bool
    """Whether the edits that are left are known to repair the text."""


def placed(edits: tuple[Edit, ...], prediction: str, repaired: str, text: str) -> Placed:
    """The `edits` make `repaired` of the `prediction`.

    Each is written to stand alone. If they do not add up, as when one removes the WHERE that
    another extends, the text needs a new repair after the first.
    """
    add_up = len(edits) <= _MOST_EDITS and spliced(prediction, _splices(edits)) == repaired
    subsets = (s for size in range(len(edits) * add_up + 1) for s in combinations(edits, size))
    keys = _keys(text)
    done = min(subsets, key=lambda s: Indel.distance(_keys(spliced(prediction, _splices(s))), keys))
    so_far = spliced(prediction, _splices(done))
    match = _Match(so_far, text)

    def place(edit: Edit) -> Place:
        shifted = list(_shifted(edit, edits, done))
        if edit in done:
            written = ((s.span[0], s.span[0] + len(s.text)) for s in shifted)
            return Place(applied=all(match.span(each, 0) for each in written))
        spans = [match.span(each.span, _NEIGHBOURS) for each in shifted]
        moved = [Splice(span=at, text=s.text) for at, s in zip(spans, shifted, strict=True) if at]
        start, end = edit.span
        before = sum(_growth(s) for s in _splices(done) if s.span[1] <= start)
        within = sum(_growth(s) for s in _splices(done) if start < s.span[1] and s.span[0] < end)
        mark = match.span((start + before, max(start, end + within) + before), 0)
        if len(moved) < len(shifted) or not mark:
            return Place()
        return Place(span=_visible(text, mark), result=spliced(text, moved))

    return Placed(tuple(map(place, edits)), _keys(so_far) == keys)


def _splices(edits: Collection[Edit]) -> list[Splice]:
    """In the order of the text. Two edits may bring the same join."""
    return sorted(dict.fromkeys(s for each in edits for s in each.splices), key=lambda s: s.span)


def _growth(splice: Splice) -> int:
    return len(splice.text) - (splice.span[1] - splice.span[0])


def _shifted(edit: Edit, edits: Collection[Edit], done: Collection[Edit]) -> Iterator[Splice]:
    """Its splices, counted in the prediction with the edits that are `done`."""
    shift, made = 0, _splices(done)
    for splice in _splices(edits):
        if splice in edit.splices and (edit in done or splice not in made):
            yield Splice(span=(splice.span[0] + shift, splice.span[1] + shift), text=splice.text)
        shift += _growth(splice) * (splice in made)


def _visible(text: str, span: Span) -> Span:
    """Where an edit only adds, the word before that place stands for it."""
    if text[slice(*span)].strip():
        return span
    end = len(text[: span[0]].rstrip())
    return (end - len(text[:end].rsplit(maxsplit=1)[-1]), end) if end else (0, min(1, len(text)))


class _Match:
    """Two texts piece by piece, without regard to spacing or to the case of words."""

    def __init__(self, old: str, new: str) -> None:
        # An empty piece at each end lets a change just there count as a neighbour's.
        pieces = [["", *_PIECE.findall(each), ""] for each in (old, new)]
        self._starts = [[0, *accumulate(map(len, each))] for each in pieces]
        ours, theirs = ([_key(piece) for piece in each] for each in pieces)
        self._blocks = Levenshtein.opcodes(ours, theirs).as_matching_blocks()

    def span(self, span: Span, neighbours: int) -> Span | None:
        """None unless it and its neighbours are in the new text as they were."""
        old, new = self._starts
        last = len(old) - 2
        first, end = (min(bisect_right(old, at) - 1, last) for at in span)
        low = max(first - neighbours, 0)
        high = min(end + (span[1] > old[end]) + neighbours, last + 1)
        for a, b, size in self._blocks:
            if size and a <= low and high <= a + size:
                start, stop = (
                    min(new[n + b - a] + at - old[n], new[min(n + b - a + 1, len(new) - 1)])
                    for n, at in zip((first, end), span, strict=True)
                )
                return start, stop
        return None


def _keys(text: str) -> list[str]:
    return [_key(piece) for piece in _PIECE.findall(text) if not piece.isspace()]


def _key(piece: str) -> str:
    return " " if piece.isspace() else piece.lower() if piece.isidentifier() else piece
