"""A SQLite database's file."""

from birdplay.importing.readers.reader import Request, Source, name_of
from birdplay.importing.unpacking import is_sqlite
from birdplay.tasks.layout import SQLITE_SUFFIXES, DatabaseFiles


class SqliteFile:
    label = "a SQLite file"

    def recognises(self, request: Request) -> bool:
        file = request.file
        return bool(file and (is_sqlite(file) or file.suffix.lower() in SQLITE_SUFFIXES))

    def read(self, request: Request) -> Source:
        assert request.file
        return Source([DatabaseFiles(name_of(request.file), sqlite=request.file)])
