"""The SQL that follows from reading a task's terms in one way or another."""

from collections.abc import Iterable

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
    usable = meant.meaning and ambiguity.readings and meant.sql_snippet
    fits = usable and gold_text(task, 1).count(meant.sql_snippet) == 1
    return [meant, *ambiguity.readings] if fits else []


def sql_of(task: Task, choices: Iterable[tuple[Ambiguity, Reading]]) -> str:
    """The gold, with each chosen reading in the place of the one that is meant."""
    gold = gold_text(task, 1)
    swaps = {a.sql_snippet: r.sql_snippet for a, r in choices if r.sql_snippet != a.sql_snippet}
    # From the end, so that the places of the others stay as they are.
    sql, limit = gold, len(gold)
    for snippet in sorted(swaps, key=gold.index, reverse=True):
        start = gold.index(snippet)
        if (end := start + len(snippet)) <= limit:
            sql, limit = sql[:start] + swaps[snippet] + sql[end:], start
    return sql
