"""A check query with the result that it expects, and the test case that stands for it in a file.

A test case counts as a check only if it is, letter for letter, what `as_test` writes for the data
inside it. So birdplay can run the data in place of the code, and the two cannot disagree.
"""

import ast
from collections.abc import Iterable, Sequence
from functools import lru_cache
from importlib.resources import files

from pydantic import BaseModel, ConfigDict, Field

from birdplay.settings import MAX_GRADED_ROWS
from birdplay.tasks import fields
from birdplay.tasks.textfiles import Record

CHECKS_FIELD = "checks"
"""Beside `test_cases`, the same checks as plain data for other programs. It never judges."""
DEFAULT_PLACES = 4
STORED_PLACES = 9
"""For the values in a table, whose types leave an answer no choice in rounding."""
Rows = tuple[tuple[str | None, ...], ...]
# Exported datasets hold this text, so it must never change. A new format needs a new file.
_HEAD, _TAIL = files(__package__).joinpath("check_test.txt").read_text("utf-8").split("<CHECK>")


class Check(BaseModel):
    """Its fields and their order are part of the format."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    title: str = ""
    write: tuple[str, ...] = ()
    """Statements that run before the query. They are undone before the next check."""
    query: str = ""
    fails: bool = False
    """Whether it expects an error, in place of rows."""
    ordered: bool = False
    any_column_order: bool = False
    places: int = Field(DEFAULT_PLACES, ge=0, le=STORED_PLACES)
    approximate: bool = False
    """Whether a fraction may be off by a little. It has no effect beside a `digest`."""
    columns: tuple[str, ...] = ()
    """Only to be shown."""
    count: int = Field(0, ge=0, le=MAX_GRADED_ROWS)
    rows: Rows = ()
    digest: str = ""
    """Of a result that is too large to keep. `rows` are then only its first."""

    @property
    def sql(self) -> str:
        return ";\n".join(each.rstrip("; \n") for each in (*self.write, self.query) if each)

    def as_test(self) -> str:
        data = self.model_dump(mode="json").items()
        return _HEAD + "".join(f"        {name!a}: {value!a},\n" for name, value in data) + _TAIL


def checks_in(tests: Iterable[str]) -> tuple[Check, ...]:
    """Empty if any of the tests is other code."""
    found = [_check_in(each) for each in tests]
    return tuple(filter(None, found)) if all(found) else ()


@lru_cache(maxsize=4096)
def _check_in(test: str) -> Check | None:
    if not (test.startswith(_HEAD) and test.endswith(_TAIL)):
        return None
    try:
        check = Check.model_validate(ast.literal_eval(f"{{{test[len(_HEAD) : -len(_TAIL)]}}}"))
        return check if check.as_test() == test else None
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def put_checks(record: Record, goal: Sequence[str], checks: Sequence[Check]) -> None:
    """In both forms. `goal` is the path of the phase's fields in the record."""
    fields.put(record, (*goal, "test_cases"), [each.as_test() for each in checks])
    if checks or fields.get(record, (*goal, CHECKS_FIELD)):
        fields.put(record, (*goal, CHECKS_FIELD), [e.model_dump(mode="json") for e in checks])
