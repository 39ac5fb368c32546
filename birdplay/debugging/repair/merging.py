"""Group changes that a person would call one mistake. Each group becomes one edit."""

from collections.abc import Callable, Hashable, Sequence
from itertools import combinations

from birdplay.debugging.repair.change import Change
from birdplay.debugging.repair.edit import EditKind
from birdplay.debugging.repair.nodes import Node
from birdplay.debugging.repair.script import Script
from birdplay.debugging.repair.splicing import Add, Drop, Put, collide

Group = list[Change]
_FEW = 3


def grouped(script: Script, changes: Sequence[Change]) -> list[Group]:
    groups = [
        [change] for change in sorted(changes, key=lambda change: (change.span, change.serial))
    ]
    groups = _merged(groups, lambda group: repetition(script, group[0]))
    groups = _merged(groups, lambda group: len(group) == 1 and _run(group[0], changes))
    groups = _merged(groups, _of_one_part)
    tangled = {_unit(group) for group in _merged(groups, _unit) if is_tangled(group)}
    return _merged(groups, lambda group: _unit(group) in tangled and _unit(group))


def edits_of(script: Script, changes: Sequence[Change]) -> list[Group]:
    """As they are shown. Where they would be many, those of one item or one list are joined."""
    groups = grouped(script, changes)
    for key in (_unit, _whole_columns):
        groups = _merged(groups, key) if len(groups) > _FEW else groups
    return groups


def is_tangled(group: Group) -> bool:
    """Several changes to one expression, some inside others."""
    pairs = combinations((change.span for change in group), 2)
    return len(group) >= _FEW and bool(_unit(group)) and any(collide(*pair) for pair in pairs)


def repetition(script: Script, change: Change) -> Hashable:
    """Equal for the same mistake in an expression that is written out more than once."""
    node = change.at
    if not node or any(isinstance(step, Add) for step in change.steps):
        return None
    if node.query:  # The same spare columns in each branch of a UNION.
        dropped = [step.item.key for step in change.steps if isinstance(step, Drop)]
        return len(dropped) == len(change.steps) and (change.kind, *dropped)
    whole = node.children or isinstance(change.steps[0], Drop)
    context = node if whole else node.parent
    if not context or context.query:
        return None
    texts = [(script[s.span], s.text) for s in change.steps if isinstance(s, Put)]
    return change.kind, context.key, *texts


def _merged(groups: list[Group], key: Callable[[Group], Hashable]) -> list[Group]:
    """Groups with no key stay apart."""
    found: dict[Hashable, Group] = {}
    for group in groups:
        found.setdefault(key(group) or id(group), []).extend(group)
    return list(found.values())


def _run(change: Change, changes: Sequence[Change]) -> Hashable:
    """Items that are added at one place, or removed side by side."""
    step = change.steps[0]
    if isinstance(step, Add) and (len(change.spans) == 1 or change.kind is EditKind.JOIN):
        kind = EditKind.FILTER if change.kind is EditKind.NULLS else change.kind
        return kind, change.clause.replace("OFFSET", "LIMIT"), step.span
    if isinstance(step, Put) and change.clause == "FROM" and change.gives:
        return change.kind, change.span
    if not isinstance(step, Drop) or len(change.steps) > 1 or not step.item.place:
        return None
    if change.kind is EditKind.LIMIT:
        return change.kind, step.item.block
    items = step.item.place.items
    same = [each.steps[0] for each in changes if each.kind is change.kind]
    first = items.index(step.item)
    while first and Drop(items[first - 1]) in same:
        first -= 1
    return change.kind, items[first]


def _of_one_part(group: Group) -> Hashable:
    """Changes of one kind to one operation, such as both ends of a BETWEEN."""
    parts = {c.at and (c.at if c.at.children else c.at.parent) for c in group}
    part = parts.pop()
    is_small = part and not part.query and len(part.children) <= _FEW
    return is_small and not parts and (group[0].kind, part)


def _unit(group: Group) -> Node | None:
    """The one item or condition of a clause that all the changes lie in."""
    units = {[c.at, *c.at.ancestors()][-1] if c.at and not c.at.query else None for c in group}
    unit = units.pop()
    return unit if unit and unit.place and not units else None


def _whole_columns(group: Group) -> Hashable:
    unit = _unit(group)
    columns = all(change.kind is EditKind.COLUMNS for change in group)
    return unit and columns and unit.clause == "SELECT" and unit.place
