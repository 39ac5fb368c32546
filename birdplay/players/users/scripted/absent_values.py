"""Ask the data which values never get through the gold, though it has no condition on them.

A gold that keeps only timed visits says nothing of their status, and yet none is cancelled.
"""

from collections import defaultdict
from collections.abc import Collection
from copy import deepcopy

from sqlglot import exp

from birdplay.players.users.scripted.columns import Column
from birdplay.players.users.scripted.gold import Gold


def absent_values(gold: Gold, free: Collection[Column]) -> dict[Column, list[str]]:
    seen: dict[Column, set[str]] = defaultdict(set)
    for select in gold.find(exp.Select):
        if not gold.data or select.find_ancestor(exp.Where) or not select.args.get("from_"):
            continue
        sources = [select.args["from_"].this, *(e.this for e in select.args.get("joins") or ())]
        wanted = [
            (column, exp.column(column.name, source.alias_or_name))
            for source in sources
            for column in free
            if column.values
            and isinstance(source, exp.Table)
            and column.table == source.name.lower()
        ]
        rows = gold.data.rows(_probe(select, [each for _, each in wanted])) if wanted else ()
        for row in rows:
            for (column, _), cell in zip(wanted, row, strict=True):
                seen[column].add((cell or "").strip().lower())
    return {column: [e for e in column.values if e not in found] for column, found in seen.items()}


def _probe(select: exp.Select, columns: list[exp.Column]) -> exp.Select:
    """The same rows, with other columns."""
    kept = {name: select.args.get(name) for name in ("from_", "joins", "where")}
    whole = select.find_ancestor(exp.With) or select.args.get("with_")
    kept = {name: deepcopy(part) for name, part in {**kept, "with_": whole}.items() if part}
    return exp.Select(expressions=columns, distinct=exp.Distinct(), **kept)
