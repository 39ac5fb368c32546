"""The SQL that follows from reading a task's terms in one way or another."""

from collections.abc import Iterable

from birdplay.tasks.spans import SQL_SPAN, sql_span
from birdplay.tasks.task import Ambiguity, Reading, Task

# The semicolon has a line of its own, because a statement may end in a comment.
_BETWEEN = "\n;\n"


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


def _start(ambiguity: Ambiguity, gold: str) -> int | None:
    """Where its snippet is, letter for letter. If that is several places, its span must say."""
    snippet, recorded = ambiguity.sql_snippet, getattr(ambiguity, SQL_SPAN, None)
    if snippet and gold.count(snippet) == 1:
        return gold.index(snippet)
    span = sql_span(ambiguity, gold)
    return span[0] if span and list(span) == recorded and gold[slice(*span)] == snippet else None
