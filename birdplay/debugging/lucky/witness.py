"""The record that proves a pass to be lucky."""

from pydantic import BaseModel

from birdplay.db.result import TextRow


class ChangedRow(BaseModel, frozen=True):
    table: str
    columns: tuple[str, ...]
    before: TextRow | None = None
    """None for a new row."""
    after: TextRow | None = None
    """None for a deleted row."""

    @property
    def changed_columns(self) -> tuple[str, ...]:
        """Empty for a row that is new or deleted."""
        cells = zip(self.columns, self.before or (), self.after or (), strict=False)
        return tuple(name for name, old, new in cells if old != new)


class Excerpt(BaseModel, frozen=True):
    """A result, cut to a few rows. Those that the other result lacks are kept first."""

    columns: tuple[str, ...] = ()
    rows: tuple[TextRow, ...] = ()
    row_count: int = 0
    """Of the whole result."""
    only_here: tuple[int, ...] = ()
    """The positions in `rows` of those that the other result lacks."""


class Witness(BaseModel, frozen=True):
    statements: tuple[str, ...]
    """Run on a fresh copy, they make the answer fail. They keep to the schema's constraints."""
    changes: tuple[ChangedRow, ...]
    answer: Excerpt
    gold: Excerpt
    """Both results after the statements. For a write, the rows of the table that it leaves."""
    sentence: str
    """Plain text, which says what was changed and what the two then return."""
