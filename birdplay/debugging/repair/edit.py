"""A repair and its edits, as they are stored. Reading them needs no SQL parser."""

from collections.abc import Iterable
from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from birdplay.tasks.spans import Span


class EditKind(StrEnum):
    COLUMNS = "columns"
    TABLE = "table"
    JOIN = "join"
    FILTER = "filter"
    OPERATOR = "operator"
    LITERAL = "literal"
    AGGREGATE = "aggregate"
    GROUPING = "grouping"
    DISTINCT = "distinct"
    ORDER = "order"
    LIMIT = "limit"
    ARITHMETIC = "arithmetic"
    NULLS = "nulls"


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Splice(_Record):
    """Text to put in place of a span, which is empty where the text is only added."""

    span: Span
    text: str


class Edit(_Record):
    """Spans count in the statements joined by `joined`, which leaves a single one as it is."""

    kind: EditKind
    old: str
    """Only what changes, such as `>`. It is blank where the edit only adds."""
    new: str
    """With the prediction's own aliases. It is blank where the edit only removes."""
    clause: str
    """Such as `SELECT`, `FROM`, `ON`, `WHERE`, `GROUP BY`, `HAVING`, `ORDER BY` or `SET`."""
    span: Span
    """The place to mark in the prediction."""
    gold_span: Span | None = None
    """None where the gold has nothing in that place."""
    old_context: str = ""
    """The condition or the item that `old` lies in, such as `age > 60`."""
    new_context: str = ""
    """The same after this edit, such as `age >= 60`."""
    scope: str = ""
    """The name of the WITH query that it lies in, `subquery`, or blank for the outer query."""
    column: tuple[str, str] | None = None
    """The table and the column that a changed literal or operator tests, as SQL spells them."""
    splices: tuple[Splice, ...] = ()
    """All that it changes. A column from another table, say, brings its join."""

    def applied(self, sql: str) -> str:
        """The prediction with this edit alone."""
        return spliced(sql, self.splices)


class Repair(_Record):
    edits: tuple[Edit, ...]
    sql: str
    """The prediction's own text, with only the edited places changed. It has passed."""
    tries: int = 0
    """How many candidates were run to find it."""


def joined(texts: Iterable[str]) -> str:
    """Several texts as the one script in which spans count."""
    *first, last = list(texts) or [""]
    ended = (text if text.rstrip().endswith(";") else f"{text}\n;" for text in first)
    return "\n".join([*ended, last])


def spliced(sql: str, splices: Iterable[Splice]) -> str:
    """Splices must not overlap. Those that add at one place do so in the order given."""
    parts, reached = [], 0
    for splice in sorted(splices, key=lambda each: each.span):
        parts += [sql[reached : splice.span[0]], splice.text]
        reached = splice.span[1]
    return "".join([*parts, sql[reached:]])
