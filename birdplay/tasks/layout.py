"""Find the files of a dataset folder in the official layout, in any letter case."""

import os
from dataclasses import dataclass
from pathlib import Path

from birdplay.errors import FileError
from birdplay.tasks.textfiles import read_records

TASKS_FILE = "bird_interact_data.jsonl"
DUMPS_FOLDER = "postgre_table_dumps"
SCHEMA_SUFFIX = "_schema.txt"
KNOWLEDGE_SUFFIX = "_kb.jsonl"
MEANINGS_SUFFIX = "_column_meaning_base.json"
TEMPLATE_SUFFIX = "_template"


@dataclass(frozen=True)
class DatabaseFiles:
    name: str
    dumps: tuple[Path, ...]
    schema: Path | None
    knowledge: Path | None
    meanings: Path | None


def _entries(folder: Path | None) -> dict[str, Path]:
    """A folder's visible entries by lower-case name.

    Names from a task file are only ever looked up here, so they cannot lead out of the folder.
    """
    if folder is None or not folder.is_dir():
        return {}
    try:
        paths = sorted(folder.iterdir(), key=lambda path: path.name.lower())
    except OSError as error:
        raise FileError(folder, f"cannot be read ({error.strerror}).") from None
    return {path.name.lower(): path for path in paths if not path.name.startswith(".")}


def find_tasks_file(folder: Path, gold: Path | None = None) -> Path:
    entries = _entries(folder)
    if TASKS_FILE in entries:
        return entries[TASKS_FILE]
    found = [
        path
        for name, path in entries.items()
        if name.endswith(".jsonl") and not (gold and path.resolve() == gold.resolve())
    ]
    if len(found) > 1:
        found = [path for path in found if _holds_requests(path)]
    if not found:
        raise FileError(folder, f"no task file ({TASKS_FILE}) is here. Name one with --tasks.")
    if len(found) > 1:
        names = ", ".join(path.name for path in found)
        raise FileError(folder, f"several files hold tasks ({names}). Choose one with --tasks.")
    return found[0]


def _holds_requests(path: Path) -> bool:
    first = next((record for _, record in read_records(path)), {})
    return "amb_user_query" in first or "query" in first


def find_dump_folders(folder: Path) -> list[Path]:
    """The dumps are a separate download, unpacked in the dataset's folder or beside it."""
    names = [DUMPS_FOLDER, f"{DUMPS_FOLDER}_full"]
    if "full" in folder.resolve().name.lower():
        names.reverse()
    inside = [_entries(folder).get(name) for name in names]
    beside = [folder.resolve().parent / name for name in names]
    return [path for path in [*inside, *beside] if path and path.is_dir()]


def described_databases(folder: Path) -> list[str]:
    """The databases that have a folder with schema text, whether or not a task uses them."""
    return [
        path.name
        for name, path in _entries(folder).items()
        if os.access(path, os.R_OK) and name + SCHEMA_SUFFIX in _entries(path)
    ]


def find_database(folder: Path, name: str, dump_folders: list[Path]) -> DatabaseFiles:
    lower = name.lower()
    own = _entries(_entries(folder).get(lower))
    places: list[Path | None] = []
    for root in [*dump_folders, folder]:
        # --dumps may name one database's own folder.
        entries = {root.name.lower(): root, **_entries(root)}
        for stem in (lower + TEMPLATE_SUFFIX, lower):
            places += [entries.get(stem), entries.get(f"{stem}.sql")]
    return DatabaseFiles(
        name=name,
        dumps=next(filter(None, map(_dumps_in, places)), ()),
        schema=own.get(lower + SCHEMA_SUFFIX),
        knowledge=own.get(lower + KNOWLEDGE_SUFFIX),
        meanings=own.get(lower + MEANINGS_SUFFIX),
    )


def _dumps_in(place: Path | None) -> tuple[Path, ...]:
    paths = [place] if place and place.is_file() else _entries(place).values()
    return tuple(path for path in paths if path.suffix.lower() == ".sql")
