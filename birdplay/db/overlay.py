"""Lay a database's descriptions over its live catalogue, which is the truth."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from birdplay.db.catalog import Table, TableColumn
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import flattened, meanings_by_column
from birdplay.tasks.meanings import column_keys, exact_column, exact_table, of_column, table_keys

_Found = TypeVar("_Found")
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


def meaning_keys(tables: Sequence[Table]) -> dict[tuple[str, str], tuple[Table, TableColumn]]:
    """Every column, by the table and the column that a key to its meaning names."""
    namesakes = Counter(table.name.lower() for table in tables)
    found = {}
    for table in tables:
        name = table.name.lower()
        owner = exact_table(table.schema, table.name) if namesakes[name] > 1 else name
        alike = Counter(column.name.lower() for column in table.columns)
        for column in table.columns:
            name = column.name.lower()
            found[owner, exact_column(column.name) if alike[name] > 1 else name] = table, column
    return found


def comments(tables: Sequence[Table]) -> dict[str, dict[str, str]]:
    """The catalogue's comments as meanings, by table and column."""
    found: dict[str, dict[str, str]] = {}
    for (table, name), (_, column) in meaning_keys(tables).items():
        found.setdefault(table, {})[name] = column.comment
    return found


def meaning_of(
    meanings: Mapping[tuple[str, str], _Found], table: Table, column: TableColumn
) -> _Found | str:
    """Its comment, if it has no other meaning."""
    found = of_column(meanings, table.schema, table.name, column.name)
    return column.comment if found is None else found


def mismatches(database: Database, tables: Sequence[Table]) -> Mismatches:
    described = meanings_by_column(database.meanings)
    created = map(_bare, _CREATED.findall(database.schema_text))
    columns = meaning_keys(tables)
    loaded = {name for t in tables for name in table_keys(t.schema, t.name)}
    present = {key for t, c in columns.values() for key in column_keys(t.schema, t.name, c.name)}
    absent = [key for key in described if key[0] in loaded and key not in present]
    bare = [
        key
        for key, (table, column) in columns.items()
        if not (table.is_view or column.comment)
        and of_column(described, table.schema, table.name, column.name) is None
    ]
    return Mismatches(
        absent_tables=sorted({*created, *(table for table, _ in described)} - loaded),
        absent_columns=[".".join(key) for key in absent],
        undescribed_columns=[".".join(key) for key in bare] if described else [],
    )


def search(database: Database, tables: Sequence[Table], text: str) -> list[Hit]:
    """Whatever holds every word of `text`. Those that hold them in their name come first."""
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
            meaning = meaning_of(meanings, table, column)
            name = f"{table.title}.{column.name}"
            yield Hit("column", name, " ".join(flattened(meaning)), table.sql_name, column.name)


def _bare(name: str) -> str:
    return (name[1:-1].replace('""', '"') if name[0] in '"`[' else name).lower()
