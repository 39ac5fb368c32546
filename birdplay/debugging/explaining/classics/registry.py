"""The classic mistakes that are looked for, and the edits that mend each."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from birdplay.debugging.explaining.classics.absent_literal import absent_literals
from birdplay.debugging.explaining.classics.fan_out import fan_outs
from birdplay.debugging.explaining.classics.integer_division import integer_divisions
from birdplay.debugging.explaining.classics.not_in_null import not_in_nulls
from birdplay.debugging.explaining.classics.quoted_string import quoted_strings
from birdplay.debugging.explaining.script import Script
from birdplay.debugging.explanation import Classic
from birdplay.debugging.repair.edit import Edit, EditKind


class _Finder(NamedTuple):
    find: Callable[[Script, Script], Iterable[Classic]]
    sign: str
    """SQL without this pattern cannot have the mistake, and need not be parsed."""
    cures: tuple[EditKind, ...] = ()
    """The edits that can mend it without touching it."""


_MERGING = (EditKind.DISTINCT, EditKind.AGGREGATE, EditKind.GROUPING)
CLASSICS = {
    "quoted_string": _Finder(quoted_strings, '"'),
    "absent_literal": _Finder(absent_literals, r"(?<![<>])=|<>|\b(?:in|i?like)\b"),
    "not_in_null": _Finder(not_in_nulls, r"\bnot\b|\ball\b", (EditKind.NULLS, EditKind.FILTER)),
    "integer_division": _Finder(integer_divisions, "/", (EditKind.ARITHMETIC, EditKind.AGGREGATE)),
    "fan_out": _Finder(
        fan_outs, r"\bjoin\b|\bfrom\b[\s\S]*,", (EditKind.JOIN, EditKind.TABLE, *_MERGING)
    ),
}


def classics_in(answer: Script, right: Script, edits: Sequence[Edit] = ()) -> list[Classic]:
    """With the `edits` of a repair, it looks only for what they could mend."""
    touched = " ".join(_with_context(answer.text, each) for each in edits)

    def may_hold(finder: _Finder) -> bool:
        anywhere = not edits or any(each.kind in finder.cures for each in edits)
        return bool(re.search(finder.sign, answer.text if anywhere else touched, re.IGNORECASE))

    found = (each for f in CLASSICS.values() if may_hold(f) for each in f.find(answer, right))
    return list({(each.sentence, each.span): each for each in found}.values())


def _with_context(sql: str, edit: Edit) -> str:
    """What it takes out, and for a literal also what is done with that."""
    removed = " ".join(sql[slice(*each.span)] for each in edit.splices)
    return sql if edit.kind is EditKind.LITERAL else f"{edit.old_context * bool(removed)} {removed}"


def cure_of(classic: Classic, edits: Sequence[Edit]) -> Edit | None:
    start, end = classic.span
    for edit in edits:
        if any(first <= end and start <= last for first, last in (s.span for s in edit.splices)):
            return edit
    return next((e for kind in CLASSICS[classic.name].cures for e in edits if e.kind is kind), None)
