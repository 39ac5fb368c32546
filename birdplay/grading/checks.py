"""Run check queries as data. This decides as their test cases do, which a test holds it to."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from datetime import time as time_of_day
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from typing import Any

from birdplay.db.connection import Connection, remaining
from birdplay.db.result import Limits, Result, TextRow
from birdplay.db.values import CAST_ERRORS, python_rows
from birdplay.errors import InputError
from birdplay.grading.near_rows import first_lacking, has_fractions
from birdplay.grading.testcases.process import Failure
from birdplay.settings import MAX_GRADED_ROWS
from birdplay.tasks.checks import Check, Rows

_EXACT = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP)
_NOISE_PLACES = 6
_KEPT_ROWS = 200
_KEPT_CHARACTERS = 20_000
_APPROXIMATE_TIMES = 25
"""So many times more is kept of fractions that may be off, since no digest can stand for them."""
_FIRST_ROWS = 5
_NAMED_ROWS = 3
_NARROW = 3
_LONGEST_CELL = 60
_QUERY_CANCELED = "57014"
_NOT_UNDERSTOOD = ("42", "SQLITE_ERROR")


def first_failure(
    checks: Sequence[Check], connection: Connection, limits: Limits
) -> Failure | None:
    """They share one time limit."""
    started = time.monotonic()
    for number, check in enumerate(checks, 1):
        result = tried(check, connection, remaining(limits, started))
        if how := mismatch(check, result):
            name = f"Check {number}" + f", “{check.title}”," * bool(check.title)
            return Failure(f"{name} {how}", check.sql, result.timed_out)
    return None


def tried(check: Check, connection: Connection, limits: Limits) -> Result:
    """What its query gives, or the first error. What it wrote is undone."""
    started, limits = time.monotonic(), replace(limits, rows=MAX_GRADED_ROWS)
    for text in ("BEGIN", "SAVEPOINT before_check", *check.write, *filter(None, [check.query])):
        if (result := connection.execute(text, remaining(limits, started))).error:
            break
    if result.timed_out or result.sqlstate == _QUERY_CANCELED or connection.closed:
        return replace(result, error=result.error or "The connection was closed.", timed_out=True)
    connection.execute("ROLLBACK", limits)
    return result if result.error or (check.query and result.columns) else Result()


def mismatch(check: Check, result: Result) -> str | None:
    """How the result is not the expected one, to follow the check's name. None if it is."""
    if result.error:
        expected = check.fails and not result.timed_out
        return None if expected else f"gives an error: {result.error}"
    if check.fails:
        return "expects an error, but there was none."
    try:
        rows = _cells(result, check.places)
    except InputError as error:
        return f"cannot be compared. {error}"
    if len(rows) != check.count:
        count = f"{'over ' * result.truncated}{len(rows):,} row{'s' * (len(rows) != 1)}"
        return f"gives {count}, not {check.count:,}. {_difference(check, rows)}".strip()
    same = _digest(check, rows) == (check.digest or _digest(check, check.rows))
    if check.approximate and not (same or check.digest):
        same = first_lacking(check, rows) is None
    if result.truncated or not same:
        return f"gives other values than expected. {_difference(check, rows)}".strip()
    return None


def expecting(check: Check, result: Result) -> Check:
    """The check with the gold's result as the one that it expects, or an `InputError`."""
    misspelt = (result.sqlstate or "").startswith(_NOT_UNDERSTOOD)
    if result.error and (not check.fails or misspelt or result.timed_out):
        raise InputError(f"After the gold, it gives an error: {result.error}")
    if check.fails and not result.error:
        raise InputError("It expects an error, but after the gold there is none.")
    if result.truncated:
        raise InputError("Its result is too large to compare. Count or sum its rows instead.")
    rows = _cells(result, check.places)
    found = {"columns": tuple(result.names), "count": len(rows), "rows": rows, "digest": ""}
    times = _APPROXIMATE_TIMES if check.approximate and has_fractions(rows) else 1
    if len(rows) > _KEPT_ROWS * times or len(repr(rows)) > _KEPT_CHARACTERS * times:
        first = tuple(tuple(map(_shortened, row)) for row in rows[:_FIRST_ROWS])
        found |= {"rows": first, "digest": _digest(check, rows)}
    return check.model_copy(update=found)


