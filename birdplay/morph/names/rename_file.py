"""Read the names that a person has chosen from a file."""

from pathlib import Path

from birdplay.errors import FileError
from birdplay.tasks.textfiles import read_records


def read_renames(path: Path) -> dict[str, str]:
    """A JSON object of new names by place. A blank or null keeps the old name."""
    found: dict[str, str] = {}
    for line, record in read_records(path):
        for place, name in record.items():
            if not isinstance(name, str | None):
                raise FileError(path, f"the new name for {place} is not text.", line)
            tidy = (name or "").strip().lower()
            if found.setdefault(place.strip().lower(), tidy) != tidy:
                raise FileError(path, f"{place} is given two names.", line)
    if not found:
        raise FileError(path, 'it holds no names. Expected {"database.table.column": "name"}.')
    return found
