"""Line up the steps of two trials of one task, and find where they first differ."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from birdplay.runs.transcript import Turn


class Row(NamedTuple):
    """A side is None where only the other took a step."""

    left: Turn | None
    right: Turn | None

    @property
    def same_action(self) -> bool:
        return bool(self.left and self.right and _action(self.left) == _action(self.right))

    @property
    def same(self) -> bool:
        """Reasoning is not compared, since a model words it anew each time."""
        return self.same_action and len({(t.observation, t.passed) for t in self if t}) == 1


def lined_up(left: Sequence[Turn], right: Sequence[Turn]) -> list[Row]:
    """Equal actions share a row. Between such rows, so do different uses of one tool."""
    start = 0
    for row in map(Row, left, right):
        start += _tool(left[start]) == _tool(right[start])
        if not row.same_action:
            break
    rest = _rows(left[start:], right[start:], (_action, _tool))
    return [*map(Row, left[:start], right[:start]), *rest]


def first_difference(rows: Sequence[Row]) -> int | None:
    return next((place for place, row in enumerate(rows) if not row.same), None)


def sentence(rows: Sequence[Row]) -> str:
    if (place := first_difference(rows)) is None:
        return "Both trials took the same steps, and got the same replies."
    why = "the same action got another reply" if rows[place].same_action else "they act differently"
    return f"The trials first differ at step {place + 1}, where {why}."


def _tool(turn: Turn) -> Hashable:
    return turn.tool, turn.phase


def _action(turn: Turn) -> Hashable:
    return _tool(turn), frozenset((name, arg.strip()) for name, arg in turn.args.items())


def _rows(
    left: Sequence[Turn], right: Sequence[Turn], keys: Sequence[Callable[[Turn], Hashable]]
) -> Iterator[Row]:
    if not keys:
        yield from (Row(*pair) for pair in zip_longest(left, right))
        return
    matcher = SequenceMatcher(None, [*map(keys[0], left)], [*map(keys[0], right)], autojunk=False)
    for kind, a, b, c, d in matcher.get_opcodes():
        yield from _rows(left[a:b], right[c:d], () if kind == "equal" else keys[1:])
