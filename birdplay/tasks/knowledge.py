"""A database's knowledge base and column meanings."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from birdplay.errors import FileError
from birdplay.tasks.meanings import key_part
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

    @property
    def builds_on(self) -> tuple[int, ...]:
        """The files write -1 for none."""
        return tuple(id_ for id_ in self.children_knowledge if id_ != -1)


def read_knowledge(path: Path) -> tuple[KnowledgeEntry, ...]:
    entries: dict[int, KnowledgeEntry] = {}
    for line, record in read_records(path):
        entry = validate(KnowledgeEntry, record, path, line)
        if entries.setdefault(entry.id, entry) != entry:
            raise FileError(path, f"the id {entry.id} is also that of an earlier entry.", line)
    return tuple(entries.values())


def read_meanings(path: Path) -> dict[str, Meaning]:
    """Meanings by `database|table|column`."""
    meanings: dict[str, Meaning] = {}
    for _, record in read_records(path):
        for key, meaning in record.items():
            parts = [key_part(part) for part in key.split("|")]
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


def parts_of(meaning: object) -> tuple[str, dict[str, Any]]:
    """A meaning's own sentence, and the meanings of its JSON fields."""
    if not isinstance(meaning, dict):
        return "" if meaning is None else str(meaning), {}
    fields = {name: each for name, each in meaning.items() if name != "column_meaning"}
    if isinstance(nested := fields.get("fields_meaning"), dict):
        fields = {name: each for name, each in fields.items() if each is not nested} | nested
    return str(meaning.get("column_meaning") or ""), fields


def flattened(meaning: object, path: str = "") -> Iterator[str]:
    """A meaning's sentence, and then each JSON field's, after the field's whole path."""
    sentence, fields = parts_of(meaning)
    yield sentence
    for name, each in fields.items():
        yield f"{path}{name}:"
        yield from flattened(each, f"{path}{name}.")
