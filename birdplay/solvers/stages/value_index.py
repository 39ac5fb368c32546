"""A database's text values, found by similarity through MinHash and locality-sensitive hashing.

The bands lie in one array. datasketch's own index keeps a set for each value and band, which takes
gigabytes for a large database, and can be saved only by pickling.
"""

import io
import json
import re
import zipfile
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import datasketch
import numpy as np
from numpy.typing import NDArray

from birdplay.db.catalog import Table
from birdplay.db.result import Limits
from birdplay.db.snapshot import Snapshot
from birdplay.errors import CancelledError
from birdplay.settings import MAX_INDEXED_CHARACTERS, MAX_INDEXED_VALUES
from birdplay.solvers.stages.schema import Examples
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.textfiles import write_whole

EXAMPLES = 3
_PERMUTATIONS = 128
_BANDS, _ROWS = 25, 5
"""What datasketch finds best for that many permutations and a threshold of 0.5."""
_MIXERS = np.array([1, 0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F], np.uint32)
_HITS = 20
_STAMP = f"1 {datasketch.__version__} {MAX_INDEXED_VALUES} {MAX_INDEXED_CHARACTERS}"
_TEXT_TYPE = re.compile(r"(?!.*\]$).*(char|text|clob|string|^any$)")
_ENUMS = "SELECT format_type(oid, NULL) FROM pg_type WHERE typtype = 'e'"

Value = tuple[str, str, str]
"""The `sql_name`s of a table and a column, and the text."""


@dataclass(frozen=True)
class ValueIndex:
    values: Sequence[Value]
    """In each column, the commonest come first."""
    bands: NDArray[np.uint32]
    partial: Sequence[str]
    """The columns that are only partly indexed."""

    @classmethod
    def cached(
        cls, path: Path, snapshot: Snapshot, tables: Sequence[Table], limits: Limits
    ) -> "ValueIndex":
        """A file that is missing, damaged or stale is made anew."""
        unreadable = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile)
        with suppress(*unreadable), path.open("rb") as file, np.load(file) as saved:
            stamp, values, partial = json.loads(saved["values"].tobytes())
            if stamp == _STAMP:
                return cls(list(map(tuple, values)), saved["bands"], partial)
        index, failed = cls._build(snapshot, tables, limits)
        # A time-out may be the machine's doing, and the search can do without a cache.
        with suppress(OSError):
            if not failed:
                index._save(path)
        return index

    @cached_property
    def examples(self) -> Examples:
        found: dict[tuple[str, str], list[str]] = {}
        for table, column, text in self.values:
            if len(own := found.setdefault((table, column), [])) < EXAMPLES:
                own.append(text)
        return found

    def like(self, keyword: str, columns: Container[tuple[str, str]] | None = None) -> list[Value]:
        """In those columns or in all. The most similar first, by the 3-grams that they share."""
        wanted = _grams(keyword)

        def similarity(value: Value) -> float:
            grams = _grams(value[2])
            return len(grams & wanted) / len(grams | wanted)

        places = np.flatnonzero((self.bands == next(_bands([keyword]))).any(axis=1)).tolist()
        hits = (self.values[place] for place in places)
        own = (each for each in hits if columns is None or each[:2] in columns)
        return sorted(own, key=similarity, reverse=True)[:_HITS]

    @classmethod
    def _build(
        cls, snapshot: Snapshot, tables: Sequence[Table], limits: Limits
    ) -> tuple["ValueIndex", bool]:
        postgres = snapshot.dialect is Dialect.POSTGRES
        enums = {row[0] for row in snapshot.query(_ENUMS, limits).rows} if postgres else set()
        columns = [
            (table, column)
            for table in tables
            for column in table.columns
            if not table.is_view and (_TEXT_TYPE.match(column.type) or column.type in enums)
        ]
        values: list[Value] = []
        partial, failed = [], False
        for number, (table, column) in enumerate(columns):
            share = (MAX_INDEXED_VALUES - len(values)) // (len(columns) - number)
            text = f"CAST({column.sql_name} AS text)"
            result = snapshot.query(
                f"SELECT {text} FROM {table.quoted} WHERE length(trim({text})) > 0 "
                f"AND length({text}) <= {MAX_INDEXED_CHARACTERS} "
                f"GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {share + 1}",
                replace(limits, rows=share, drain=True),
            )
            values += [(table.sql_name, column.sql_name, str(row[0])) for row in result.rows]
            if result.truncated or result.error:
                partial.append(f"{table.name}.{column.name}")
            failed |= result.timed_out
        bands = np.empty((len(values), _BANDS), np.uint32)
        for place, each in enumerate(_bands(value[2] for value in values)):
            if limits.cancel and limits.cancel.is_set():
                raise CancelledError
            bands[place] = each
        return cls(values, bands, partial), failed

    def _save(self, path: Path) -> None:
        text = json.dumps([_STAMP, self.values, self.partial]).encode()
        np.savez(content := io.BytesIO(), bands=self.bands, values=np.frombuffer(text, np.uint8))
        path.parent.mkdir(exist_ok=True)
        write_whole(path, content.getvalue())


def _grams(text: str) -> set[bytes]:
    """The padding gives even one letter a 3-gram of its own."""
    padded = f" {text.strip().casefold()} "
    return {padded[start : start + 3].encode() for start in range(max(1, len(padded) - 2))}


def _bands(texts: Iterable[str]) -> Iterator[NDArray[np.uint32]]:
    for each in datasketch.MinHash.generator(map(_grams, texts), num_perm=_PERMUTATIONS):
        yield each.hashvalues[: _BANDS * _ROWS].astype(np.uint32).reshape(_BANDS, _ROWS) @ _MIXERS
