"""Sample expanded queries so that every join count has the same mix of everything else."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from sqlglot import exp

from birdplay.morph.joins.graphs import Structure
from birdplay.morph.parsing import parse
from birdplay.morph.records import BUCKETS, JoinGraph, Mutation
from birdplay.tasks.dataset import Dialect

MOST_JOINS = 4
STRATA = ("database", "conditions", "projections")
_MOST_OF_A_CLAUSE = 6
_SIZES = [each for count in (4, 3, 2) for each in combinations(range(1, MOST_JOINS + 1), count)]


class Sample(NamedTuple):
    joins: tuple[int, ...] = ()
    sets: Sequence[tuple[str, ...]] = ()
    """Each has one task's key for every join count, and all its tasks are of one stratum."""
    strata: tuple[str, ...] = STRATA

    @property
    def keys(self) -> list[str]:
        return [key for keys in self.sets for key in keys]


def balanced_sample(mutation: Mutation, dialects: Mapping[str, Dialect]) -> Sample:
    """Of 1 to 4 joins, or else of as many of those as a stratum has. It is always the same.

    If no stratum has two sizes, it is balanced only by database.
    """
    queries = []
    for each in mutation.candidates:
        dialect = dialects.get(each.database.casefold())
        if not (dialect and each.after and each.fate in BUCKETS and _is_tree(each.after.graph)):
            continue
        if (counts := _counts(each.after.sql, dialect)) and max(counts) <= _MOST_OF_A_CLAUSE:
            queries.append(((each.database, *counts), len(each.after.graph.edges), each.key))
    for strata in (STRATA, STRATA[:1]):
        keys: dict[tuple[object, ...], list[str]] = defaultdict(list)
        for stratum, size, key in queries:
            keys[*stratum[: len(strata)], size].append(key)
        for joins in _SIZES:
            chance, sets = random.Random(0), list[tuple[str, ...]]()
            for name in dict.fromkeys(each[:-1] for each in list(keys)):
                sizes = [keys[*name, n] for n in joins]
                fewest = min(map(len, sizes))
                sets += zip(*(chance.sample(own, fewest) for own in sizes), strict=True)
            if sets:
                return Sample(joins, sets, strata)
    return Sample()


def _is_tree(graph: JoinGraph) -> bool:
    joins = len(graph.edges)
    return joins == len(graph.nodes) - 1 <= MOST_JOINS and not Structure.of(graph).cycles


@lru_cache(maxsize=50_000)
def _counts(sql: str, dialect: Dialect) -> tuple[int, int] | None:
    """Its conditions in WHERE and ON that join no tables, and its output columns."""
    if not isinstance(tree := parse(sql, dialect), exp.Select):
        return None
    clauses = [tree.args.get("where"), *(e.args.get("on") for e in tree.args.get("joins", ()))]
    nodes = (n for each in filter(None, clauses) for n in each.walk(prune=_is_condition))
    return sum(_is_condition(n) and not _joins_tables(n) for n in nodes), len(tree.expressions)


def _is_condition(node: exp.Expr) -> bool:
    return not isinstance(node, exp.Where | exp.Connector | exp.Paren | exp.Boolean)


def _joins_tables(condition: exp.Expr) -> bool:
    sides = (condition.left, condition.right) if isinstance(condition, exp.EQ) else ()
    return len({each.table for each in sides if isinstance(each, exp.Column)}) == 2
