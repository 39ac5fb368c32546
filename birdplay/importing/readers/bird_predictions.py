"""Predictions as BIRD-SQL's baselines write them, in one object."""

from dataclasses import replace

from birdplay.importing.readers.prediction_entries import BIRD_SEPARATOR, of_text
from birdplay.importing.readers.prediction_records import items_of
from birdplay.importing.readers.reader import GivenFile
from birdplay.runs.prediction_file import PredictionFile


class BirdPredictions:
    label = "BIRD-SQL’s one JSON object with the SQL for each key"

    def recognises(self, file: GivenFile) -> bool:
        items, _ = items_of(file)
        return len(items) == 1 and isinstance(items[0][1], dict) and bool(items[0][1])

    def read(self, file: GivenFile) -> PredictionFile:
        ((_, record),), _ = items_of(file)
        entries = []
        for key, value in record.items():
            entry = of_text(value, 0)
            # BIRD's evaluator runs a blank text, which passes if the gold has no rows.
            is_blank = isinstance(value, str) and not value.partition(BIRD_SEPARATOR)[0].strip()
            entries.append(replace(entry, key=key.strip(), sql=("",) if is_blank else entry.sql))
        return PredictionFile(entries, keys=None)
