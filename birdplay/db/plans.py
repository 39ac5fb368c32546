"""A statement's plan, in one shape for both engines."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from birdplay.db.lexer import Statement
from birdplay.db.result import Result
from birdplay.tasks.dataset import Dialect

_CHANGES = ("insert", "update", "delete", "merge")
_DETAILS = {
    "Index Name": "using",
    "Index Cond": "where",
    "Recheck Cond": "where",
    "Filter": "where",
    "Hash Cond": "on",
    "Merge Cond": "on",
    "Join Filter": "on",
    "Sort Key": "by",
    "Group Key": "for each",
    "Subplan Name": "as",
}
_IN_PLAIN_WORDS = {
    "Seq Scan": "reads every row",
    "Index Scan": "finds rows through an index",
    "Index Only Scan": "reads only an index",
    "Bitmap Heap Scan": "reads the rows that an index marked",
    "Hash": "builds a look-up table",
    "Hash Join": "matches rows through a look-up table",
    "Merge Join": "matches two sorted lists",
    "Nested Loop": "searches the second input for each row of the first",
    "Materialize": "keeps its rows for reuse",
    "Memoize": "remembers earlier look-ups",
    "SCAN": "reads every row",
    "SEARCH": "finds rows through an index",
}


@dataclass(frozen=True)
class Node:
    depth: int
    name: str
    meaning: str = ""
    detail: str = ""
    rows: int | None = None
    """An estimate."""
    share: float | None = None
    """Of the whole plan's estimated cost, without that of the steps that feed it."""


def explain(
    statement: Statement, dialect: Dialect, ask: Callable[[str], Result]
) -> tuple[Result, list[Node] | None]:
    """An error's position is within the statement."""
    if statement.tokens[0].lower() in ("explain", "analyze", "analyse"):
        return Result(error="Leave out EXPLAIN and ANALYZE here, or press Run."), None
    prefix = "EXPLAIN QUERY PLAN " if dialect is Dialect.SQLITE else "EXPLAIN (FORMAT JSON) "
    result = ask(prefix + statement.text)
    if (
        result.sqlstate == "42601"
        and not statement.may_be_read
        and statement.tokens[0].lower() not in _CHANGES
    ):
        return Result(error="Only a query, an INSERT, an UPDATE or a DELETE has a plan."), None
    if result.error:
        position = result.error_position and max(0, result.error_position - len(prefix))
        return replace(result, error_position=position), None
    if dialect is Dialect.SQLITE:
        return result, list(_of_sqlite(result))
    tops = (each for each in json.loads(result.rows[0][0] or "[]") if isinstance(each, dict))
    nodes = [node for top in tops for node in _of_postgres(top["Plan"], 0)]
    whole = sum(node.share or 0 for node in nodes) or 1
    return result, [replace(node, share=(node.share or 0) / whole) for node in nodes]


def _of_postgres(plan: dict[str, Any], depth: int) -> Iterator[Node]:
    inputs = plan.get("Plans", [])
    kind = plan.get("Operation") if plan["Node Type"] == "ModifyTable" else plan["Node Type"]
    join = f" ({plan['Join Type'].lower()})" if plan.get("Join Type", "Inner") != "Inner" else ""
    source = plan.get("Relation Name") or plan.get("CTE Name") or plan.get("Function Name")
    details = (
        f"{word} {', '.join(value) if isinstance(value, list) else value}"
        for field, word in _DETAILS.items()
        if (value := plan.get(field))
    )
    yield Node(
        depth,
        f"{kind}{join} on {source}" if source else f"{kind}{join}",
        _IN_PLAIN_WORDS.get(plan["Node Type"], ""),
        " ".join(details),
        plan["Plan Rows"],
        max(0.0, plan["Total Cost"] - sum(each["Total Cost"] for each in inputs)),
    )
    for each in inputs:
        yield from _of_postgres(each, depth + 1)


def _of_sqlite(result: Result) -> Iterator[Node]:
    depths: dict[str | None, int] = {}
    for id_, parent, _, text in result.rows:
        depths[id_] = depths.get(parent, -1) + 1
        yield Node(depths[id_], text or "", _IN_PLAIN_WORDS.get((text or "").split(" ")[0], ""))
