"""NOT IN over a list that holds a NULL, which is true of no row."""

from collections.abc import Iterator

from sqlglot import exp

from birdplay.debugging.explaining.phrases import code, count
from birdplay.debugging.explaining.script import Script
from birdplay.debugging.explanation import Classic
from birdplay.debugging.repair.edit import EditKind

_WHY = "and nothing is known to differ from NULL, so the condition is never true"


def not_in_nulls(answer: Script, right: Script) -> Iterator[Classic]:
    found = list(_over_nulls(answer))
    for test, what in found if found and len(found) > len(list(_over_nulls(right))) else ():
        words = "NOT IN" if isinstance(test, exp.In) else "<> ALL"
        sentence = f"{code(words)} meets a NULL: {what}, {_WHY}."
        span = answer.span(test)
        yield Classic(name="not_in_null", kind=EditKind.NULLS, sentence=sentence, span=span)


def _over_nulls(script: Script) -> Iterator[tuple[exp.Expr, str]]:
    for test in script.find(exp.In, exp.NEQ):
        if isinstance(test, exp.In) and _is_negated(test):
            query = test.args.get("query")
        elif isinstance(test.expression, exp.All):
            query = test.expression.this
        else:
            continue
        if any(isinstance(each, exp.Null) for each in test.expressions):
            yield test, "its list holds one"
        elif isinstance(query, exp.Query):
            inner = query.unnest()
            listed = {"listed(item)": script.sql(inner)}
            rows = script.ask("SELECT count(*) - count(item) FROM listed", test, **listed).rows
            if nulls := int(rows[0][0] or 0) if rows else 0:
                item = code(script.unqualified(query.selects[0].unalias()))
                yield test, f"{item} is NULL in {count(nulls)} of the subquery"


def _is_negated(test: exp.Expr) -> bool:
    above = test.parent
    while isinstance(above, exp.Paren):
        above = above.parent
    return isinstance(above, exp.Not)
