"""What trees and traces both hold. It is stored, so a field may be added but never changed."""

from enum import StrEnum
from typing import Self

from pydantic import BaseModel, ConfigDict, model_validator

from birdplay.db.grid import Grid


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Trial(Record):
    """One distinct SQL text, and what came of running it."""

    sql: str
    error: str | None = None
    timed_out: bool = False
    digest: str = ""
    """The same for two results that are the same set of rows."""
    ordered: str = ""
    """The same for two results that have the same rows in the same order."""
    rows: int = 0
    empty: bool = False
    """It has no rows, or only NULLs."""
    grid: Grid | None = None
    """Its first rows."""

    def text(self, most: int) -> str:
        """The header and the first rows, for a prompt."""
        return as_text(self.grid, most) if self.grid else ""

    @model_validator(mode="after")
    def _is_rectangular(self) -> Self:
        grid = self.grid
        if grid and {len(grid.columns)} != set(map(len, (grid.numeric, *grid.rows))):
            raise ValueError("its rows must be as wide as its columns")
        return self


def as_text(grid: Grid, most: int | None = None) -> str:
    rows = [grid.columns, *grid.rows[:most]]
    return "\n".join(" | ".join("NULL" if cell is None else cell for cell in row) for row in rows)


class Match(Record):
    """A value in the database that resembles a keyword."""

    table: str
    column: str
    value: str
    keyword: str
    score: float


class Retrieval(Record):
    keywords: tuple[str, ...] = ()
    matches: tuple[Match, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def by_column(self) -> dict[tuple[str, str], list[str]]:
        """The values that matched, by their table and column."""
        found: dict[tuple[str, str], list[str]] = {}
        for match in self.matches:
            found.setdefault((match.table, match.column), []).append(match.value)
        return found


class Ending(StrEnum):
    FINISHED = "finished"
    CANCELLED = "cancelled"
    CALL_CAP = "call_cap"
    OUTAGE = "outage"
    DEAD_END = "dead_end"
    """Every path of a search has been pruned, or got no usable reply."""
