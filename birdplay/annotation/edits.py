"""The changes that an annotator makes to a draft. Each gives a new draft, and says what it did."""

import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from pydantic import ValidationError

from birdplay.annotation.draft import Draft, Status
from birdplay.annotation.draft_fields import DISPUTE_TITLES, TITLES
from birdplay.annotation.kinds import KINDS, KNOWLEDGE, SUFFIX
from birdplay.annotation.label import Group, Label
from birdplay.annotation.marks import Mark, Trace, carried, followed
from birdplay.annotation.records import STRICT
from birdplay.annotation.splices import Splice, leading_to
from birdplay.errors import InputError
from birdplay.settings import MAX_LABELS, MAX_QUESTION_CHARACTERS, MAX_READINGS, MAX_SQL_CHARACTERS
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.spans import Span, find_snippet, find_term
from birdplay.tasks.task import Reading
from birdplay.tasks.textfiles import explain, storable

_OF_A_LABEL = {"term": "words", "sql_snippet": "SQL", "clarification": "clarification"}


class Edit(NamedTuple):
    draft: Draft
    summary: str
    typing: bool = False
    """Typing that goes on in one field is one step of the history."""


def write(draft: Draft, field: str, value: Any, splices: Sequence[Splice] = ()) -> Edit:
    """The `splices` say how a text was typed. Without them, its two versions are compared."""
    if field not in (titles := TITLES | DISPUTE_TITLES):
        raise InputError(f"A task has no field {field}.")
    if typing := isinstance(value, str):
        value = within_limit(value, sql=field.endswith(("gold", "sql")))
    try:
        value = getattr(Draft.model_validate({field: value}), field)
    except ValidationError as error:
        raise InputError(explain(error)) from None
    if field in ("clear", "vague", "gold") and value != getattr(draft, field):
        for each in leading_to(getattr(draft, field), value, splices):
            draft = _spliced(draft, field, each)
    return Edit(draft.but(**{field: value}), f"Edited {titles[field]}", typing)


def mark(draft: Draft, id_: str, span: Span | None, sql_span: Span | None) -> Edit:
    """With no words, it is taken to be about the order until it is given another type."""
    label = _pointed(draft, Label(id=id_), span, sql_span)
    if not span:
        label = _retyped(label.but(wordless=True), "sort")
    return add(draft, label, "Marked")


def add(draft: Draft, label: Label, verb: str) -> Edit:
    if len(draft.labels) >= MAX_LABELS:
        raise InputError(f"A task has at most {MAX_LABELS} ambiguities.")
    if any(each.id == label.id for each in draft.labels):
        raise InputError("That ambiguity is there already.")
    return Edit(draft.but(labels=(*draft.labels, label)), f"{verb} {_named(label)}")


def point(draft: Draft, id_: str, span: Span | None, sql_span: Span | None) -> Edit:
    """Give a label other words, or another snippet."""
    return _put(draft, _pointed(draft, draft.label(id_), span, sql_span), "Moved")


def remove(draft: Draft, id_: str) -> Edit:
    label = draft.label(id_)
    kept = tuple(each for each in draft.labels if each is not label)
    return Edit(draft.but(labels=kept), f"Removed {_named(label)}")


def set_kind(draft: Draft, id_: str, kind: str) -> Edit:
    """The type also sets whether it is critical, which can be changed afterwards."""
    label = draft.label(id_)
    if kind not in KINDS:
        raise InputError(f"The type must be one of {', '.join(KINDS)}, not {kind}.")
    if (kind == KNOWLEDGE) != (label.group is Group.KNOWLEDGE):
        raise InputError("Only an ambiguity that hides a knowledge entry has the type knowledge.")
    return _put(draft, _retyped(label, kind), f"Gave the type {kind} to")


def toggle_critical(draft: Draft, id_: str) -> Edit:
    if (label := draft.label(id_)).group is Group.KNOWLEDGE:
        raise InputError("Hidden knowledge is always critical.")
    group = Group.HARMLESS if label.critical else Group.CRITICAL
    return _put(draft, label.but(group=group), f"Made {'not ' * label.critical}critical:")


