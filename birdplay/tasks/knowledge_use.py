"""What a task needs of the knowledge base, what it hides, and which chains that breaks."""

import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.task import Task


@dataclass(frozen=True)
class KnowledgeUse:
    needed: frozenset[int]
    """What either phase names or hides, with all that this builds on."""
    hidden: frozenset[int]
    broken: frozenset[int]
    """Needed and visible, but built on something hidden."""
    chains: tuple[tuple[int, ...], ...]
    """For each hidden entry, the way to it from the furthest needed entry above it."""


def use_of(task: Task, knowledge: Sequence[KnowledgeEntry]) -> KnowledgeUse:
    below = {entry.id: entry.builds_on for entry in knowledge}
    hidden = task.deleted_knowledge & below.keys()
    named = [id_ for number in (1, 2) for id_ in task.phase(number).knowledge_ids]
    needed = _ways([*named, *sorted(hidden)], below).keys()
    above = {id_: [each for each in needed if id_ in below[each]] for id_ in needed}
    ways = [_ways([id_], above) for id_ in sorted(hidden)]
    return KnowledgeUse(
        needed=frozenset(needed),
        hidden=frozenset(hidden),
        broken=frozenset(id_ for each in ways for id_ in each) - hidden,
        chains=tuple(max(each.values(), key=len)[::-1] for each in ways),
    )


def foundations(id_: int, knowledge: Sequence[KnowledgeEntry]) -> frozenset[int]:
    """The entry, and all that it builds on."""
    return frozenset(_ways([id_], {entry.id: entry.builds_on for entry in knowledge}))


def way_down(top: int, bottom: int, knowledge: Sequence[KnowledgeEntry]) -> tuple[int, ...]:
    """How one entry builds on another, with both ends. Empty if it does not."""
    return _ways([top], {entry.id: entry.builds_on for entry in knowledge}).get(bottom, ())


def named_in(text: str, knowledge: Iterable[KnowledgeEntry]) -> list[int]:
    """The entries whose name, or whose abbreviation as in "Net Sales (NS)", stands in the text.

    A longer name goes first, so "Net Sales" does not also name "Sales".
    """
    spellings = []
    for entry in knowledge:
        name, _, short = entry.knowledge.removesuffix(")").partition(" (")
        if words := re.findall(r"[^\W_]+", name):
            spellings.append((r"(?i:{}(?:e?s)?)".format(r"[\W_]*".join(words)), entry.id))
        if short:
            spellings.append((re.escape(short), entry.id))
    found = set()
    for pattern, id_ in sorted(spellings, key=lambda each: -len(each[0])):
        # Scripts without spaces have no word boundaries, so only Latin letters make one.
        text, count = re.subn(rf"(?<![a-zA-Z\d]){pattern}(?![a-zA-Z\d])", "\0x\0", text)
        found |= {id_} if count else set()
    return sorted(found)


def relatives(id_: int, knowledge: Sequence[KnowledgeEntry]) -> frozenset[int]:
    """The entry, all that it builds on, and all that builds on it."""
    above: dict[int, list[int]] = {entry.id: [] for entry in knowledge}
    for entry in knowledge:
        for child in entry.builds_on:
            above.get(child, []).append(entry.id)
    return foundations(id_, knowledge).union(_ways([id_], above))


def _ways(starts: Iterable[int], onward: Mapping[int, Sequence[int]]) -> dict[int, tuple[int, ...]]:
    """The shortest way to all that can be reached. Real files have unknown ids, and cycles."""
    ways: dict[int, tuple[int, ...]] = {id_: (id_,) for id_ in starts if id_ in onward}
    queue = deque(ways)
    while queue:
        here = queue.popleft()
        for there in onward[here]:
            if there in onward and there not in ways:
                ways[there] = (*ways[here], there)
                queue.append(there)
    return ways
