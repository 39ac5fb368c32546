"""What may be shown of a task before it is played."""

from typing import NamedTuple

from birdplay.grading.findings import Kind
from birdplay.grading.obstacles import Obstacle


class TaskCard(NamedTuple):
    key: str
    name: str
    database: str
    request: str
    is_management: bool
    difficulty: str
    wording: str
    """Who reworded the request, if a mutation did."""
    budget: float
    obstacles: list[Obstacle]
    flaws: list[Kind]
    """What the last check held against it, without the evidence."""
    refusal: str | None
    """Why the chosen agent cannot play it."""
