"""Bring a worked-out value, such as a ratio, a sum or a count, to what it is compared with.

The engine does the arithmetic. A row is changed a little, the gap between the two sides is
measured again, and the secant method says how far to go.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial

from sqlglot import exp

from birdplay.debugging.lucky.clues import BOUNDS, EQUALITIES, Comparison
from birdplay.debugging.lucky.copies import Copier
from birdplay.debugging.lucky.fields import Field, definitions, origins
from birdplay.debugging.lucky.focus import Focus
from birdplay.debugging.lucky.probes import Sample, behind, probe
from birdplay.debugging.lucky.query import Query, conjuncts, is_aggregate, own
from birdplay.debugging.lucky.rows import Change, Changes, Row, inserts
from birdplay.debugging.lucky.schema import Relation
from birdplay.debugging.lucky.values import Kind, amount_of
from birdplay.settings import MAX_WITNESS_ROWS

_NEAREST = 3
_ROUNDS = 4
_MOST_DESCENDANTS = 20
_TEN, _YEAR = Decimal(10), Decimal("365.25") * 24 * 3600
_Measure = Callable[[Changes], list[Sample]]


def on_boundaries(focus: Focus, *, only_disputed: bool = False) -> Iterator[Changes]:
    for comparison in focus.clues.comparisons:
        if only_disputed and not comparison.disputed:
            return
        if isinstance(comparison.node, (*BOUNDS, *EQUALITIES, exp.Between)):
            place, sides = _where_it_is_worked_out(comparison.query, comparison)
            yield from _of_comparison(focus, comparison, place, sides)
            if place is not comparison.node:  # Only here are the other filters known.
                sides = [comparison.left, comparison.right]
                yield from _of_comparison(focus, comparison, comparison.node, sides)


def _of_comparison(
    focus: Focus, comparison: Comparison, place: exp.Expr, sides: list[exp.Expr]
) -> Iterator[Changes]:
    query = comparison.query
    select = place.find_ancestor(exp.Select)
    plain = all(isinstance(each, exp.Column | exp.Literal) for each in sides)
    if not select or (plain and not isinstance(comparison.node, BOUNDS)):
        return
    grouped = any(is_aggregate(node) for side in sides for node in own(side) if not _asks(side))
    tests = [each for name in ("where", "having") for each in conjuncts(select.args.get(name))]
    without = [test for test in tests if any(node is place for node in test.walk())]
    ask = partial(probe, focus.trials, query, select, without=without, values=sides)

    def measure(changes: Changes) -> list[Sample]:
        return ask(ungrouped=not grouped, changes=changes)

    samples = [each for each in measure(()) if _gap(each) is not None]
    samples.sort(key=lambda each: abs(_gap(each) or Decimal(0)))
    fields = [field for side in sides for field in origins(query, side)]
    fields = [f for f in dict.fromkeys(fields) if f.position not in f.relation.generated]
    for sample in samples[:_NEAREST]:
        if grouped:
            yield from _by_counting(focus, sample, measure)
        rows = list(sample.joined(focus.trials).values())
        for field in fields:
            known = [row for row in rows if row.relation is field.relation]
            if not known:
                below = _descendants(focus, rows, field.relation)
                moves = (list(_by_value(focus, field, row, measure)) for row in below)
                yield from next(filter(None, moves), ())
            for row in (known or focus.rows_of(field.relation))[:2]:
                yield from _by_value(focus, field, row, measure)
                if sample is samples[0] and any(each.find(exp.Avg) for each in sides):
                    yield from _to_an_average(focus, field, row, sample, measure)


def _descendants(focus: Focus, rows: list[Row], relation: Relation) -> list[Row]:
    """A CTE hides its rows, but they are likely to refer to those that it is joined with."""
    for _ in range(2):
        rows = [
            child
            for row in rows[:_MOST_DESCENDANTS]
            for link in focus.clues.links
            if link.parent is row.relation
            for child in focus.children(row, link, _MOST_DESCENDANTS)
        ]
        if found := [row for row in rows if row.relation is relation]:
            return found[:_MOST_DESCENDANTS]
    return []


def _asks(side: exp.Expr) -> bool:
    return isinstance(side.unnest(), exp.Query)


def _where_it_is_worked_out(
    query: Query, comparison: Comparison
) -> tuple[exp.Expr, list[exp.Expr]]:
    """A column of a CTE that is compared with a constant is followed into the CTE."""
    place, left, right = comparison.node, comparison.left, comparison.right
    if isinstance(left, exp.Literal):
        left, right = right, left
    while isinstance(left, exp.Column) and not right.find(exp.Column):
        found = definitions(query, left)
        if len(found) != 1 or found[0].find(exp.Window) or found[0] is left:
            break
        place = left = found[0]
    return place, [left, right]


def _gap(sample: Sample) -> Decimal | None:
    left, right = map(amount_of, sample.values)
    return None if left is None or right is None else left - right


def _moved(before: list[Sample], after: list[Sample]) -> tuple[Decimal, Decimal] | None:
    """The gap that a change has moved, before and after. Of several, the narrowest."""
    old, new = (Counter(g for g in map(_gap, side) if g is not None) for side in (before, after))
    if not (old - new and new - old):
        return None
    was = min(old - new, key=abs)
    return was, min(new - old, key=lambda gap: abs(gap - was))


def _by_value(
    focus: Focus, field: Field, row: Row, measure: _Measure, first: Changes = ()
) -> Iterator[Changes]:
    domain = focus.domain(field, row)
    if domain.kind not in (Kind.NUMBER, Kind.MOMENT) or (x := amount_of(field.get(row))) is None:
        return

    def at(amount: Decimal) -> Changes:
        cell = domain.spelled(amount)
        return (*first, Change(row, field.put(row, cell))) if cell else first

    start = measure(first)
    # An age in years, or a number that is rounded, does not move with one small step.
    for step in (max(domain.step, Decimal(1)), _YEAR if domain.kind is Kind.MOMENT else _TEN):
        if moved := _moved(start, measure(at(x + step))):
            break
    else:
        return
    (gap, next_gap), next_x = moved, x + step
    for _ in range(_ROUNDS):
        if not next_gap or next_gap == gap:
            break
        aim = amount_of(domain.spelled(next_x - next_gap * (next_x - x) / (next_gap - gap)))
        if aim is None or aim == next_x:
            break
        x, gap, next_x = next_x, next_gap, aim
        if not (moved := _moved(start, measure(at(aim)))):
            break
        next_gap = moved[1]
    yield from (at(next_x + n * domain.step) for n in (0, 1, -1))


def _to_an_average(
    focus: Focus, field: Field, row: Row, sample: Sample, measure: _Measure
) -> Iterator[Changes]:
    """An average moves with the row, so a second row has to make up what is left."""
    domain, side = focus.domain(field, row), sample.values[sample.values[0] == field.get(row)]
    if (average := amount_of(side)) is None or domain.kind is not Kind.NUMBER:
        return
    first = (Change(row, field.put(row, domain.spelled(Decimal(round(average))))),)
    others = [each for each in focus.rows_of(field.relation) if each != row]
    for other in others[:4]:
        yield from _by_value(focus, field, other, measure, first)


def _by_counting(focus: Focus, sample: Sample, measure: _Measure) -> Iterator[Changes]:
    """Add rows to a group, or take some away."""

    def copies(row: Row, times: int, turn: int, breadth: int) -> Changes:
        copier = Copier(focus, turn=turn, distinct=bool(turn))
        return inserts(each for _ in range(times) for each in copier.family(row, breadth))

    gap = _gap(sample) or Decimal(0)
    for rows in behind(focus.trials, [sample], whole=False):
        ways = [(0, 0), (1, 0), *[(0, 1)] * bool(rows[0].relation.children)]
        for turn, breadth in ways:
            if not (moved := _moved(measure(()), measure(copies(rows[0], 1, turn, breadth)))):
                continue
            needed = round(gap / (moved[0] - moved[1]))
            for times in (needed, needed + 1, needed - 1):
                if 0 < times <= MAX_WITNESS_ROWS:
                    yield copies(rows[0], times, turn, breadth)
                elif 0 < -times < len(rows):
                    yield tuple(Change(row, None) for row in rows[times:])
            break
