"""The separator and the quoting of a CSV file."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import duckdb

from birdplay.db.catalog import literal
from birdplay.importing.sheets.engine import Engine
from birdplay.settings import MAX_RESULT_BYTES

SEPARATOR_LINE = re.compile(r'(?i)"?sep=(.)"?[,;\t]*\n')
"""Excel's own way to name the separator."""
_OTHER_SEPARATORS = ";\t|"
_NOT_SEPARATING = re.compile(r"(?<=[0-9]),(?=[0-9])|,(?= )")
_SNIFFED_LINES = 200


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    quote: str = '"'
    escape: str = '"'

    def records(self, lines: Iterable[str], *, strict: bool = False) -> Iterator[list[str]]:
        csv.field_size_limit(MAX_RESULT_BYTES)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote or None,
            escapechar="\\" if self.escape == "\\" else None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )


def sniff(engine: Engine, start: str) -> Dialect:
    """`start` is the file's first lines."""
    named = SEPARATOR_LINE.match(start)
    separator = named[1] if named else _separator(engine, start)
    candidates = [Dialect(separator)] + [Dialect(separator, escape="\\")] * ('\\"' in start)
    if separator == "\t":
        candidates.append(Dialect(separator, "", ""))
    return next((each for each in candidates if _reads(each, start)), candidates[0])


def _separator(engine: Engine, start: str) -> str:
    """The sniffer takes decimal commas and prose for separators, so it first sees none."""
    sample = "".join(io.StringIO(start).readlines()[:_SNIFFED_LINES])
    if not any(each in sample for each in _OTHER_SEPARATORS):
        return ","
    masked = _NOT_SEPARATING.sub(".", sample)
    lines = [line for line in masked.split("\n") if line.strip()]
    in_every_line = [each for each in _OTHER_SEPARATORS if all(each in line for line in lines)]
    for text, is_tidy in ((masked, True), (sample, True), (masked, False)):
        if not is_tidy and len(in_every_line) == 1:
            return in_every_line[0]
        (path := engine.place()).write_text(text, encoding="utf-8", newline="")
        with suppress(duckdb.Error):
            ((separator, skipped, width),) = engine.rows(
                f"""SELECT Delimiter, SkipRows, len(Columns) FROM sniff_csv({literal(str(path))},
                all_varchar = true, quote = '"', null_padding = {not is_tidy},
                strict_mode = {is_tidy})"""
            )
            is_usual = separator in text and separator in _OTHER_SEPARATORS + ","
            if is_usual and width > 1 and not (is_tidy and skipped):
                return str(separator)
    return max("," + _OTHER_SEPARATORS, key=masked.count)


def _reads(dialect: Dialect, start: str) -> bool:
    try:
        list(dialect.records(io.StringIO(start), strict=True))
    except csv.Error as error:
        return "end of data" in str(error)  # The sample may end inside a cell.
    return True
