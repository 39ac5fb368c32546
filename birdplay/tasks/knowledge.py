"""A database's knowledge base and column meanings."""

import re
from pathlib import Path
from typing import Any

from birdplay.errors import FileError
from birdplay.tasks.task import FileRecord, Ids, Name
from birdplay.tasks.textfiles import read_records, validate

Meaning = str | dict[str, Any]
"""A sentence, or `{column_meaning, fields_meaning}` for a JSONB column."""

# LaTeX between dollar signs. A price, as in "over $5 and under $10", is not a formula.
FORMULA = re.compile(r"\$\$?(?!\d[\d,.]*[a-zA-Z]?[ ,.]+[a-zA-Z])([^$]+?)\$\$?(?!\d)")


class KnowledgeEntry(FileRecord):
    id: int
    knowledge: Name
    description: str = ""
    definition: str = ""
    type: str = ""
    children_knowledge: Ids = ()


def read_knowledge(path: Path) -> tuple[KnowledgeEntry, ...]:
    entries: dict[int, KnowledgeEntry] = {}
    for line, record in read_records(path):
        entry = validate(KnowledgeEntry, record, path, line)
        if entries.setdefault(entry.id, entry) != entry:
            raise FileError(path, f"the id {entry.id} is also that of an earlier entry.", line)
    return tuple(entries.values())


def read_meanings(path: Path) -> dict[str, Meaning]:
    """Meanings by `database|table|column`, in lower case."""
    meanings: dict[str, Meaning] = {}
    for _, record in read_records(path):
        for key, meaning in record.items():
            parts = [part.strip().lower() for part in key.split("|")]
            if len(parts) != 3:
                raise FileError(path, f"the key {key!r} is not of the form database|table|column.")
            if not isinstance(meaning, str | dict | None):
                raise FileError(path, f"the meaning of {key!r} is neither text nor an object.")
            if meaning is not None:
                meanings["|".join(parts)] = meaning
    return meanings


def meanings_by_column(meanings: dict[str, Meaning]) -> dict[tuple[str, str], Meaning]:
    """The same meanings by table and column."""
    return {(key.split("|")[1], key.split("|")[2]): meaning for key, meaning in meanings.items()}
