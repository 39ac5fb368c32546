"""Predictions as BIRD-Interact's harness writes them, a record for each task."""

from typing import Any

from pydantic import field_validator

from birdplay.errors import FileError
from birdplay.importing.readers.reader import GivenFile
from birdplay.runs.matching import Prediction, PredictionFile
from birdplay.tasks.task import FileRecord
from birdplay.tasks.textfiles import validate


class _Line(FileRecord):
    instance_id: str = ""
    selected_database: str = ""
    pred_sqls: tuple[str, ...] = ()

    @field_validator("pred_sqls", mode="before")
    @classmethod
    def _only_texts(cls, value: Any) -> list[str]:
        values = value if isinstance(value, list) else [value]
        return [each for each in values if isinstance(each, str)]


class HarnessPredictions:
    label = "JSON Lines with instance_id and pred_sqls"

    def recognises(self, file: GivenFile) -> bool:
        return not file.fields.isdisjoint({"instance_id", "pred_sqls"})

    def read(self, file: GivenFile) -> PredictionFile:
        found = []
        for line, record in file.records:
            if "pred_sqls" not in (name.strip().lower() for name in record):
                raise FileError(file.path, "the field pred_sqls is missing.", line)
            each = validate(_Line, record, file.path, line)
            found.append(
                Prediction(each.pred_sqls, each.instance_id.strip(), each.selected_database, line)
            )
        return PredictionFile(found, keys="id")
