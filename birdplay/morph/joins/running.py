"""SQLMorph's own check of an expansion: that it runs, and returns something."""

from contextlib import suppress

from birdplay.db.result import Limits, Result
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.morph.records import DiscardedError, Fate
from birdplay.morph.source import Source
from birdplay.settings import MAX_EXPANSION_SECONDS, MAX_QUERY_ROWS


def limits(source: Source) -> Limits:
    seconds = min(MAX_EXPANSION_SECONDS, source.runtime.settings.sql_timeout)
    return Limits(seconds, MAX_QUERY_ROWS, cancel=source.cancel, gentle=True)


def result_of(source: Source, setup: PhaseSetup, sql: str, *, aggregates: bool = False) -> Result:
    """Or a `DiscardedError`."""
    result = source.run(setup, (sql,), limits(source))
    if result.error:
        raise DiscardedError(Fate.ERROR, result.error)
    if result.truncated:
        raise DiscardedError(Fate.TOO_LARGE, f"It returns over {len(result.rows):,} rows.")
    if not result.rows:
        raise DiscardedError(Fate.EMPTY, "It returns no rows.")
    cells = [cell for row in result.rows for cell in row]
    if aggregates and len(cells) == 1 and _is_nothing(cells[0]):
        raise DiscardedError(Fate.EMPTY, f"Its one aggregate is {cells[0] or 'NULL'}.")
    return result


def returns(result: Result) -> str:
    return f"It returns {len(result.rows):,} row{'s' * (len(result.rows) != 1)}."


def _is_nothing(cell: str | None) -> bool:
    with suppress(ValueError):
        return cell is None or float(cell) == 0
    return False