def _cells(result: Result, places: int) -> Rows:
    try:
        rows = python_rows(result.type_oids, result.rows)
        return tuple(
            tuple(each if isinstance(each, str | None) else _spelled(each, places) for each in row)
            for row in rows
        )
    except CAST_ERRORS as error:
        raise InputError(f"One of its values must be cast to text: {error}") from None


def _spelled(value: Any, places: int) -> str:
    """Values that differ only in their type, or in the zone that shows them, come out alike."""
    match value:
        case str() | bool() | None:
            return json.dumps(value, ensure_ascii=False)
        case int() | float() | Decimal():
            number = Decimal(str(value))
            # The first rounding keeps 2.67499999999 and 2.675 together in the second.
            for each in (places + _NOISE_PLACES, places) if number.is_finite() else ():
                number = _EXACT.quantize(number, Decimal(1).scaleb(-each))
            return format(_EXACT.normalize(_EXACT.plus(number)), "f")
        case dict():
            pairs = (f"{_spelled(k, places)}: {_spelled(value[k], places)}" for k in sorted(value))
            return f"{{{', '.join(pairs)}}}"
        case list():
            return f"[{', '.join(_spelled(each, places) for each in value)}]"
        case bytes():
            return f"\\x{value.hex()}"
        case datetime() if value.tzinfo:
            return _spelled(value.astimezone(UTC).replace(tzinfo=None), places)
        case date() | time_of_day() | timedelta():
            return str(value).replace(" 00:00:00", "")
    raise ValueError("it is a range.")


def _digest(check: Check, rows: Rows) -> str:
    lines, columns = [list(map(json.dumps, row)) for row in rows], []
    if check.any_column_order:
        columns = sorted(map(sorted, zip(*lines, strict=False)))
        lines = list(map(sorted, lines))
    form = [lines if check.ordered else sorted(lines), columns]
    return hashlib.sha256(json.dumps(form).encode()).hexdigest()


def _difference(check: Check, rows: Rows) -> str:
    if rows and check.rows and len(rows[0]) != len(check.rows[0]):
        return f"The number of its columns is {len(rows[0])}, not {len(check.rows[0])}."
    if check.digest:
        return ""
    if check.approximate and has_fractions(check.rows):
        row = first_lacking(check, rows)
        return f"The first that is missing: {_named([row])}." if row else ""

    def lacking(these: Rows, those: Rows) -> Iterable[TextRow]:
        left = Counter(map(form, those))
        for row in these:
            left[form(row)] -= 1
            if left[form(row)] < 0:
                yield row

    def form(row: TextRow) -> TextRow:
        return tuple(sorted(row, key=repr)) if check.any_column_order else row

    missing, extra = list(lacking(check.rows, rows)), list(lacking(rows, check.rows))
    if changed := _changed_cells(check, missing, extra):
        return changed
    sides = {"Missing": missing, "Not expected": extra}
    said = [f"{name}: {_named(each)}." for name, each in sides.items() if each]
    return " ".join(said) or "They are in another order."


def _changed_cells(check: Check, missing: list[TextRow], extra: list[TextRow]) -> str:
    """For wide rows that their first column pairs off, in which a change is hard to spot."""
    found = {row[0]: row for row in extra}
    paired = len(found) == len(extra) == len(missing) and {e[0] for e in missing} == found.keys()
    if check.any_column_order or len(check.columns) <= _NARROW or not (missing and paired):
        return ""
    said = [
        f"Where {check.columns[0]} is {_shown(row[0])}, {name} is {_shown(got)}, not {_shown(own)}."
        for row in missing
        for name, own, got in zip(check.columns, row, found[row[0]], strict=False)
        if own != got
    ]
    more = f" {len(said) - _NAMED_ROWS:,} more differ." * (len(said) > _NAMED_ROWS)
    return " ".join(said[:_NAMED_ROWS]) + more


def _named(rows: Sequence[TextRow]) -> str:
    more = f" and {len(rows) - _NAMED_ROWS:,} more" * (len(rows) > _NAMED_ROWS)
    return ", ".join(f"({', '.join(map(_shown, row))})" for row in rows[:_NAMED_ROWS]) + more


def _shown(cell: str | None) -> str:
    return "NULL" if cell is None else str(_shortened(cell))


def _shortened(cell: str | None) -> str | None:
    return f"{cell[:_LONGEST_CELL]}…" if cell and len(cell) > _LONGEST_CELL else cell
