"""The readers of each kind of file, and the choice among them.

The last that recognises a file reads it, so each table goes from the general to the particular,
and a reader that is added can claim a part of another's files.
"""

from typing import Any, TypeVar

from birdplay.errors import InputError
from birdplay.importing.readers.adk_results import AdkResults
from birdplay.importing.readers.bird_interact import BirdInteract
from birdplay.importing.readers.bird_predictions import BirdPredictions
from birdplay.importing.readers.bird_sql import BirdSql
from birdplay.importing.readers.conv_results import ConvResults
from birdplay.importing.readers.database_folder import DatabaseFolder
from birdplay.importing.readers.dump import Dump
from birdplay.importing.readers.harness_results import HarnessResults
from birdplay.importing.readers.live_server import LiveServer
from birdplay.importing.readers.prediction_lines import PredictionLines
from birdplay.importing.readers.prediction_list import PredictionList
from birdplay.importing.readers.prediction_records import PredictionRecords
from birdplay.importing.readers.prediction_table import PredictionTable
from birdplay.importing.readers.react_results import ReactResults
from birdplay.importing.readers.reader import GivenFile, Reader, Request, Source
from birdplay.importing.readers.spider import SpiderFolder
from birdplay.importing.readers.spreadsheets import Spreadsheets
from birdplay.importing.readers.sqlite import SqliteFile
from birdplay.runs.claims import ResultFile
from birdplay.runs.prediction_file import PredictionFile

_Given = TypeVar("_Given", Request, GivenFile)
_Found = TypeVar("_Found")

DATASET_READERS: dict[str, Reader[Request, Source]] = {
    "dump": Dump(),
    "sqlite": SqliteFile(),
    "spreadsheets": Spreadsheets(),
    "folder": DatabaseFolder(),
    "bird_interact": BirdInteract(),
    "bird_sql": BirdSql(),
    "spider": SpiderFolder(),
    "server": LiveServer(),
}
PREDICTION_READERS: dict[str, Reader[GivenFile, PredictionFile]] = {
    "lines": PredictionLines(),
    "list": PredictionList(),
    "bird_sql": BirdPredictions(),
    "records": PredictionRecords(),
    "table": PredictionTable(),
}
RESULT_READERS: dict[str, Reader[GivenFile, ResultFile]] = {
    "adk": AdkResults(),
    "react": ReactResults(),
    "harness": HarnessResults(),
    "conv": ConvResults(),
}


def listed(readers: dict[str, Reader[Any, Any]]) -> str:
    """Their labels, to end a sentence with."""
    *others, last = (reader.label for reader in readers.values())
    return "; ".join([*others, f"or {last}"])


def reader_for(
    readers: dict[str, Reader[_Given, _Found]], given: _Given
) -> Reader[_Given, _Found] | None:
    return next((each for each in reversed(readers.values()) if each.recognises(given)), None)


def read(readers: dict[str, Reader[_Given, _Found]], given: _Given) -> _Found:
    if reader := reader_for(readers, given):
        return reader.read(given)
    if given.path and given.path.is_file() and not given.path.stat().st_size:
        raise InputError(f"{given.path}: the file is empty.")
    raise InputError(f"{given.path}: its form is not recognised. Expected {listed(readers)}.")
