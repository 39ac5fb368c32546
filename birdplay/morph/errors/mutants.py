"""A gold's mutants: its own text, with one to three errors injected."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from random import Random

from birdplay.annotation.splices import Splice
from birdplay.errors import InputError
from birdplay.morph.errors.operators import OPERATORS, Query, Site
from birdplay.morph.errors.outer_query import clauses_of, terms_of
from birdplay.morph.parsing import parse, tokens_of
from birdplay.tasks.dataset import Dialect

MAX_DEPTH = 3


@dataclass(frozen=True)
class Mutant:
    operators: tuple[str, ...]
    sql: str

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kind of edit that undoes each operator."""
        return tuple(OPERATORS[name].kind for name in self.operators)


def check_depth(depth: int) -> None:
    if not 1 <= depth <= MAX_DEPTH:
        raise InputError(f"The depth is the number of stacked errors, from 1 to {MAX_DEPTH}.")


def mutants_of(gold: str, dialect: Dialect, depth: int = 1, seed: int = 0) -> list[Mutant]:
    """One for each set of up to `depth` operators that fit together, the smallest sets first.

    An operator keeps its site from one mutant to the next, unless another error is in its way.
    There is none for a text that is not one statement which sqlglot can read.
    """
    check_depth(depth)
    if parse(gold, dialect) is None:
        return []
    sites = _sites(gold, dialect, seed)
    found: dict[str, Mutant] = {}
    for names in (each for size in range(1, depth + 1) for each in combinations(sites, size)):
        families = {OPERATORS[name].family or name for name in names}
        choices = product(*(sites[name] for name in names)) if len(families) == len(names) else ()
        sql = next(filter(None, (_injected(gold, chosen) for chosen in choices)), gold)
        if sql != gold and sql not in found and parse(sql, dialect) is not None:
            found[sql] = Mutant(names, sql)
    return list(found.values())


def _sites(gold: str, dialect: Dialect, seed: int) -> dict[str, list[Site]]:
    """Those of each operator that has any, in seeded order."""
    clauses = list(clauses_of(terms_of(tokens_of(gold, dialect))))
    found = {}
    for name, operator in OPERATORS.items():
        random = Random(f"{seed} {name} {gold}".encode(errors="replace"))
        if sites := list(operator.sites(Query(gold, dialect, clauses, random))):
            found[name] = random.sample(sites, len(sites))
    return found


def _injected(gold: str, sites: Sequence[Site]) -> str | None:
    """None where one error would wipe out another."""
    sql, limit = gold, len(gold)
    for start, end, text, _ in sorted((each for site in sites for each in site), reverse=True):
        if end > limit:
            return None
        # What is taken out of `(a=1)AND(b=2)ORDER BY` must not leave two words as one.
        joins_words = not text and (sql[start - 1] + sql[end : end + 1]).replace("_", "a").isalnum()
        sql, limit = Splice(start, end, " " if joins_words and sql[end:] else text).on(sql), start
    return sql
