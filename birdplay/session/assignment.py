"""A task that the host has set for a class, and the terms on which it is to be played."""

from datetime import UTC, datetime

from pydantic import BaseModel, Field

from birdplay.session.actions import Mode


class Assignment(BaseModel, frozen=True):
    """It is stored, so a field may be added but never changed."""

    dataset: str
    task: str
    """Its key."""
    mode: Mode
    patience: int
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    ended: datetime | None = None

    def was_open(self, moment: datetime) -> bool:
        return self.at <= moment and (self.ended is None or moment < self.ended)
