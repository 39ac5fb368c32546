"""What stands in for a model where there is none. Each stage words its own reply from it."""

import random
from collections.abc import Sequence
from typing import Protocol

from birdplay.solvers.stages.schema import Selection


class Script(Protocol):
    """For one call. It guesses what the task's terms mean, and so it can be wrong."""

    rng: random.Random

    def query(self, kept: Selection | None = None, *, advisory: bool = False) -> str:
        """Its SQL, now and then with a slip. It misnames a column that it needs and was not shown.

        If the columns that were `kept` are only `advisory`, they just sway its guess.
        """

    def repaired(self, sql: str, kept: Selection | None = None) -> str:
        """The same guess without the slip, as a rule."""

    def columns(self) -> Selection:
        """Those that its guess needs, by table. The guess is the same in all calls of a stage."""

    def values(self) -> list[str]:
        """The texts that its guess filters on."""

    def keywords(self) -> list[str]: ...

    def meanings(self) -> list[str]:
        """For each of the task's terms, what it takes that to mean."""

    def merits(self, queries: Sequence[str], stated: str = "") -> list[int]:
        """For each query, how many it follows of the meanings that are `stated`, or of its own."""
