"""A division of two whole numbers, which drops the remainder."""

import re
from collections.abc import Iterator

from sqlglot import exp

from birdplay.debugging.explaining.phrases import code, told_apart
from birdplay.debugging.explaining.script import BLOCKS, Script, own
from birdplay.debugging.explanation import Classic
from birdplay.debugging.repair.edit import EditKind

_WHOLE = re.compile(r"-?\d+")
_LONGEST_NAMED = 50
_Example = tuple[int, int, int]
"""The dividend, the divisor, and what the engine makes of them."""


def integer_divisions(answer: Script, right: Script) -> Iterator[Classic]:
    found = list(truncations(answer))
    shared = list(truncations(right)) if found else []
    for division, example in found:
        text = answer.unqualified(division)
        if all(example != other and text != right.unqualified(each) for each, other in shared):
            subject = f"{code(text)} is" if len(text) <= _LONGEST_NAMED else "It does"
            sentence = f"{subject} {in_words(example)}."
            span = answer.span(division)
            yield Classic(
                name="integer_division", kind=EditKind.ARITHMETIC, sentence=sentence, span=span
            )


def in_words(example: _Example) -> str:
    dividend, divisor, quotient = example
    given, exact = told_apart(str(quotient), repr(dividend / divisor))
    numbers = f"{dividend} / {divisor} gives {given}, not {exact}"
    return f"integer division, which drops the remainder: {numbers}"


def truncations(script: Script) -> Iterator[tuple[exp.Div, _Example]]:
    """Each division that loses something on this data, with one row's numbers."""
    for division in script.find(exp.Div) if "/" in script.text else ():
        if (block := division.find_ancestor(*BLOCKS)) and (
            example := _example(script, division, block)
        ):
            yield division, example


def _example(script: Script, division: exp.Div, block: exp.Expr) -> _Example | None:
    parts = zip((division.this, division.expression, division), "ndq", strict=True)
    items = [f"{script.sql(node)} AS divided_{name}" for node, name in parts]
    clause: exp.Expr = division
    while clause.parent and clause.parent is not block:
        clause = clause.parent
    rest = script.rows_of(block, filtered=not isinstance(clause, exp.Where))
    if own(division, exp.AggFunc, exp.Window) and (group := block.args.get("group")):
        # GROUP BY may name the select list's items, by number or by alias.
        items = [*map(script.sql, block.expressions), *items]
        rest += f" {script.sql(group)}"
    result = script.ask(
        f"SELECT divided_n, divided_d, divided_q FROM (SELECT {', '.join(items)} {rest}) "
        "AS divided WHERE divided_q * divided_d <> divided_n LIMIT 20",
        division,
    )
    rows = [[cell or "" for cell in row] for row in result.rows]
    whole = [[*map(int, row)] for row in rows if all(map(_WHOLE.fullmatch, row))]
    # A float that is too large for a fraction is whole as well.
    cut = [(n, d, q) for n, d, q in whole if d and n % d and abs(q) == abs(n) // abs(d) < 10**12]
    return min(cut, key=lambda example: example[2] == 0, default=None)
