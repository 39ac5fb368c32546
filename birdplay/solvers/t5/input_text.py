"""What a T5 reads, both in training and as a solver. The form is that of BIRD's baseline."""

import re
from collections.abc import Sequence

from birdplay.db.catalog import Table
from birdplay.solvers.problem import Problem

_ENTRY = re.compile(r"^- (.+?): (.*?)(?=^- |\Z)", re.MULTILINE | re.DOTALL)


def input_text(problem: Problem, tables: Sequence[Table], *, evidence: bool) -> str:
    """With `evidence` the text has a place for it, even where a question has none."""
    known = f"evidence: {_evidence(problem)}; " if evidence else ""
    return f"{problem.question.strip()} ; {known}schema: | {problem.database}{_schema(tables)}"


def _schema(tables: Sequence[Table]) -> str:
    return "".join(
        f" | {_name(table)} : {' , '.join(column.name for column in table.columns)}".lower()
        for table in sorted(tables, key=lambda table: table.position)
        if not table.is_view
    )


def _name(table: Table) -> str:
    return table.name if table.schema in ("main", "public") else f"{table.schema}.{table.name}"


def _evidence(problem: Problem) -> str:
    """BIRD-SQL's own, or else the entries of the knowledge base that the question names.

    A whole knowledge base is longer than a T5's input, and would push the schema out.
    """
    if problem.has_evidence:
        return problem.hint
    return "; ".join(
        f"{name}: {' '.join(body.split())}"
        for name, body in _ENTRY.findall(problem.knowledge)
        if _is_named(name, problem.question)
    )


def _is_named(name: str, question: str) -> bool:
    """`Signal Score (SS)` is named by either of its parts, also in the plural."""
    parts = filter(None, (part.strip() for part in re.split(r"[()]", name)))
    return any(re.search(rf"(?<!\w){re.escape(p)}s?(?!\w)", question, re.IGNORECASE) for p in parts)
