"""BIRD-SQL's execution accuracy: the same set of rows, by Python's equality."""

from birdplay.db.result import Result
from birdplay.db.values import CAST_ERRORS, python_rows


def matches(answer: Result, gold: Result) -> bool:
    """Nothing is rounded, and two empty results match. An array or JSON cell never does."""
    if answer.error or gold.error:
        return False
    try:
        given, wanted = (set(python_rows(each.type_oids, each.rows)) for each in (answer, gold))
    except (*CAST_ERRORS, TypeError):
        return False
    return given == wanted
