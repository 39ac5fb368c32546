"""A folder of databases that come with no tasks."""

from dataclasses import replace
from pathlib import Path

from birdplay.errors import FileError
from birdplay.importing.dialects import dialect_of
from birdplay.importing.readers.reader import Request, Source, name_of
from birdplay.importing.sheets.files import spreadsheets_in
from birdplay.importing.unpacking import head, is_sqlite
from birdplay.tasks import layout
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.layout import DatabaseFiles
from birdplay.tasks.task_file import some


class DatabaseFolder:
    label = "a folder of dumps or SQLite files"

    def recognises(self, request: Request) -> bool:
        if not request.path or request.file:
            return False
        # A server has the data of databases that the folder only describes.
        found = [each for each in _databases(request) if each.data or request.server]
        if all(map(_is_only_queries, found)) and any(spreadsheets_in(request.path)):
            return False
        return bool(found)

    def read(self, request: Request) -> Source:
        assert request.path
        source = Source(_databases(request))
        if sheets := [path.name for path in spreadsheets_in(request.path)]:
            source.task_file.warnings.append(
                f"Only the dumps and SQLite files were imported, and not {some(sheets)}. "
                "To make tables of those, import them by themselves."
            )
        return source


def _databases(request: Request) -> list[DatabaseFiles]:
    folder = request.path
    assert folder
    dump_folders = [each for each in layout.find_dump_folders(folder) if each.parent == folder]
    if described := layout.described_databases(folder):
        return [layout.find_database(folder, name, dump_folders) for name in described]
    if sqlite := _built_sqlite(folder):
        return [DatabaseFiles(request.database_name, sqlite=sqlite)]
    if dumps := layout.dumps_in(folder, mixed=True):
        return [DatabaseFiles(request.database_name, dumps)]
    found = {}
    for entry in layout.entries(dump_folders[0] if dump_folders else folder).values():
        name = name_of(entry)
        if is_sqlite(entry):
            found[name.lower()] = DatabaseFiles(name, sqlite=entry)
        elif entry.is_dir():
            stem = entry.name.removesuffix(layout.TEMPLATE_SUFFIX)
            built = bool(_built_sqlite(entry))
            files = layout.find_database(entry.parent, stem, [], prefer_sqlite=built)
            found[name.lower()] = replace(files, name=name)
    return list(found.values())


def _is_only_queries(files: DatabaseFiles) -> bool:
    """As the exercises are that a teacher keeps with the data."""
    starts = (head(dump, 1 << 20).replace(b"\0", b"").lower() for dump in files.dumps)
    is_plain = {dump.suffix.lower() for dump in files.dumps} == {".sql"}
    return is_plain and not any(b"create" in start for start in starts)


def _built_sqlite(folder: Path) -> Path | None:
    """Spider keeps `<db>/<db>.sqlite` beside its drafts, which are often in MySQL's SQL."""
    sqlite = layout.entries(folder).get(f"{folder.name.lower()}.sqlite")
    if not sqlite or not is_sqlite(sqlite) or not (dumps := layout.dumps_in(folder, mixed=True)):
        return None
    return None if any(map(_is_of_postgres, dumps)) else sqlite


def _is_of_postgres(dump: Path) -> bool:
    try:
        return dump.suffix.lower() != ".sql" or dialect_of(dump) is Dialect.POSTGRES
    except FileError:
        return False
