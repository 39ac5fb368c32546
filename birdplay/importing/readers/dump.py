"""A dump of PostgreSQL or SQLite: plain, gzipped, or in pg_dump's custom or tar format."""

import re

from birdplay.importing.dialects import refuse_foreign_backup
from birdplay.importing.readers.reader import Request, Source, name_of
from birdplay.importing.unpacking import head, is_zip
from birdplay.tasks.layout import DUMP_SUFFIXES, DatabaseFiles, entries

_SEARCHED_BYTES = 1 << 20
_SIGNS = re.compile(rb"\A(PGDMP|toc\.dat|\x1f\x8b)|(?im:\bcreate\s|^\W*(-- |/\*))")


class Dump:
    label = "a PostgreSQL dump, or one of SQLite"

    def recognises(self, request: Request) -> bool:
        # It is asked last, so another system's backup is all that there is to import.
        for path in filter(None, [request.file, *entries(request.path).values()]):
            if path.is_file():
                refuse_foreign_backup(path)
        if not (file := request.file) or is_zip(file):
            return False
        start = head(file, _SEARCHED_BYTES).replace(b"\0", b"")  # It may be in UTF-16.
        return file.suffix.lower() in DUMP_SUFFIXES or bool(_SIGNS.search(start))

    def read(self, request: Request) -> Source:
        assert request.file
        return Source([DatabaseFiles(name_of(request.file), (request.file,))])
