"""What people may choose when they import spreadsheets, and what they are shown first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from birdplay.errors import InputError
from birdplay.options import DATES, DECIMAL

TYPES = {
    "text": "Text",
    "bigint": "Whole number",
    "numeric": "Decimal number",
    "boolean": "True or false",
    "date": "Date",
    "timestamp": "Date and time",
    "timestamptz": "Date, time and zone",
    "time": "Time of day",
    "interval": "Duration",
}
"""The PostgreSQL types that a column can be given, and their labels."""
_ONLY_IF_STATED = ("jsonb", "bytea", "uuid")


@dataclass(frozen=True)
class Choices:
    dates: str | None = None
    decimal: str | None = None
    types: Mapping[str, str] = field(default_factory=dict)
    """By `table.column`."""
    keys: Sequence[str] | bool = False
    """As `Key` writes them. True accepts all that are suggested."""

    def __post_init__(self) -> None:
        for option, value in ((DATES, self.dates), (DECIMAL, self.decimal)):
            if value not in (None, *option.choices):
                raise InputError(f"{option} must be {' or '.join(option.choices)}, not {value}.")
        for column, type_ in self.types.items():
            if type_ not in (*TYPES, *_ONLY_IF_STATED):
                raise InputError(f"{column} cannot be {type_}. The types are {', '.join(TYPES)}.")


@dataclass(frozen=True)
class Key:
    """Written `orders.id`, `items.order_id+line` or `orders.customer_id->customers.id`."""

    table: str
    columns: tuple[str, ...]
    target: "Key | None" = None
    """What a foreign key refers to. A primary key has none."""

    @classmethod
    def parse(cls, text: str) -> "Key":
        own, _, other = "".join(text.lower().split()).partition("->")
        table, _, columns = own.partition(".")
        return cls(table, tuple(columns.split("+")), cls.parse(other) if other else None)

    def __str__(self) -> str:
        return f"{self.table}.{'+'.join(self.columns)}{f'->{self.target}' if self.target else ''}"


@dataclass(frozen=True)
class ColumnPreview:
    name: str
    header: str
    type: str
    stated: str | None = None
    """The type that a Parquet file gives it."""


@dataclass(frozen=True)
class TablePreview:
    name: str
    rows: int
    columns: list[ColumnPreview]
    sample: list[list[str | None]]
    """The first rows, as they will be stored."""


@dataclass(frozen=True)
class Preview:
    tables: list[TablePreview]
    keys: list[str]
    """Those that every row bears out. None is made unless it is accepted."""
    questions: dict[str, str]
    """By the option that answers each. A column in question is shown as it was written."""
    warnings: list[str]
