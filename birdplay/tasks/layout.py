"""Find the files of a dataset folder in the official layout, in any letter case."""

import os
from dataclasses import dataclass
from pathlib import Path

from birdplay.errors import FileError
from birdplay.tasks.textfiles import first_fields

TASKS_FILE = "bird_interact_data.jsonl"
DUMPS_FOLDER = "postgre_table_dumps"
SCHEMA_SUFFIX = "_schema.txt"
KNOWLEDGE_SUFFIX = "_kb.jsonl"
MEANINGS_SUFFIX = "_column_meaning_base.json"
TEMPLATE_SUFFIX = "_template"
TABLES_SUFFIX = "_tables.txt"
TIME_ZONE_SUFFIX = "_time_zone.txt"
SPIDER_SCHEMA_SUFFIX = "_spider_schema.json"
TEST_SUITE_SUFFIX = "_test_suite"
SQLITE_SUFFIXES = (".sqlite", ".sqlite3", ".db")
DUMP_SUFFIXES = (".sql", ".gz", ".dump", ".backup", ".pgdump", ".tar")
_REQUEST_FIELDS = {"amb_user_query", "query", "question"}


@dataclass(frozen=True)
class DatabaseFiles:
    name: str
    dumps: tuple[Path, ...] = ()
    schema: Path | None = None
    knowledge: Path | None = None
    meanings: Path | None = None
    sqlite: Path | None = None
    """Only where there are no dumps."""
    tables: Path | None = None
    time_zone: Path | None = None
    descriptions: tuple[Path, ...] = ()
    """BIRD-SQL's, one CSV file a table."""
    test_suite: tuple[Path, ...] = ()
    """Further SQLite files with the same tables, and other rows."""
    spider_schema: Path | None = None

    @property
    def data(self) -> tuple[Path, ...]:
        return (self.sqlite, *self.test_suite) if self.sqlite else self.dumps


def entries(folder: Path | None) -> dict[str, Path]:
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


def find_tasks_file(folder: Path, gold: Path | None = None) -> Path | None:
    present = entries(folder)
    if TASKS_FILE in present:
        return present[TASKS_FILE]
    found = [
        path
        for name, path in present.items()
        if name.endswith(".jsonl")
        and not name.endswith(KNOWLEDGE_SUFFIX)
        and not (gold and path.resolve() == gold.resolve())
    ]
    if len(found) > 1:
        found = [path for path in found if first_fields(path) & _REQUEST_FIELDS]
    if len(found) > 1:
        names = ", ".join(path.name for path in found)
        raise FileError(folder, f"several files hold tasks ({names}). Name one as the task file.")
    return found[0] if found else None


def find_dump_folders(folder: Path) -> list[Path]:
    """The dumps are a separate download, unpacked in the dataset's folder or beside it."""
    names = [DUMPS_FOLDER, f"{DUMPS_FOLDER}_full"]
    if "full" in folder.resolve().name.lower():
        names.reverse()
    inside = [entries(folder).get(name) for name in names]
    beside = [folder.resolve().parent / name for name in names]
    return [path for path in [*inside, *beside] if path and path.is_dir()]


def described_databases(folder: Path) -> list[str]:
    """The databases that have a folder with schema text, whether or not a task uses them."""
    return [
        path.name
        for name, path in entries(folder).items()
        if os.access(path, os.R_OK) and name + SCHEMA_SUFFIX in entries(path)
    ]


def find_database(
    folder: Path, name: str, dump_folders: list[Path], *, prefer_sqlite: bool = False
) -> DatabaseFiles:
    lower = name.lower()
    # Files that are uploaded, or downloaded one by one, lie beside the task file.
    beside = {key: path for key, path in entries(folder).items() if key.startswith(lower)}
    own = beside | entries(beside.get(lower))
    stems = (lower + TEMPLATE_SUFFIX, lower)
    places: list[Path | None] = []
    for root in [*dump_folders, folder]:
        # The dumps may be one database's own folder.
        present = {root.name.lower(): root, **entries(root)}
        for stem in stems:
            places += [present.get(stem + end) for end in ("", ".sql.gz", *DUMP_SUFFIXES)]
    dumps = next(filter(None, map(dumps_in, places)), ())
    names = [stem + suffix for stem in stems for suffix in SQLITE_SUFFIXES]
    sqlite = next((own[each] for each in names if each in own), None)
    native = sqlite is not None and (prefer_sqlite or not dumps)
    descriptions = entries(own.get("database_description")).values()
    return DatabaseFiles(
        name=name,
        dumps=() if native else dumps,
        schema=own.get(lower + SCHEMA_SUFFIX),
        knowledge=own.get(lower + KNOWLEDGE_SUFFIX),
        meanings=own.get(lower + MEANINGS_SUFFIX),
        sqlite=sqlite if native else None,
        tables=own.get(lower + TABLES_SUFFIX),
        time_zone=own.get(lower + TIME_ZONE_SUFFIX),
        descriptions=tuple(path for path in descriptions if path.suffix.lower() == ".csv"),
        test_suite=sqlite_files(own.get(lower + TEST_SUITE_SUFFIX)) if native else (),
        spider_schema=own.get(lower + SPIDER_SCHEMA_SUFFIX),
    )


def sqlite_files(folder: Path | None) -> tuple[Path, ...]:
    """SQLite leaves an empty file wherever a wrong name was opened, so those do not count."""
    paths = (path for name, path in entries(folder).items() if name.endswith(".sqlite"))
    return tuple(path for path in paths if path.is_file() and path.stat().st_size)


def dumps_in(place: Path | None, *, mixed: bool = False) -> tuple[Path, ...]:
    """Where there is plain SQL, pg_dump's archives count only if `mixed`.

    A packed file never counts if a plain one has the same name.
    """
    if place and "toc.dat" in entries(place):
        return (place,)  # pg_dump's directory format.
    paths = [place] if place and place.is_file() else list(entries(place).values())
    plain = [path for path in paths if path.suffix.lower() == ".sql"]
    paths = [path for path in paths if not path.name.lower().endswith((".csv.gz", ".tsv.gz"))]
    stems = {path.name.split(".")[0] for path in plain}
    packed = [
        path
        for path in paths
        if path.suffix.lower() in DUMP_SUFFIXES and path.name.split(".")[0] not in stems
    ]
    zipped = [path for path in packed if path.name.lower().endswith(".sql.gz")]
    return tuple(plain + (packed if mixed or not plain else zipped))
