"""Choose the tasks whose EX chooses the checkpoint, and keep them out of training."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from birdplay.settings import MAX_VALIDATION_TASKS
from birdplay.training.pairs import Pair

_SHARE = 0.1
_FEWEST_TO_SPLIT = 50
"""Of one database. A tenth of fewer tasks would choose a checkpoint by luck."""


class Split(NamedTuple):
    training: list[Pair]
    validation: list[Pair]
    held_out: Literal["databases", "tasks", "nothing"]


def split(pairs: Sequence[Pair], is_gradable: Callable[[Pair], bool], *, hold_out: bool) -> Split:
    """It depends only on the tasks, so the same command always holds out the same."""
    if hold_out and (held := _held(pairs, lambda each: each.task.selected_database, is_gradable)):
        return _without(pairs, held, is_gradable, "databases")
    # Questions that share a gold stay together, or one would give the other away.
    enough = hold_out and len(pairs) >= _FEWEST_TO_SPLIT
    if enough and (held := _held(pairs, lambda each: each.target, is_gradable)):
        return _without(pairs, held, is_gradable, "tasks")
    return Split(list(pairs), _sample([*filter(is_gradable, pairs)]), "nothing")


def _held(
    pairs: Sequence[Pair], group_of: Callable[[Pair], str], is_gradable: Callable[[Pair], bool]
) -> list[Pair]:
    """Whole groups, which make up a tenth of the tasks or more, but never over half."""
    groups = defaultdict(list)
    for pair in pairs:
        groups[group_of(pair)].append(pair)
    held: list[Pair] = []
    for name in sorted(groups, key=lambda name: hashlib.sha256(name.encode()).digest()):
        fits = len(held) < _SHARE * len(pairs) and len(held + groups[name]) <= len(pairs) / 2
        if fits and any(map(is_gradable, groups[name])):
            held += groups[name]
    return held


def _without(
    pairs: Sequence[Pair],
    held: list[Pair],
    is_gradable: Callable[[Pair], bool],
    what: Literal["databases", "tasks"],
) -> Split:
    keys = {each.task.key for each in held}
    rest = [each for each in pairs if each.task.key not in keys]
    return Split(rest, _sample([*filter(is_gradable, held)]), what)


def _sample(pairs: list[Pair]) -> list[Pair]:
    count = min(len(pairs), MAX_VALIDATION_TASKS)
    return [pairs[index * len(pairs) // count] for index in range(count)]