def toggle_mask(draft: Draft, id_: str) -> Edit:
    label = draft.label(id_)
    return _put(draft, label.but(is_mask=not label.is_mask), "Switched is_mask of")


def write_label(draft: Draft, id_: str, field: str, text: str) -> Edit:
    if field not in _OF_A_LABEL:
        raise InputError(f"An ambiguity has no text {field}.")
    label, text = draft.label(id_), within_limit(text, sql=field == "sql_snippet")
    if field == "clarification":
        label = label.but(clarification=text)
    elif field == "term":
        label = label.but(term=text).moved(
            lambda _: _sought(label.mark, text, draft.request, find_term), _unmoved
        )
    else:
        label = label.moved(_unmoved, lambda mark: _sought(mark, text, draft.gold, find_snippet))
    named = "an ambiguity" if field == "term" else _named(label)
    return Edit(_put(draft, label, "").draft, f"Edited the {_OF_A_LABEL[field]} of {named}", True)


def add_reading(draft: Draft, id_: str) -> Edit:
    """It begins as a copy of the snippet."""
    if not (label := draft.label(id_)).sql_span:
        raise InputError("A reading takes the place of a snippet. Select one in the gold first.")
    if len(label.readings) >= MAX_READINGS:
        raise InputError(f"An ambiguity has at most {MAX_READINGS} other readings.")
    # The snippet is made exact, since a reading is put in its place by its text.
    label = label.but(sql_snippet=draft.gold[slice(*label.sql_span)])
    reading = Reading(meaning="", sql_snippet=label.sql_snippet)
    return _put(draft, label.but(readings=(*label.readings, reading)), "Added a reading of")


def write_reading(draft: Draft, id_: str, place: int, field: str, text: str) -> Edit:
    if field not in Reading.model_fields:
        raise InputError(f"A reading has no text {field}.")
    label, text = draft.label(id_), within_limit(text, sql=field == "sql_snippet")
    before, reading, after = _split_readings(label, place)
    label = label.but(readings=(*before, reading.model_copy(update={field: text}), *after))
    return _put(draft, label, "Edited a reading of")._replace(typing=True)


def remove_reading(draft: Draft, id_: str, place: int) -> Edit:
    before, _, after = _split_readings(label := draft.label(id_), place)
    return _put(draft, label.but(readings=(*before, *after)), "Cut a reading of")


def toggle_hidden(draft: Draft, id_: str, entry: KnowledgeEntry, needed: bool) -> Edit:
    """What is hidden is also needed, or hiding it would change nothing."""
    if any(entry.id in each.hides for each in draft.labels):
        labels = (
            each.but(hides=tuple(hidden for hidden in each.hides if hidden != entry.id))
            for each in draft.labels
            if not each.only_hides(entry.id)
        )
        return Edit(draft.but(labels=tuple(labels)), f"Showed “{entry.knowledge}” again")
    label = Label(
        id=id_,
        group=Group.KNOWLEDGE,
        term=entry.knowledge,
        type=KNOWLEDGE + SUFFIX,
        hides=(entry.id,),
    )
    knowledge = draft.knowledge if needed else (*draft.knowledge, entry.id)
    return add(draft.but(knowledge=knowledge), label, "Hid")


def toggle_needed(draft: Draft, field: str, entry: int) -> Edit:
    """`field` is `knowledge` or `next_knowledge`."""
    named = draft.next_knowledge if field == "next_knowledge" else draft.knowledge
    others = tuple(each for each in named if str(each) != str(entry))
    return write(draft, field, (*named, entry) if others == named else others)


def offer(draft: Draft, labels: Sequence[Label]) -> Edit:
    return Edit(draft.but(offered=tuple(labels)), "Asked a model for suggestions")


def accept(draft: Draft, suggestion: Label, id_: str) -> Edit:
    return add(dismiss(draft, suggestion).draft, suggestion.but(id=id_), "Accepted")


def dismiss(draft: Draft, suggestion: Label) -> Edit:
    dismissed = (*draft.dismissed, suggestion.id)
    return Edit(draft.but(dismissed=dismissed), f"Turned down {_named(suggestion)}")


