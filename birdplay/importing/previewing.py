"""Show what an import would make, for the readers that have something to show."""

import tempfile
import threading
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from birdplay.errors import FileError, InputError, trouble
from birdplay.importing.readers.reader import Previews, Request
from birdplay.importing.readers.registry import DATASET_READERS, reader_for
from birdplay.importing.sheets.files import has_the_name
from birdplay.importing.sheets.plan import Choices, Preview
from birdplay.importing.unpacking import Scratch, is_zip


def preview(path: Path, choices: Choices, cancel: threading.Event) -> Preview | None:
    if not path.exists():
        raise FileError(path, "there is no such file or folder.")
    with tempfile.TemporaryDirectory(prefix="birdplay-preview-") as folder:
        scratch = Scratch(Path(folder), cancel)
        request = Request(scratch, path, choices=choices)
        try:
            if not reader_for(DATASET_READERS, request) and _zips_spreadsheets(path):
                request = replace(request, path=scratch.unzipped(path))
            reader = reader_for(DATASET_READERS, request)
            found = reader.preview(request) if isinstance(reader, Previews) else None
        except InputError as error:
            error.args = (scratch.retold(str(error)),)
            raise
        except OSError as error:
            raise InputError(f"{path} cannot be previewed: {trouble(error)}.") from None
    return found


def _zips_spreadsheets(path: Path) -> bool:
    """A benchmark's archive is not unpacked only to learn that there is nothing to show."""
    if is_zip(path):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return any(has_the_name(Path(name)) for name in archive.namelist())
    return False
