"""A value that the column never holds, and the nearest that it does."""

import re
from collections.abc import Iterator

from rapidfuzz import fuzz, process
from sqlglot import exp

from birdplay.db import catalog
from birdplay.db.result import Result
from birdplay.db.values import NUMBER_TYPES
from birdplay.debugging.explaining.classics.quoted_string import is_double_quoted
from birdplay.debugging.explaining.phrases import code, listed, value
from birdplay.debugging.explaining.script import Script
from birdplay.debugging.explanation import Classic
from birdplay.debugging.repair.edit import EditKind
from birdplay.settings import MAX_COMPARED_VALUES

_INVALID_INPUT = "22P02"
"""PostgreSQL's refusal of a word that an enum lacks."""
_FEW_VALUES = 5
_LEAST_LIKENESS = 75
_Test = tuple[exp.Expr, exp.Expr, exp.Expr]
"""A condition, what it tests, and the literal that it tests it against."""


def absent_literals(answer: Script, right: Script) -> Iterator[Classic]:
    if not (tests := list(_tests(answer))):
        return
    shared = {_key(*each) for each in _tests(right)}
    for test in tests:
        if _key(*test) not in shared and (sentence := _if_absent(answer, *test)):
            span = answer.span(test[0])
            yield Classic(
                name="absent_literal", kind=EditKind.LITERAL, sentence=sentence, span=span
            )


def _tests(script: Script) -> Iterator[_Test]:
    for test in script.find(exp.EQ, exp.NEQ, exp.In, exp.Like, exp.ILike):
        if isinstance(test.parent, exp.Update | exp.OnConflict):  # An assignment.
            continue
        pairs = [(test.this, each) for each in test.expressions or [test.expression] if each]
        if isinstance(test, exp.EQ | exp.NEQ):
            pairs.append((test.expression, test.this))
        for subject, other in pairs:
            is_text = is_double_quoted(script, other) and not script.owner(other)
            per_row = subject.find(exp.Column) and not subject.find(exp.AggFunc, exp.Query)
            if per_row and (is_text or isinstance(other, exp.Literal)):
                yield test, subject, other


def _key(test: exp.Expr, subject: exp.Expr, literal: exp.Expr) -> tuple[object, ...]:
    names = tuple(each.name.lower() for each in subject.find_all(exp.Column))
    kind = type(test) if isinstance(test, exp.Like | exp.ILike) else None
    return kind, type(subject), names, literal.name, literal.is_number


def _if_absent(script: Script, test: exp.Expr, subject: exp.Expr, literal: exp.Expr) -> str:
    source, *others = map(script.owner, subject.find_all(exp.Column))
    if not source or any(each is not source for each in others):
        return ""
    if isinstance(test.parent, exp.Escape):
        return ""
    column, table = script.sql(subject), script.alone(source)
    typed = literal.name if literal.is_number else catalog.literal(literal.name)
    is_pattern = isinstance(test, exp.Like | exp.ILike)

    def values(condition: str, rest: str) -> Result:
        return script.ask(f"SELECT {column} FROM {table} WHERE {condition} {rest}", source)

    held = values(f"{column} {test.key.upper() if is_pattern else '='} {typed}", "LIMIT 1")
    if held.rows or (held.error and held.sqlstate != _INVALID_INPUT):
        return ""
    name = code(script.unqualified(subject))
    if is_pattern:
        never = f"No value of {name} matches {code(typed)}"
    else:
        never = f"{name} never holds {code(typed)}"
        never = f"The column {never}" if isinstance(subject, exp.Column) else never
    folded = catalog.literal(literal.name.strip().lower())
    spelled = f"lower(trim(CAST({column} AS TEXT))) {'LIKE' if is_pattern else '='} {folded}"
    if (found := values(spelled, "LIMIT 1")).rows:
        return f"{never}; {_nearest(found, 0, is_pattern)}."
    known = f"{column} IS NOT NULL"
    found = values(known, f"GROUP BY 1 ORDER BY 1 LIMIT {MAX_COMPARED_VALUES + 1}")
    if not found.rows:
        return "" if found.error else f"{never}, nor any other value."
    if literal.is_number and found.type_oids[0] in NUMBER_TYPES:
        closest = values(known, f"ORDER BY abs({column} - {typed}), 1 LIMIT 1")
        return f"{never}; {_nearest(closest, 0, is_pattern)}." if closest.rows else f"{never}."
    return f"{never}; {_among(found, literal.name.strip('%'), is_pattern)}."


def _among(found: Result, text: str, is_pattern: bool) -> str:
    cells = [row[0] or "" for row in found.rows]
    scorer = fuzz.WRatio if is_pattern else _likeness
    _, likeness, row = process.extract(text, cells, scorer=scorer, processor=str.casefold, limit=1)[
        0
    ]
    if likeness < _LEAST_LIKENESS and len(cells) <= _FEW_VALUES:
        return f"it holds only {listed(code(value(found, n)) for n in range(len(cells)))}"
    if len(cells) > MAX_COMPARED_VALUES:
        return (
            f"of its first {MAX_COMPARED_VALUES:,} values, the nearest is {code(value(found, row))}"
        )
    return _nearest(found, row, is_pattern)


def _likeness(text: str, cell: str, **_: object) -> float:
    """A value that goes on from the text, as a time does from its day, is as near as a typo."""
    likeness = fuzz.ratio(text, cell)
    if len(numbers := _numbers(text)) > 2 and numbers == _numbers(cell):  # A date, spelled anew.
        return 99 + likeness / 100
    return 90 + likeness / 10 if text and cell.startswith(text) else likeness


def _numbers(text: str) -> list[str]:
    return sorted(each.lstrip("0") for each in re.findall(r"\d+", text))


def _nearest(found: Result, row: int, is_pattern: bool) -> str:
    return f"the nearest {'' if is_pattern else 'that it does '}is {code(value(found, row))}"
