"""The few facts of an attempt's explanation by which a dashboard groups and counts attempts."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel


class Gist(BaseModel, frozen=True):
    conclusion: str
    kinds: tuple[str, ...] = ()
    """Those of the repair's edits, each once. With no repair, those of its classic mistakes."""
    gold_at_fault: bool = False
    passes: int = 0
    lucky: int = 0
    """How many of its phases pass, and how many of those by luck."""
    ways: tuple[str, ...] = ()
    """Digests of how it fails: one of its wrong result, and one of its repair."""


def fail_alike(gists: Sequence[Gist | None]) -> bool:
    """Whether attempts at one task all give one wrong result, or all need the same repair."""
    ways = [set(each.ways if each else ()) for each in gists]
    return bool(ways and set.intersection(*ways))


def summed(gists: Sequence[Gist]) -> dict[str, Any] | None:
    if not gists:
        return None
    return {
        "tasks": len(gists),
        "passes": sum(each.passes for each in gists),
        "lucky": sum(each.lucky for each in gists),
        "gold_at_fault": sum(each.gold_at_fault for each in gists),
        "conclusions": dict(Counter(each.conclusion for each in gists).most_common()),
        "kinds": dict(Counter(kind for each in gists for kind in each.kinds).most_common()),
    }
