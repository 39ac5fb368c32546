"""Read official results from a file, a folder or a zip of either."""

import contextlib
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

from birdplay.errors import FileError, InputError
from birdplay.importing.readers.reader import GivenFile
from birdplay.importing.readers.registry import RESULT_READERS, read, reader_for
from birdplay.importing.unpacking import Scratch, is_zip
from birdplay.importing.uploads import is_upload
from birdplay.runs.claims import ResultFile
from birdplay.tasks.layout import entries


def are_results(path: Path) -> bool:
    """Predictions come as one file, so a folder or an archive can only be results."""
    return path.is_dir() or _is_archive(path) or bool(reader_for(RESULT_READERS, GivenFile(path)))


def results_in(path: Path) -> ResultFile | None:
    """Other tools also write {"results": […]}, so only what can be read as results counts."""
    with contextlib.suppress(InputError):
        if are_results(path) and (found := read_results(path)).claims:
            return found
    return None


def read_results(path: Path) -> ResultFile:
    with tempfile.TemporaryDirectory(prefix="birdplay-") as folder:
        scratch = Scratch(Path(folder))
        try:
            results = _read(GivenFile(scratch.unzipped(path) if _is_archive(path) else path))
            return replace(results, source=_name_of(path))
        except InputError as error:
            error.args = (scratch.retold(str(error)),)
            raise


def _read(file: GivenFile) -> ResultFile:
    if not reader_for(RESULT_READERS, file) and "pred_sqls" in file.fields:
        raise FileError(file.path, "these are predictions that have yet to be graded.")
    results = read(RESULT_READERS, file)
    return replace(results, notes=(*file.warnings, *results.notes))


def _name_of(path: Path) -> str:
    if not path.is_dir():
        return path.name
    # Nobody chose the name of the folder that uploads are kept in.
    return f"{len(entries(path)):,} files" if is_upload(path) else path.resolve().name


def _is_archive(path: Path) -> bool:
    """A workbook is a zip too, with a file that says what it is."""
    if not is_zip(path):
        return False
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
    return True
