"""Carry a task's ambiguities over to its changed request and gold."""

from collections.abc import Callable, Iterator
from copy import deepcopy

from birdplay.morph.changes import Changed
from birdplay.tasks import fields, spans
from birdplay.tasks.readings import gold_text
from birdplay.tasks.task import Ambiguity, Task
from birdplay.tasks.textfiles import Record

_CRITICAL = ("user_query_ambiguity", "critical_ambiguity")
_GROUPS = (_CRITICAL, ("user_query_ambiguity", "non_critical_ambiguity"), ("knowledge_ambiguity",))


def labels_in(record: Record) -> Iterator[Record]:
    """They are not copies, so a change to one changes the record."""
    for path in _GROUPS:
        yield from fields.get(record, path) or ()


def readings_in(label: Record) -> list[Record]:
    return list(fields.get(label, ["readings"]) or ())


def with_snippets(
    record: Record,
    task: Task,
    rewrite: Callable[[str], Changed],
    rewrite_loose: Callable[[str], str] = str,
) -> Record:
    """A snippet is no statement, so it is rewritten in its place in the gold, and cut out again.

    `rewrite_loose` is for one that has no place there.
    """
    record, gold = deepcopy(record), gold_text(task, 1)
    if not task.ambiguities:
        return record
    changed = rewrite(gold)
    for label in labels_in(record):
        ambiguity = Ambiguity.model_validate(label)
        span = spans.sql_span(ambiguity, gold)
        if ambiguity.sql_snippet:
            snippet = changed.now(span) if span else rewrite_loose(ambiguity.sql_snippet)
            fields.put(label, ["sql_snippet"], snippet)
            if span and (spans.SQL_SPAN in label or changed.new.count(snippet) > 1):
                label[spans.SQL_SPAN] = list(changed.moved(span))
        for held, reading in zip(readings_in(label), ambiguity.readings, strict=True):
            if span:
                other = rewrite(gold[: span[0]] + reading.sql_snippet + gold[span[1] :])
                snippet = other.now((span[0], span[0] + len(reading.sql_snippet)))
            else:
                snippet = rewrite_loose(reading.sql_snippet)
            fields.put(held, ["sql_snippet"], snippet)
    return record


def with_terms(record: Record, request: Changed) -> Record:
    """Each term as the changed request has it."""
    record = deepcopy(record)
    critical = fields.get(record, _CRITICAL) or ()
    for label in labels_in(record):
        ambiguity = Ambiguity.model_validate(label)
        if span := spans.term_span(ambiguity, request.old, critical=label in critical):
            if request.now(span) != request.old[slice(*span)]:
                fields.put(label, ["term"], request.now(span))
            if spans.TERM_SPAN in label:
                label[spans.TERM_SPAN] = list(request.moved(span))
    return record
