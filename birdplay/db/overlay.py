"""Lay a database's descriptions over its live catalogue, which is the truth."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from birdplay.db.catalog import Table
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import flattened, meanings_by_column

_CREATED = re.compile(
    r"""(?imx) ^CREATE\ TABLE \s+ (?:IF\ NOT\ EXISTS\s+)? (?:(?:\w+|"[^"]+")\.)?
    ((?:"[^"]*")+ | [^"(\n]+?) \s*\("""
)


@dataclass(frozen=True)
class Mismatches:
    absent_tables: list[str]
    absent_columns: list[str]
    undescribed_columns: list[str]
    """Empty where no column at all has a meaning."""

    def __len__(self) -> int:
        return len(self.absent_tables) + len(self.absent_columns) + len(self.undescribed_columns)


@dataclass(frozen=True)
class Hit:
    kind: Literal["table", "column", "knowledge"]
    name: str
    text: str = ""
    table: str = ""
    column: str = ""
    entry: int | None = None


def mismatches(database: Database, tables: Sequence[Table]) -> Mismatches:
    described = meanings_by_column(database.meanings)
    created = map(_bare, _CREATED.findall(database.schema_text))
    loaded = {table.name.lower() for table in tables}
    columns = {
        (table.name.lower(), column.name.lower()): table.is_view or bool(column.comment)
        for table in tables
        for column in table.columns
    }
    absent = [key for key in described if key[0] in loaded and key not in columns]
    bare = [key for key, excused in columns.items() if key not in described and not excused]
    return Mismatches(
        absent_tables=sorted({*created, *(table for table, _ in described)} - loaded),
        absent_columns=[".".join(key) for key in absent],
        undescribed_columns=[".".join(key) for key in bare] if described else [],
    )


def search(database: Database, tables: Sequence[Table], text: str) -> list[Hit]:
    """What holds every word of `text`: first those that do in their name."""
    wanted = text.casefold().split()

    def holds(*parts: str) -> bool:
        return all(word in " ".join(parts).casefold() for word in wanted)

    found = [hit for hit in _everything(database, tables) if wanted and holds(hit.name, hit.text)]
    return sorted(found, key=lambda hit: (not holds(hit.column or hit.name), not holds(hit.text)))


def _everything(database: Database, tables: Sequence[Table]) -> Iterator[Hit]:
    meanings = meanings_by_column(database.meanings)
    yield from (Hit("table", table.sql_name, table=table.sql_name) for table in tables)
    for entry in database.knowledge:
        text = f"{entry.description} {entry.definition}".strip()
        yield Hit("knowledge", entry.knowledge, text, entry=entry.id)
    for table in tables:
        for column in table.columns:
            meaning = meanings.get((table.name.lower(), column.name.lower()), column.comment)
            name = f"{table.name}.{column.name}"
            yield Hit("column", name, " ".join(flattened(meaning)), table.sql_name, column.name)


def _bare(name: str) -> str:
    return (name[1:-1].replace('""', '"') if name[0] in '"`[' else name).lower()
