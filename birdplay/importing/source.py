"""Have a dataset read and check it, before anything is written to the home."""

from dataclasses import replace
from pathlib import Path

from birdplay.errors import FileError, InputError
from birdplay.grading.rules.registry import why_unknown
from birdplay.importing import gold_file, sqlite_dumps
from birdplay.importing.dialects import dialect_of
from birdplay.importing.official_dumps import before_export
from birdplay.importing.readers.live_server import with_data_from_server
from birdplay.importing.readers.reader import Request, Source, is_json, name_of
from birdplay.importing.readers.registry import DATASET_READERS, read, reader_for
from birdplay.importing.readers.task_search import unwrapped
from birdplay.importing.results import results_in
from birdplay.importing.unpacking import Scratch, is_sqlite, is_zip
from birdplay.settings import MAX_DUMP_BYTES, Settings
from birdplay.tasks import layout
from birdplay.tasks.dataset import Dialect, time_zone_named
from birdplay.tasks.layout import DatabaseFiles
from birdplay.tasks.textfiles import encoding_warnings, read_bytes

_AS_A_RUN = "Import them as a run, on the Dashboard or with birdplay import-run."


def read_source(request: Request, settings: Settings | None = None) -> Source:
    """The source keeps only the databases that have data, each as plain SQL or a SQLite file."""
    if problem := why_unknown(request.scoring):
        raise InputError(problem[0].upper() + problem[1:])
    zone = request.time_zone and time_zone_named(request.time_zone)
    for given in filter(None, (request.path, request.dumps)):
        if not given.exists():
            what = "folder of dumps" if given is request.dumps else "file or folder"
            raise FileError(given, f"there is no such {what}.")
    if not request.path and not request.server:
        raise InputError("Name a file, a folder or a server to import.")
    scratch = request.scratch
    path, dumps = (each and _unzipped(each, scratch) for each in (request.path, request.dumps))
    path = unwrapped(replace(request, path=path))
    gold = request.gold and gold_file.unpacked(request.gold, scratch)
    tasks = request.tasks
    if tasks and not tasks.exists():  # Its name alone may pick a file within the folder or the zip.
        tasks = layout.entries(path).get(str(tasks).lower(), tasks)
    request = replace(request, path=path, tasks=tasks, dumps=dumps, gold=gold)
    try:
        source = _read(request)
    except InputError:
        if path and not request.tasks and _holds_results(path):
            raise FileError(path, f"these are results, not a dataset. {_AS_A_RUN}") from None
        raise
    task_file = source.task_file
    if task_file.tasks and request.file and not request.tasks and _holds_results(request.file):
        task_file.warnings.append(f"The file holds results too, which were not read. {_AS_A_RUN}")
    if request.gold and not task_file.tasks:
        raise FileError(request.gold, "there are no tasks for this gold. Name the task file too.")
    if request.scoring:
        task_file.score_by(request.scoring)
    described = (p for f in source.databases for p in (f.schema, f.knowledge, f.meanings))
    for text in filter(None, (request.gold, *described)):
        task_file.warnings += encoding_warnings(text)
    if request.server and (request.path or request.tasks):
        source = with_data_from_server(source, request)
    present = [replace(files, dumps=before_export(files.dumps)) for files in source.databases]
    present = [files for files in present if files.data]
    if dumps and not present:
        example = f"{source.databases[0].name}{layout.TEMPLATE_SUFFIX}"
        raise FileError(dumps, f"no database's dumps are here: no folder such as {example}.")
    plain = {dump: scratch.plain_dump(dump) for dump in {d for f in present for d in f.dumps}}
    present = [replace(files, dumps=tuple(plain[d] for d in files.dumps)) for files in present]
    present = [_on_its_engine(files, request, source, settings or Settings()) for files in present]
    if request.engine is Dialect.SQLITE and (lacking := [f.name for f in present if f.dumps]):
        raise InputError(f"{lacking[0]} has no SQLite file, so it cannot run on that engine.")
    if zone:
        (stated := scratch.place("time_zone.txt")).write_text(zone, encoding="utf-8")
        present = [replace(files, time_zone=stated) for files in present]
    without_data = [files for files in source.databases if not files.data]
    return replace(source, databases=present, without_data=without_data)


def _unzipped(path: Path, scratch: Scratch) -> Path:
    """A zip file is unpacked unless a reader takes it as it is: some formats are zips inside."""
    packed = is_zip(path) and not reader_for(DATASET_READERS, Request(scratch, path))
    return scratch.unzipped(path) if packed else path


def _holds_results(path: Path) -> bool:
    """Of a folder, every JSON file must."""
    files = [each for each in layout.entries(path).values() if each.is_file() and is_json(each)]
    return all(map(results_in, files or [path]))


def _read(request: Request) -> Source:
    """If a dump or a SQLite file comes with a task file, it is the data of the same name."""
    file = request.file
    if not (file and request.tasks) or file == request.tasks or is_json(file):
        return read(DATASET_READERS, request)
    source = read(DATASET_READERS, replace(request, path=file.parent))
    alone = read(
        DATASET_READERS, replace(request, tasks=None, gold=None, server=None, name=name_of(file))
    )
    own = {files.name.lower(): files for files in alone.databases}
    databases = [
        replace(files, dumps=given.dumps, sqlite=given.sqlite)
        if (given := own.get(files.name.lower()))
        else files
        for files in source.databases
    ]
    return replace(source, databases=databases)


def _on_its_engine(
    files: DatabaseFiles, request: Request, source: Source, settings: Settings
) -> DatabaseFiles:
    """Dumps that SQLite wrote become a SQLite file. All others are PostgreSQL's to run."""
    scratch, dumps, sqlite = request.scratch, files.dumps, files.sqlite
    # With tasks, that engine means the SQLite files that come beside their dumps.
    chosen = request.engine is Dialect.SQLITE and not source.task_file.tasks
    if len(dumps) == 1 and is_sqlite(dumps[0]):  # It came gzipped.
        return replace(files, dumps=(), sqlite=scratch.settled_sqlite(dumps[0]))
    written = {dialect_of(dump, sqlite_chosen=chosen): dump for dump in dumps}
    if Dialect.SQLITE in written and Dialect.POSTGRES in written:
        raise FileError(
            written[Dialect.SQLITE],
            f"this is a dump of SQLite, and {written[Dialect.POSTGRES].name} is one of "
            "PostgreSQL, so they cannot make one database. Import each by itself.",
        )
    if Dialect.SQLITE in written or (chosen and set(written) == {None}):
        for dump in dumps:
            source.task_file.warnings += encoding_warnings(dump, read_bytes(dump, MAX_DUMP_BYTES))
        dumps, sqlite = (), sqlite_dumps.built_from(dumps, files.name, scratch, settings)
    sqlite = sqlite and scratch.settled_sqlite(sqlite)
    suite = tuple(map(scratch.settled_sqlite, files.test_suite))
    return replace(files, dumps=dumps, sqlite=sqlite, test_suite=suite)
