"""Predictions as BIRD-SQL's baselines write them, in one object."""

from typing import Any

from birdplay.errors import FileError
from birdplay.importing.readers.reader import GivenFile
from birdplay.runs.matching import Prediction, PredictionFile

_SEPARATOR = "----- bird -----"


class BirdPredictions:
    label = "BIRD-SQL’s one JSON object with the SQL for each key"

    def recognises(self, file: GivenFile) -> bool:
        return len(file.records) == 1 and bool(file.fields)

    def read(self, file: GivenFile) -> PredictionFile:
        ((_, record),) = file.records
        if all(isinstance(value, dict | list) for value in record.values()):
            first = next(iter(record))
            problem = f"the prediction {first} is not a text, and there is no pred_sqls."
            raise FileError(file.path, problem)
        return PredictionFile([_prediction(*each) for each in record.items()], keys=None)


def _prediction(key: str, value: Any) -> Prediction:
    if not isinstance(value, str):
        return Prediction((), key.strip())  # BIRD's baseline stores 0 for a failure, others null.
    sql, _, database = value.partition(_SEPARATOR)
    return Prediction((sql.strip(),), key.strip(), database.strip())
