"""Whose fault a person says that a failure is."""

from dataclasses import dataclass
from enum import StrEnum


class Fault(StrEnum):
    AGENT = "agent"
    SIMULATOR = "simulator"
    GOLD = "gold"
    GRADER = "grader"
    OUTAGE = "outage"


@dataclass(frozen=True)
class Label:
    fault: Fault | None
    note: str
