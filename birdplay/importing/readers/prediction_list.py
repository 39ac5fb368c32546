"""Predictions as a JSON list of texts, in the order of the tasks."""

from birdplay.importing.readers.prediction_entries import of_text
from birdplay.importing.readers.prediction_records import items_of
from birdplay.importing.readers.prediction_table import of_unnamed_rows
from birdplay.importing.readers.reader import GivenFile
from birdplay.runs.prediction_file import PredictionFile, holds_sql


class PredictionList:
    label = "a JSON list of queries"

    def recognises(self, file: GivenFile) -> bool:
        items, _ = items_of(file)
        return bool(items) and not any(isinstance(item, dict) for _, item in items)

    def read(self, file: GivenFile) -> PredictionFile:
        items, unit = items_of(file)
        rows = [
            ["" if each is None else str(each) for each in item] if isinstance(item, list) else []
            for _, item in items
        ]
        if len(set(map(len, rows))) == 1 and len(rows[0]) > 1:
            # Such as [id, SQL] or [SQL, database], and not the statements of one answer.
            columns = zip(*rows, strict=True)
            if not all(any(map(holds_sql, column)) for column in columns):
                return of_unnamed_rows(rows, unit)
        return PredictionFile([of_text(item, number) for number, item in items], "position", unit)
