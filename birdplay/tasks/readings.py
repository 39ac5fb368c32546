"""The SQL that follows from reading a task's terms in one way or another."""

import re
from collections.abc import Iterable

from birdplay.tasks.spans import SQL_SPAN, sql_span
from birdplay.tasks.task import Ambiguity, Reading, Task

# The semicolon has a line of its own, because a statement may end in a comment.
_BETWEEN = "\n;\n"
_CONTEXT = 12


def one_text(texts: Iterable[str]) -> str:
    return _BETWEEN.join(texts)


def several_texts(text: str) -> list[str]:
    return [each for each in text.split(_BETWEEN) if each.strip()]


def gold_text(task: Task, phase: int) -> str:
    return one_text(task.phase(phase).gold)


def options(ambiguity: Ambiguity, task: Task) -> list[Reading]:
    """What the user means and the other readings, or nothing if there is no choice to make."""
    meant = Reading(meaning=ambiguity.clarification.strip(), sql_snippet=ambiguity.sql_snippet)
    usable = meant.meaning and ambiguity.readings
    fits = usable and _start(ambiguity, gold_text(task, 1)) is not None
    return [meant, *ambiguity.readings] if fits else []


def sql_of(task: Task, choices: Iterable[tuple[Ambiguity, Reading]]) -> str:
    """The gold, with each chosen reading in the place of the one that is meant."""
    gold = gold_text(task, 1)
    swaps = {
        (start, start + len(a.sql_snippet)): r.sql_snippet
        for a, r in choices
        if r.sql_snippet != a.sql_snippet and (start := _start(a, gold)) is not None
    }
    # From the end, so that the places of the others stay as they are.
    sql, limit = gold, len(gold)
    for start, end in sorted(swaps, key=lambda span: span[0], reverse=True):
        if end <= limit:
            sql, limit = sql[:start] + swaps[start, end] + sql[end:], start
    return sql


def followed_by(sql: str, ambiguity: Ambiguity, task: Task) -> Reading | None:
    """The reading that a query made by `sql_of` follows. None if another term's took its place."""
    gold = gold_text(task, 1)
    start = _start(ambiguity, gold) or 0
    end = start + len(ambiguity.sql_snippet)
    before, after = gold[:start][-_CONTEXT:].lstrip(), gold[end:][:_CONTEXT].rstrip("; \n")

    def fit(reading: Reading) -> tuple[int, int]:
        """The same SQL may stand elsewhere too, so it must have one of its neighbours."""
        own = reading.sql_snippet
        led = before and re.search(rf"{re.escape(before + own)}(?!\w)", sql)
        followed = after and re.search(rf"(?<!\w){re.escape(own + after)}", sql)
        return bool(led) + bool(followed), len(own)

    best = max(options(ambiguity, task), key=fit, default=None)
    return best if best and fit(best)[0] else None


def _start(ambiguity: Ambiguity, gold: str) -> int | None:
    """Where its snippet is, letter for letter. If that is several places, its span must say."""
    snippet, recorded = ambiguity.sql_snippet, getattr(ambiguity, SQL_SPAN, None)
    if snippet and gold.count(snippet) == 1:
        return gold.index(snippet)
    span = sql_span(ambiguity, gold)
    return span[0] if span and list(span) == recorded and gold[slice(*span)] == snippet else None
