"""The databases of a running PostgreSQL server."""

from dataclasses import replace

from birdplay.importing.readers.reader import Request, Source, tidy_name
from birdplay.tasks.layout import DatabaseFiles


class LiveServer:
    label = "a running PostgreSQL server"

    def recognises(self, request: Request) -> bool:
        return not request.path and not request.tasks

    def read(self, request: Request) -> Source:
        return with_data_from_server(Source([]), request)


def with_data_from_server(source: Source, request: Request) -> Source:
    """Dump the source's databases from the server. If it names none, the address decides."""
    from birdplay.importing.server import dump_server  # psycopg is slow to import.

    assert request.server
    known = {files.name.lower(): files for files in source.databases}
    found = []
    for name, dump in dump_server(request.server, known, request.scratch).items():
        files = known.get(name.lower()) or DatabaseFiles(tidy_name(name))
        found.append(replace(files, dumps=(dump,), sqlite=None))
    return replace(source, databases=found)
