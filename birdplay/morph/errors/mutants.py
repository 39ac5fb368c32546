"""A gold's mutants: its own text, with one to three errors injected."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, product
from random import Random

from birdplay.errors import InputError
from birdplay.morph.changes import Changed, Edit
from birdplay.morph.errors.operators import OPERATORS, Query, Site
from birdplay.morph.errors.outer_query import clauses_of, terms_of
from birdplay.morph.parsing import parse, tokens_of
from birdplay.tasks.dataset import Dialect

MAX_DEPTH = 3


@dataclass(frozen=True)
class Mutant:
    operators: tuple[str, ...]
    sql: str
    edits: tuple[Edit, ...]
    """What makes it of the gold."""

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
        made = next(filter(None, (_injected(gold, chosen) for chosen in choices)), Changed(gold))
        if made.edits and made.new not in found and parse(made.new, dialect) is not None:
            found[made.new] = Mutant(names, made.new, tuple(made.edits))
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


def _injected(gold: str, sites: Sequence[Site]) -> Changed | None:
    """None where one error would wipe out another."""
    edits = sorted(each for site in sites for each in site)
    if any(first.end > second.start for first, second in pairwise(edits)):
        return None

    def spaced(edit: Edit) -> Edit:
        """What is taken out of `t WHERE(a)LIMIT 1` must not leave two words as one."""
        beside = gold[edit.start - 1] + gold[edit.end : edit.end + 1]
        return edit._replace(text=" ") if not edit.text and re.fullmatch(r"\w\w", beside) else edit

    return Changed(gold, map(spaced, edits))
