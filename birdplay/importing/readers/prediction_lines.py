"""Predictions as Spider's evaluator reads them: one query a line."""

from dataclasses import replace

from birdplay.importing.readers.prediction_entries import of_texts
from birdplay.importing.readers.reader import GivenFile
from birdplay.runs.prediction_file import PredictionFile, holds_sql


class PredictionLines:
    label = "one query a line, with or without a tab and the database"

    def recognises(self, file: GivenFile) -> bool:
        return not file.values and any(map(holds_sql, file.text.split("\n")))

    def read(self, file: GivenFile) -> PredictionFile:
        lines = [line.lstrip("\ufeff") for line in file.text.removesuffix("\n").split("\n")]
        entries = of_texts(list(enumerate(lines, 1)))
        return PredictionFile(
            [
                replace(entry, sql=(), is_gap=True) if _is_gap(line.strip()) else entry
                for line, entry in zip(lines, entries, strict=True)
            ],
            keys="position",
        )


def _is_gap(line: str) -> bool:
    """A comment, or the edge of a fence around the whole file, holds no more than an empty line."""
    return not line or line.startswith(("--", "#")) or (line[:3] == "```" and not holds_sql(line))
