"""One version of an annotator's document, and the tab that made it."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from birdplay.tasks.textfiles import Record


class Hand(NamedTuple):
    """Who changes a document. A `step` that its `tab` has made already does nothing."""

    tab: str = ""
    step: int = 0
    seen: int | None = None
    """The version that the change was made on. None changes whatever is there."""


ANYBODY = Hand()


@dataclass(frozen=True)
class Revision:
    version: int = 0
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    summary: str = ""
    tab: str = ""
    step: int = 0
    undo_to: int | None = None
    redo_to: int | None = None
    body: Record = field(default_factory=dict)

    @classmethod
    def of(cls, row: Any) -> "Revision":
        version, at, summary, tab, step, undo_to, redo_to, body = row
        when = datetime.fromisoformat(at)
        return cls(version, when, summary, tab, step, undo_to, redo_to, json.loads(body))