def make_interactive(draft: Draft) -> Edit:
    """BIRD-SQL's question becomes the clear request, and the strict verdict applies."""
    vague = draft.vague or draft.clear
    return Edit(draft.but(vague=vague, scoring=STRICT), "Made it an interactive task")


def set_status(draft: Draft, status: Status) -> Edit:
    if status is Status.DONE and draft.unfinished:
        raise InputError(f"It is not done. {' '.join(draft.unfinished)}")
    return Edit(draft.but(status=status), f"Set it to {status}")


def within_limit(text: str, *, sql: bool = False) -> str:
    if len(text) > (most := MAX_SQL_CHARACTERS if sql else MAX_QUESTION_CHARACTERS):
        raise InputError(f"That is over the limit of {most:,} characters, and was not saved.")
    return storable(text)


def _pointed(draft: Draft, label: Label, span: Span | None, sql_span: Span | None) -> Label:
    if span:
        span = trimmed(span, draft.request)
        label = label.but(term=draft.request[slice(*span)], span=span, trace=None)
        label = label.but(wordless=False, selected=True)
    if sql_span:
        sql_span = trimmed(sql_span, draft.gold)
        label = label.but(
            sql_snippet=draft.gold[slice(*sql_span)], sql_span=sql_span, sql_trace=None
        )
    return label


def trimmed(span: Span, text: str) -> Span:
    """Without the spaces at either end of a selection."""
    start, end = span
    if not 0 <= start < end <= len(text) or not (words := text[start:end]).strip():
        raise InputError("The selection holds nothing of the text.")
    return end - len(words.lstrip()), start + len(words.rstrip())


def whole_words(span: Span, text: str) -> Span:
    """Widened to whole words, except in scripts without letter case, which may have no spaces."""

    def splits_a_word(place: int) -> bool:
        pair = text[max(place - 1, 0) : place + 1]
        return sum(c.isupper() or c.islower() or c.isdigit() or c == "_" for c in pair) == 2

    start, end = trimmed(span, text)
    while splits_a_word(start):
        start -= 1
    while splits_a_word(end):
        end += 1
    return start, end


def _retyped(label: Label, kind: str) -> Label:
    usual = KINDS.get(label.kind)
    if label.wordless and label.term in ("", usual and usual.topic):
        label = label.but(term=KINDS[kind].topic or label.term)
    if label.group is not Group.KNOWLEDGE:
        label = label.but(group=Group.usual_for(kind))
    return label.but(type=kind + SUFFIX)


def _spliced(draft: Draft, field: str, splice: Splice) -> Draft:
    before = getattr(draft, field)
    changed = draft.model_copy(update={field: splice.on(before)})
    follow = partial(followed, before=before, splice=splice)
    if field == "gold":
        return changed.moved(_unmoved, follow)
    # The clear request stands in while there is no other, so the marks may change texts.
    stays = bool(draft.vague) == bool(changed.vague) == (field == "vague")
    carry = partial(carried, before=draft.request, after=changed.request)
    return changed.moved(follow if stays else carry, _unmoved)


def _unmoved(mark: Mark) -> Mark:
    return mark


def _sought(
    mark: Mark, words: str, text: str, find: Callable[[str, str, int | None], Span | None]
) -> Mark:
    """Words that are typed into a label are looked for where it was, even after a typo."""
    near = mark.span[0] if mark.span else mark.trace.place if mark.trace else None
    span = find(words, text, near)
    return Mark(words, span, None if span or near is None else Trace(words=words, place=near))


def _split_readings(label: Label, at: int) -> tuple[Sequence[Reading], Reading, Sequence[Reading]]:
    if at not in range(len(readings := label.readings)):
        raise InputError("That reading is no longer there.")
    return readings[:at], readings[at], readings[at + 1 :]


def _put(draft: Draft, label: Label, verb: str) -> Edit:
    labels = tuple(label if each.id == label.id else each for each in draft.labels)
    return Edit(draft.but(labels=labels), f"{verb} {_named(label)}")


def _named(label: Label) -> str:
    return f"“{textwrap.shorten(label.term, 50, placeholder='…')}”"
