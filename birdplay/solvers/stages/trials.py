"""Run each distinct SQL text once, read-only, and keep what it takes to compare the results."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from decimal import MAX_PREC, Context, Decimal
from functools import lru_cache

from birdplay.db import lexer
from birdplay.db.grid import Grid
from birdplay.db.result import Limits, Result
from birdplay.db.snapshot import MOST_IDLE_READERS, Snapshot
from birdplay.db.values import NUMBER_TYPES, NumberText
from birdplay.settings import MAX_SQL_CHARACTERS
from birdplay.solvers.stages.records import Trial

_KEPT_ROWS = 10
_KEPT_CHARACTERS = 100
_EXACT = Context(prec=MAX_PREC)


class Trials:
    """It adds to `known`, and keeps so many `rows` of each result. For one thread at a time."""

    def __init__(
        self, known: list[Trial], snapshot: Snapshot, limits: Limits, rows: int = _KEPT_ROWS
    ) -> None:
        self.known = known
        self._rows = rows
        self._snapshot = snapshot
        self._limits = limits
        self._places = {self._key(trial.sql): place for place, trial in enumerate(known)}

    def of(self, texts: Sequence[str]) -> list[int]:
        """Each text's place in `known`."""
        keys = list(map(self._key, texts))
        new: dict[tuple[str, ...], str] = {}
        for key, text in zip(keys, texts, strict=True):
            if key not in self._places:
                new.setdefault(key, text)
        with ThreadPoolExecutor(MOST_IDLE_READERS) as pool:
            for key, trial in zip(new, pool.map(self._try, new.values()), strict=True):
                self._places[key] = len(self.known)
                self.known.append(trial)
        return [self._places[key] for key in keys]

    def _key(self, sql: str) -> tuple[str, ...]:
        return _words(sql, self._snapshot.dialect)

    def _try(self, sql: str) -> Trial:
        if len(sql) > MAX_SQL_CHARACTERS:
            error = f"The SQL is over the limit of {MAX_SQL_CHARACTERS:,} characters."
            return Trial(sql=sql, error=error)
        result = self._snapshot.query(sql, self._limits)
        if result.error:
            return Trial(sql=sql, error=result.error, timed_out=result.timed_out)
        numeric = [oid in NUMBER_TYPES for oid in result.type_oids]
        comparable = [json.dumps(list(map(_comparable, row, numeric))) for row in result.rows]
        return Trial(
            sql=sql,
            digest=_digest(result.truncated, sorted(set(comparable))),
            ordered=_digest(result.truncated, comparable),
            rows=len(result.rows),
            empty=all(cell is None for row in result.rows for cell in row),
            grid=first_rows(result, self._rows),
        )


def first_rows(result: Result, most: int) -> Grid:
    """With long cells cut short."""
    grid = Grid.of(result, most)
    return grid.model_copy(update={"rows": tuple(tuple(map(_shortened, r)) for r in grid.rows)})


@lru_cache(maxsize=256)
def _words(sql: str, dialect: str) -> tuple[str, ...]:
    """Spacing, comments and the case of what is not quoted make no new query."""
    return tuple(
        token.lower() if token.isidentifier() and token.isascii() else token
        for statement in lexer.split(sql, dialect)
        for token in (*statement.tokens, ";")
    )


def _shortened(cell: str | None) -> str | None:
    return f"{cell[:_KEPT_CHARACTERS]}…" if cell and len(cell) > _KEPT_CHARACTERS else cell


def _digest(truncated: bool, rows: list[str]) -> str:
    return hashlib.sha256(repr((truncated, rows)).encode()).hexdigest()[:16]


def _comparable(cell: str | None, numeric: bool) -> object:
    """2.50 is 2.5, and neither is the text "2.5"."""
    if cell is None or not (numeric or isinstance(cell, NumberText)):
        return cell
    return [str(Decimal(cell).normalize(_EXACT) or 0)]
