"""A result as a person is shown it."""

from itertools import accumulate

from pydantic import BaseModel, ConfigDict

from birdplay.db.result import Result
from birdplay.db.values import BOOLEAN_TYPE, NUMBER_TYPES
from birdplay.settings import MAX_GRID_BYTES


class Grid(BaseModel):
    """It is stored with sessions, so a field may be added but never changed."""

    model_config = ConfigDict(frozen=True)

    columns: tuple[str, ...]
    numeric: tuple[bool, ...]
    rows: tuple[tuple[str | None, ...], ...]
    truncated: bool

    @classmethod
    def of(cls, result: Result, most: int | None = None, *, shortened: bool = False) -> "Grid":
        """If `shortened`, it also stops at the size that a page can draw."""
        spelling = [
            {"t": "true", "f": "false"} if t == BOOLEAN_TYPE else {} for t in result.type_oids
        ]
        rows = result.rows[:most]
        if shortened:
            sizes = accumulate(sum(len(cell or "") + 16 for cell in row) for row in rows)
            rows = rows[: sum(size <= MAX_GRID_BYTES for size in sizes)]
        return cls(
            columns=tuple(result.names),
            numeric=tuple(oid in NUMBER_TYPES for oid in result.type_oids),
            rows=tuple(
                tuple(
                    cell and words.get(cell, cell)
                    for words, cell in zip(spelling, row, strict=True)
                )
                for row in rows
            ),
            truncated=result.truncated or len(rows) < len(result.rows),
        )
