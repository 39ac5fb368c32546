"""Sample expanded queries so that every join count has the same mix of everything else."""

import random
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from sqlglot import exp

from birdplay.morph.joins.graphs import Structure
from birdplay.morph.parsing import parse
from birdplay.morph.records import BUCKETS, JoinGraph, Mutation
from birdplay.tasks.dataset import Dialect

MOST_JOINS = 4
_MOST_OF_A_CLAUSE = 6


class Sample(NamedTuple):
    joins: range
    sets: list[tuple[str, ...]]
    """Each has one task's key for every join count, and all its tasks are of one stratum."""

    @property
    def keys(self) -> list[str]:
        return [key for keys in self.sets for key in keys]


def balanced_sample(mutation: Mutation, dialects: Mapping[str, Dialect]) -> Sample:
    """Of 1 to 4 joins, or of fewer if no stratum has all four. It is the same every time."""
    strata: dict[tuple[str, int, int], dict[int, list[str]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for each in mutation.candidates:
        dialect = dialects.get(each.database.casefold())
        if not (dialect and each.after and each.fate in BUCKETS and _is_tree(each.after.graph)):
            continue
        if (counts := _counts(each.after.sql, dialect)) and max(counts) <= _MOST_OF_A_CLAUSE:
            strata[each.database, *counts][len(each.after.graph.edges)].append(each.key)
    for most in range(MOST_JOINS, 1, -1):
        joins, chance, sets = range(1, most + 1), random.Random(0), list[tuple[str, ...]]()
        for _, sizes in sorted(strata.items()):
            fewest = min(len(sizes[n]) for n in joins)
            sets += zip(*(chance.sample(sizes[n], fewest) for n in joins), strict=True)
        if sets:
            return Sample(joins, sets)
    return Sample(range(0), [])


def _is_tree(graph: JoinGraph) -> bool:
    joins = len(graph.edges)
    return joins == len(graph.nodes) - 1 <= MOST_JOINS and not Structure.of(graph).cycles


@lru_cache(maxsize=50_000)
def _counts(sql: str, dialect: Dialect) -> tuple[int, int] | None:
    """Its conditions, which are those of WHERE that join no tables, and its output columns."""
    if not isinstance(tree := parse(sql, dialect), exp.Select):
        return None
    where, connectors = tree.args.get("where"), (exp.Connector, exp.Paren)
    nodes = where.this.walk(prune=lambda n: not isinstance(n, connectors)) if where else ()
    conditions = [n for n in nodes if not isinstance(n, connectors) and not _joins_tables(n)]
    return len(conditions), len(tree.expressions)


def _joins_tables(condition: exp.Expr) -> bool:
    sides = (condition.left, condition.right) if isinstance(condition, exp.EQ) else ()
    return len({each.table for each in sides if isinstance(each, exp.Column)}) == 2
