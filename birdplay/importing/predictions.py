"""Read predictions from a file, or from a zip of one."""

import tempfile
from dataclasses import replace
from pathlib import Path

from birdplay.errors import FileError, InputError
from birdplay.importing.readers.reader import GivenFile
from birdplay.importing.readers.registry import PREDICTION_READERS, read
from birdplay.importing.sheets.workbook import is_workbook
from birdplay.importing.unpacking import Scratch, head, is_zip
from birdplay.runs.prediction_file import PredictionFile

_NOT_READ = {
    b"PAR1": "it is a Parquet file. Save the predictions as CSV or JSON Lines.",
    b"\x1f\x8b": "it is packed with gzip. Unpack it first.",
}


def read_predictions(path: Path) -> PredictionFile:
    with tempfile.TemporaryDirectory(prefix="birdplay-") as folder:
        scratch = Scratch(Path(folder))
        try:
            is_packed = is_zip(path) and not is_workbook(path)
            file = GivenFile(scratch.unzipped(path) if is_packed else path)
            if file.path.is_dir():
                raise FileError(path, "predictions are graded one file at a time.")
            for start, problem in _NOT_READ.items():
                if file.path.is_file() and head(file.path).startswith(start):
                    raise FileError(path, problem)
            found = read(PREDICTION_READERS, file)
        except InputError as error:
            error.args = (scratch.retold(str(error)),)
            raise
    if all(each.is_gap for each in found.entries):
        raise FileError(path, "it holds no predictions.")
    return replace(found, notes=tuple(file.warnings))
