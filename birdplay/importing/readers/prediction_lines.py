"""Predictions as Spider's evaluator reads them, one query a line, or as a script of queries."""

import re

from birdplay.db.lexer import split
from birdplay.importing.readers.prediction_entries import of_text
from birdplay.importing.readers.reader import GivenFile
from birdplay.runs.prediction_file import Prediction, PredictionFile, holds_sql

_GOES_ON = re.compile(r"(?im)^[ \t]*(?:from|where|(?:inner |left )?join|group by|order by)\b")


class PredictionLines:
    label = "one query a line, with or without a tab and the database"

    def recognises(self, file: GivenFile) -> bool:
        return not file.values and any(map(holds_sql, [*file.text.split("\n"), file.text]))

    def read(self, file: GivenFile) -> PredictionFile:
        text = file.text.replace("\ufeff", "")
        if queries := _script(text):
            return PredictionFile(queries, "position", "statement")
        lines = text.removesuffix("\n").split("\n")
        is_titled = len(lines) > 2 and not lines[1].strip() and not holds_sql(lines[0])
        return PredictionFile(
            [
                Prediction(line=number, is_gap=True)
                if _is_gap(line.strip()) or (is_titled and number == 1)
                else of_text(line, number)
                for number, line in enumerate(lines, 1)
            ],
            "position",
        )


def _script(text: str) -> list[Prediction]:
    """Its statements, if they span lines and semicolons end them."""
    statements = [each.text for each in split(text)] if _GOES_ON.search(text) else []
    if not all(each.endswith(";") and holds_sql(each) for each in statements):
        return []
    return [Prediction((each,), line=number) for number, each in enumerate(statements, 1)]


def _is_gap(line: str) -> bool:
    """A comment, or the edge of a fence around the whole file, holds no more than an empty line."""
    return not line or line.startswith(("--", "#")) or (line[:3] == "```" and not holds_sql(line))
