"""The stages that take keywords from a question, and find the values and columns that they mean."""

import json
import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from birdplay.db.catalog import Table, TableColumn
from birdplay.solvers.stages.calls import Ask
from birdplay.solvers.stages.flow import Step, stage
from birdplay.solvers.stages.outputs import Kind, Notes, Values
from birdplay.solvers.stages.prompts import prompt
from birdplay.solvers.stages.replies import read_keywords

_SIMILAR_NAME = 0.9
_NOT_SEARCHED = re.compile(r"(?i)\b(id|url|e?mail|web(site)?|(tele)?phone|address|date|time)\b")

Pair = tuple[Table, TableColumn]


@stage("Keywords", Kind.KEYWORDS)
def find_keywords(step: Step, temperature: float) -> Notes:
    ask = Ask(
        prompt("keywords", **step.told),
        read_keywords,
        lambda script: json.dumps(script.keywords(), ensure_ascii=False),
        temperature=temperature,
    )
    return Notes(items=step.ask(ask) or ())


@stage("Values", Kind.VALUES)
def find_values(step: Step, keywords: Notes) -> Values:
    """With the columns whose names are like a keyword."""
    from birdplay.solvers.stages.retrieval import closest_values  # NumPy is slow to import.

    database = step.database
    searched = {(t.sql_name, c.sql_name) for t, c in pairs(database.tables) if _is_searched(c)}
    found = closest_values(keywords.items, database.index(), searched, database.embedder())
    return Values(**dict(found), columns=similar_columns(keywords.items, database.tables))


def similar_columns(keywords: Sequence[str], tables: Sequence[Table]) -> dict[str, tuple[str, ...]]:
    words = {_stem(part) for each in keywords for part in (each, *re.findall(r"\w+", each))} - {""}

    def is_similar(name: str) -> bool:
        matchers = (SequenceMatcher(None, word, name) for word in words)
        return any(m.real_quick_ratio() >= _SIMILAR_NAME <= m.ratio() for m in matchers)

    return by_table((t, c) for t, c in pairs(tables) if is_similar(_stem(c.name)))


def evidence(step: Step) -> str:
    """BIRD-SQL's evidence, or what the user has said in a session."""
    return " ".join([step.problem.hint, *(reply for _, reply in step.problem.clarified)]).strip()


def pairs(tables: Sequence[Table]) -> list[Pair]:
    return [(table, column) for table in tables for column in table.columns]


def by_table(found: Iterable[Pair]) -> dict[str, tuple[str, ...]]:
    columns: dict[str, tuple[str, ...]] = {}
    for table, column in found:
        columns[table.sql_name] = (*columns.get(table.sql_name, ()), column.sql_name)
    return columns


def _is_searched(column: TableColumn) -> bool:
    words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", column.name)
    return not (column.primary_key or _NOT_SEARCHED.search(words))


def _stem(name: str) -> str:
    return re.sub(r"[\s_]", "", name.casefold()).removesuffix("s")
