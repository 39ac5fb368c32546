"""How a write went after the gold, and which of many such trials are worth a check."""

from collections.abc import Sequence
from typing import NamedTuple

from birdplay.annotation.management.writes import Write

_KEPT_WRITES = 12
_KEPT_AS_BEFORE = 6
Place = tuple[str, str]
"""A table and one of its columns."""


class Trial(NamedTuple):
    write: Write
    refused: bool
    effects: set[Place]
    """What the write leaves otherwise than it would have before the gold."""
    written: set[Place]
    """What it changes in the table that it is sent to."""
    is_new: bool

    @property
    def outcome(self) -> tuple[bool, set[Place]]:
        return self.refused, self.effects


def chosen(trials: Sequence[Trial]) -> list[Trial]:
    """Both sides of each limit, and one of each kind and outcome, in their own order."""
    edges = [(each, *each.write.edge) for each in trials if each.write.edge]
    kept = [
        one
        for one, what, number in edges
        if any(w == what and abs(n - number) <= 1 and e.outcome != one.outcome for e, w, n in edges)
    ]
    kinds: dict[tuple[object, ...], Trial] = {}
    for each in trials:
        # How large a number may be, where no rule says, depends on a type that is seldom asked for.
        if each not in kept and (each.refused or " large " not in each.write.kind):
            kinds.setdefault(
                (each.write.kind, each.refused, each.is_new, *sorted(each.effects)), each
            )
    new = [each for each in kinds.values() if each.is_new]
    as_before = [each for each in kinds.values() if not each.is_new]
    # One that goes otherwise than the rest of its family shows where the rule ends.
    affected = {each.write.family for each in new}
    as_before.sort(key=lambda e: (not (e.effects or e.refused), e.write.family not in affected))
    kept = kept[:_KEPT_WRITES] + _varied(new, _KEPT_WRITES - min(len(kept), _KEPT_WRITES // 2))
    kept += _varied(as_before, _KEPT_AS_BEFORE)
    return [each for each in trials if each in kept]


def _varied(trials: list[Trial], count: int) -> list[Trial]:
    """Takes from each family in turn, so that inserts do not crowd out deletes."""
    families: dict[tuple[object, ...], list[Trial]] = {}
    for each in trials:
        families.setdefault((each.write.family, each.refused), []).append(each)
    ranked = [(n, each) for family in families.values() for n, each in enumerate(family)]
    return [each for _, each in sorted(ranked, key=lambda pair: pair[0])[:count]]
