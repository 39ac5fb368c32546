"""CSV, Excel and Parquet files, each file or sheet of which becomes a table of one database."""

from birdplay.importing.readers.reader import Request, Source
from birdplay.importing.sheets.files import spreadsheets_in
from birdplay.importing.sheets.plan import Preview
from birdplay.tasks.layout import DatabaseFiles


class Spreadsheets:
    label = "CSV, Excel or Parquet files"

    def recognises(self, request: Request) -> bool:
        return bool(request.path and any(spreadsheets_in(request.path)))

    def read(self, request: Request) -> Source:
        from birdplay.importing.sheets.database import opened  # DuckDB is slow to import.

        assert request.path
        with opened(request.path, request.choices, request.scratch) as database:
            dumps = database.write(request.scratch.place("dump", f"{request.path} (as SQL)"))
        source = Source([DatabaseFiles(request.name, dumps)])
        source.task_file.warnings += database.warnings
        return source

    def preview(self, request: Request) -> Preview:
        from birdplay.importing.sheets.database import opened

        assert request.path
        with opened(request.path, request.choices, request.scratch) as database:
            return database.preview()
