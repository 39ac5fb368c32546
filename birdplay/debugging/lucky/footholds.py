"""Changes that tell nothing by themselves, but give a second change something to work on."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from sqlglot import exp

from birdplay.debugging.lucky.clues import Comparison, sides
from birdplay.debugging.lucky.copies import Copier
from birdplay.debugging.lucky.fields import origins
from birdplay.debugging.lucky.focus import Focus
from birdplay.debugging.lucky.probes import probe
from birdplay.debugging.lucky.query import Query, conjuncts
from birdplay.debugging.lucky.rows import Change, Changes, Row, inserts, merged

_FAMILIES = 3


def footholds(focus: Focus, felt: Sequence[Changes]) -> list[Changes]:
    """Those that give a query rows where it has none, new rows, and changes that were `felt`."""
    found = [merged(_to_pass(focus, query)) for query in focus.clues.queries]
    firsts = {row.relation: row for row in reversed(focus.ranks)}
    for row in sorted(firsts.values(), key=lambda each: not each.relation.children)[:_FAMILIES]:
        found.append(inserts(Copier(focus, distinct=True).family(row, 1)))
    for field in focus.clues.peers:
        if field.relation in firsts and (partners := focus.unused(field)):
            row = firsts[field.relation]
            found.append(inserts([Copier(focus).copy(row, field.put(row, partners[0]))]))
    turns = zip_longest(found, felt)
    return list(dict.fromkeys(filter(None, chain.from_iterable(turns))))


def _to_pass(focus: Focus, query: Query) -> Iterator[Change]:
    """Make the row that passes the most filters pass the rest."""
    now: dict[Row, Row] = {}
    for select in query.selects:
        tests = [t for t in conjuncts(select.args.get("where")) if not _is_join(t)]
        marks = [exp.case().when(test, "1").else_("0") for test in tests]
        if not marks:
            continue
        total: exp.Expr = exp.Literal.number(0)
        for mark in marks:
            total += mark
        best = exp.Ordered(this=total, desc=True)
        asked = probe(
            focus.trials, query, select, without=tests, values=marks, ungrouped=True, first=best
        )
        for sample in asked[:1]:
            joined = sample.joined(focus.trials)
            for test in (t for t, mark in zip(tests, sample.values, strict=True) if mark == "0"):
                column = test.find(exp.Column)
                if column and (row := joined.get(column.table)):
                    before = now.get(row, row)
                    now[row] = _passing(focus, query, test, before)
                    yield Change(before, now[row])


def _is_join(test: exp.Expr) -> bool:
    return isinstance(test, exp.EQ) and all(
        isinstance(each, exp.Column) for each in (test.left, test.right)
    )


def _passing(focus: Focus, query: Query, test: exp.Expr, row: Row) -> Row:
    test = test.unnest()
    if isinstance(test, exp.Connector):
        row = _passing(focus, query, test.left, row)
        return row if isinstance(test, exp.Or) else _passing(focus, query, test.right, row)
    field = next((f for f in origins(query, test) if f.relation is row.relation), None)
    if not field:
        return row
    domain, cell = focus.domain(field, row), field.get(row)
    if isinstance(test, exp.Not | exp.NEQ) or test.args.get("negate"):
        return field.put(row, domain.another(cell, 1))
    if isinstance(test, exp.Is) and isinstance(test.expression, exp.Null):
        return field.put(row, None)
    for left, right in sides(test):
        comparison = Comparison(query, test, left, right, disputed=False)
        for constant in (c for s in (right, left) for c in focus.clues.constants_in(comparison, s)):
            for value in filter(domain.fits, domain.near(constant, cell)):
                return field.put(row, value)
    return row
