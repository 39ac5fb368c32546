"""Predictions as a JSON list of texts, in the order of the tasks."""

from birdplay.importing.readers.prediction_entries import of_text
from birdplay.importing.readers.prediction_records import items_of
from birdplay.importing.readers.reader import GivenFile
from birdplay.runs.prediction_file import PredictionFile


class PredictionList:
    label = "a JSON list of queries"

    def recognises(self, file: GivenFile) -> bool:
        items, _ = items_of(file)
        return bool(items) and not any(isinstance(item, dict) for _, item in items)

    def read(self, file: GivenFile) -> PredictionFile:
        items, unit = items_of(file)
        return PredictionFile([of_text(item, number) for number, item in items], "position", unit)
