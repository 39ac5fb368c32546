"""Predictions as Spider's evaluator reads them, one query a line, or as a script of queries."""

import re
from dataclasses import replace

from birdplay.db.lexer import split
from birdplay.importing.readers.prediction_entries import numbered, of_text
from birdplay.importing.readers.reader import GivenFile
from birdplay.llm.reply_text import split_reasoning
from birdplay.runs.prediction_file import Prediction, PredictionFile, holds_sql

_GOES_ON = re.compile(r"(?im)^[ \t]*(?:from|where|(?:inner |left )?join|group by|order by)\b")
_NUMBER = re.compile(r"(?im)^(?:q(?:uestion)? ?)?(\d+)(?:[.):](?!\d)| (?=select\b|with\b))")
_FENCED = re.compile(r"(?ms)^```\w*[ \t]*\n(.*?)^```")


class PredictionLines:
    label = "one query a line, with or without a tab and the database"

    def recognises(self, file: GivenFile) -> bool:
        lines = _NUMBER.sub("", file.text).split("\n")
        return not file.values and any(map(holds_sql, [*lines, file.text]))

    def read(self, file: GivenFile) -> PredictionFile:
        text = file.text.replace("\ufeff", "")
        if entries := _numbered(text):
            return numbered(entries, "numbered query")
        for unit, cut in (("fence", _fences), ("statement", _script), ("paragraph", _paragraphs)):
            if queries := cut(text):
                entries = [of_text(each, number) for number, each in enumerate(queries, 1)]
                return PredictionFile(entries, "position", unit)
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


def _numbered(text: str) -> list[Prediction]:
    """Each runs from its number to the next, and may begin with its question."""
    title, *parts = _NUMBER.split(text)
    if any(map(holds_sql, title.split("\n"))) or sum(map(holds_sql, parts)) < 2:
        return []
    items = enumerate(zip(parts[::2], parts[1::2], strict=True), 1)
    return [replace(of_text(sql, place), key=str(int(key))) for place, (key, sql) in items]


def _fences(text: str) -> list[str]:
    """One fence is only the edge of the file. One in a model's reasoning is no prediction."""
    fences = _FENCED.findall(text)
    return fences if len(fences) > 1 and not split_reasoning(text)[0] else []


def _script(text: str) -> list[str]:
    """Its statements, if they span lines and semicolons end them."""
    statements = [each.text for each in split(text)] if _GOES_ON.search(text) else []
    is_ended = bool(statements) and statements[0].endswith(";")
    return statements if is_ended and all(map(holds_sql, statements)) else []


def _paragraphs(text: str) -> list[str]:
    """Its queries, if they span lines and only empty lines part them."""
    paragraphs = re.split(r"\n\s*\n", text.strip()) if _GOES_ON.search(text) else []
    return paragraphs if len(paragraphs) > 1 and all(map(holds_sql, paragraphs)) else []


def _is_gap(line: str) -> bool:
    """A comment, or the edge of a fence around the whole file, holds no more than an empty line."""
    return not line or line.startswith(("--", "#")) or (line[:3] == "```" and not holds_sql(line))
