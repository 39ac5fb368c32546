"""How a mark follows the edits of its text. It never moves to other words that only look alike."""

from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from birdplay.annotation.splices import Splice, narrowed, occurrences, tokens
from birdplay.tasks.spans import Span, overlap


class Trace(BaseModel):
    """What is kept of a mark while its words are being retyped, and after they have gone.

    It is stored, so a field may be added but never changed.
    """

    model_config = ConfigDict(frozen=True)

    words: str
    """As they were before."""
    place: int | None = None
    """Where they began, if the text had them more than once."""
    extent: Span | None = None
    """What has been typed in their place, spaces included. It is empty if they were deleted."""
    caret: int | None = None
    """Typing that goes on from here belongs to the mark."""


class Mark(NamedTuple):
    """Some words of a text. With no span it is loose."""

    words: str
    span: Span | None
    trace: Trace | None = None

    def stands_in(self, text: str) -> bool:
        return self.span is not None and _alike(self.words, text[slice(*self.span)])


def followed(mark: Mark, before: str, splice: Splice) -> Mark:
    """After its own annotator's edit. Rewording inside it keeps it on the new words."""
    if not (mark.span or mark.trace):
        return mark
    if splice.start == splice.end or not splice.text or _is_inside(mark, before, splice):
        return _regained(_moved(mark, before, splice), splice.on(before))
    # Much was replaced at once, as by pasting, and may be mostly what it was.
    found = _through(mark, before, splice)
    if _alike(found.words, mark.words) or _is_mostly_kept(mark, before, splice):
        return found
    return _regained(_loose(mark, before), splice.on(before))


def carried(mark: Mark, before: str, after: str) -> Mark:
    """To another version of the text, where it holds only on the same words."""
    if before == after or not (mark.span or mark.trace):
        return mark
    found = _through(mark, before, Splice(0, len(before), after))
    if found.span and _alike(found.words, mark.words):
        return found._replace(trace=None)
    return _regained(_loose(mark, before), after)


def _through(mark: Mark, before: str, splice: Splice) -> Mark:
    found, text = mark, before
    for each in narrowed(before, splice):
        found, text = _moved(found, text, each), each.on(text)
    if mark.span and not (found.span and _alike(found.words, mark.words)):
        elsewhere = _regained(_loose(mark, before), text)
        return elsewhere if elsewhere.span and not overlap(elsewhere.span, found.span) else found
    return _with_its_phrase(mark, before, text) or _regained(found, text)


def _with_its_phrase(mark: Mark, before: str, after: str) -> Mark | None:
    """Words that the text has twice are told apart by the word after them, wherever that went."""
    if not mark.span or len(occurrences(mark.words, before)) < 2:
        return None
    following = next((end for start, end in tokens(before).spans if start >= mark.span[1]), None)
    phrase = before[mark.span[0] : following]
    if not (following and phrase[-1].isalnum() and len(occurrences(phrase, before)) == 1):
        return None
    if len(found := occurrences(phrase, after)) != 1:
        return None
    span = next((each for each in occurrences(mark.words, after) if each[0] == found[0][0]), None)
    return Mark(after[slice(*span)], span) if span else None


def _moved(mark: Mark, before: str, splice: Splice) -> Mark:
    after, going_on = splice.on(before), _going_on(mark, splice)
    if not (extent := going_on.extent if going_on else mark.span):
        return _retyped(mark, splice, after)
    (start, end), growth = extent, len(after) - len(before)
    inside = _is_inside(mark, before, splice)
    if inside:
        start, end = min(start, splice.start), max(end, splice.end) + growth
    elif overlap(extent, splice[:2]) or not mark.span:
        return _retyped(_loose(mark, before), splice, after)
    else:
        if splice.end <= start:
            start, end = start + growth, end + growth
        if not going_on and (splice.end < extent[0] or splice.start > extent[1]):
            return Mark(mark.words, (start, end))
    typed = {"extent": (start, end), "caret": splice.caret if inside else None}
    trace = (going_on or _trace(mark, before)).model_copy(update=typed)
    if not (span := _whole_words((start, end), after)):
        return Mark(trace.words, None, trace)
    words = after[slice(*span)]
    same = mark.span and words == before[slice(*mark.span)]
    return Mark(mark.words if same else words, span, trace)


def _going_on(mark: Mark, splice: Splice) -> Trace | None:
    return mark.trace if splice.continues or not mark.span else None


def _is_inside(mark: Mark, before: str, splice: Splice) -> bool:
    going_on = _going_on(mark, splice)
    if not (extent := going_on.extent if going_on else mark.span):
        return False
    start, end = extent
    if splice.start == splice.end:
        return start < splice.start < end or bool(going_on and splice.start == going_on.caret)
    # A double click takes a space along, and so does one Backspace too many.
    outside = before[splice.start : start] + before[end : splice.end]
    return not outside.strip() and bool(overlap(extent, splice[:2]) or not mark.span)


def _is_mostly_kept(mark: Mark, before: str, splice: Splice) -> bool:
    """In a text that has little to do with the old one, nothing is a rewording."""
    gone = sum(len(tokens(before[e.start : e.end]).words) for e in narrowed(before, splice))
    total, own = (len(tokens(each).words) for each in (before, mark.words))
    return 2 * (gone - own) <= total - own


def _trace(mark: Mark, text: str) -> Trace:
    repeated = mark.span and occurrences(mark.words, text) != [mark.span]
    return Trace(words=mark.words, place=mark.span[0] if mark.span and repeated else None)


def _loose(mark: Mark, before: str) -> Mark:
    trace = mark.trace if mark.trace and not mark.span else _trace(mark, before)
    return Mark(trace.words, None, Trace(words=trace.words, place=trace.place))


def _retyped(mark: Mark, splice: Splice, after: str) -> Mark:
    """Words that the text had several times are the mark's only if typed in the very same place."""
    if mark.trace and mark.trace.place is not None:
        for span in occurrences(mark.words, after):
            if span[0] == mark.trace.place and overlap(span, (splice.start, splice.caret)):
                return Mark(after[slice(*span)], span)
    return mark


def _regained(mark: Mark, text: str) -> Mark:
    """Words that the text had once, and has once again, have been moved or put back."""
    if mark.span or not mark.trace or mark.trace.place is not None:
        return mark
    found = occurrences(mark.words, text)
    return Mark(text[slice(*found[0])], found[0]) if len(found) == 1 else mark


def _whole_words(extent: Span, text: str) -> Span | None:
    touched = [each for each in tokens(text).spans if overlap(each, extent)]
    return (touched[0][0], touched[-1][1]) if touched else None


def _alike(first: str, second: str) -> bool:
    return "".join(tokens(first).words) == "".join(tokens(second).words)
