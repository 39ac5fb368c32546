"""Whether another reading of a term changes the answer, and whether its labels can be played."""

import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import combinations

from birdplay.annotation.draft import Draft
from birdplay.annotation.label import Label
from birdplay.errors import InputError
from birdplay.grading.verdict import Examined, Outcome
from birdplay.tasks.spans import overlap
from birdplay.tasks.task import Reading

_CREATED = re.compile(
    r"(?:create (?:or replace |materialized )?(?:view|table|function|procedure)|add column)\s+"
    r"(?:if not exists )?(?:public\.)?(\w+)"
)


class Consequence(StrEnum):
    CHANGES = "It changes the answer."
    UNSEEN = "It changes the result, but the task’s verdict lets it pass."
    UNNOTICED = "It leaves another database, but the checks do not notice."
    SAME = "It does not change the answer."
    FAILS = "It does not run, so it proves nothing."
    BROKEN = "The gold itself fails, so nothing can be proved."

    @classmethod
    def of(cls, examined: Examined) -> "Consequence":
        verdict, answer, gold = examined.verdict, examined.answer, examined.gold
        if verdict.passed:
            moved = answer and gold and answer.rows != gold.rows
            return cls.UNSEEN if moved or not verdict.strict else cls.SAME
        by_outcome = {Outcome.WRONG: cls.CHANGES, Outcome.BROKEN_TASK: cls.BROKEN}
        return by_outcome.get(verdict.outcome, cls.FAILS)


def sql_of(draft: Draft, label: Label, reading: Reading) -> str:
    if not label.sql_span:
        raise InputError("Its snippet is not in the gold, so no reading can take its place.")
    start, end = label.sql_span
    return draft.gold[:start] + reading.sql_snippet + draft.gold[end:]


def readings_of(draft: Draft) -> dict[str, str]:
    """The whole SQL of each reading that has any of its own, and what to call that reading."""
    return {
        sql_of(draft, label, reading): f"Reading {number} of “{label.term}”"
        for label in draft.labels
        for number, reading in enumerate(label.readings, 1)
        if label.can_try(reading)
    }


def unnamed(draft: Draft) -> Iterator[str]:
    """What the checks look for by a name that no request gives."""
    for phase, requests in ((1, draft.request), (2, f"{draft.request} {draft.next_request}")):
        checked = " ".join(each.check.sql for each in draft.checks_of(phase)).lower()
        for name in dict.fromkeys(_CREATED.findall(draft.golds(phase)[-1].lower())):
            if re.search(rf"\b{name}\b", checked) and name not in requests.lower():
                yield f"The checks need the name {name}, which the request does not give."


def unplayable(draft: Draft) -> Iterator[str]:
    """What keeps the scripted players from telling its ambiguities and readings apart."""
    read = [each for each in draft.labels if each.readings]
    for each in read:
        if (count := draft.gold.count(each.sql_snippet)) > 1 and each.sql_snippet:
            yield f"The gold has the snippet of “{each.term}” {count} times. Select more of it."
        elif not count and each.sql_span:
            yield f"The snippet of “{each.term}” is spelled otherwise in the gold. Select it again."
        if not each.clarification.strip():
            yield f"“{each.term}” has readings, but no clarification."
        if not all(reading.meaning.strip() for reading in each.readings):
            yield f"A reading of “{each.term}” does not say what it means."
    for first, second in combinations((each for each in draft.labels if each.span), 2):
        twins = (first.span, first.kind) == (second.span, second.kind)
        if twins and not (first.record and second.record):
            yield f"Two ambiguities of one type are marked on the same “{first.term}”."
    for first, second in combinations(read, 2):
        if first.sql_span != second.sql_span and overlap(first.sql_span, second.sql_span):
            yield f"The snippets of “{first.term}” and “{second.term}” overlap."
