"""List small changes to the rows in focus, the likeliest and most lifelike first."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from itertools import chain

from sqlglot import exp

from birdplay.debugging.lucky.copies import Copier
from birdplay.debugging.lucky.fields import Field
from birdplay.debugging.lucky.focus import Focus
from birdplay.debugging.lucky.query import limit_of
from birdplay.debugging.lucky.rows import Cell, Change, Changes, Row, inserts, matching
from birdplay.debugging.lucky.values import Domain, Kind, amount_of
from birdplay.settings import MAX_WITNESS_ROWS

_Move = tuple[float, Callable[[], Changes]]
"""Its cost, and how to make it, which may take a query."""
_WHOLE_FAMILY = MAX_WITNESS_ROWS // 2


def of_few_rows(focus: Focus) -> Iterator[Changes]:
    """Other values, NULLs, duplicates, ties, and rows with no partner."""
    return _in_order(m for row, rank in focus.ranks.items() for m in _of_row(focus, row, rank))


def of_first_rows(focus: Focus) -> Iterator[Changes]:
    """Of each table's likeliest row alone, and so soon in the columns that are not disputed."""
    first = {row.relation: row for row in reversed(focus.ranks)}
    return _in_order(move for row in first.values() for move in _of_row(focus, row, 0))


def of_many_rows(focus: Focus) -> Iterator[Changes]:
    """Enough rows to reach a LIMIT, or to give a ranking another winner."""
    if focus.clues.count_rows:
        yield from _in_order(chain(_repeats(focus), _of_groups(focus)))


def values_for(focus: Focus, field: Field, row: Row) -> list[tuple[float, Cell]]:
    """Each with its cost."""
    clues, domain, cell = focus.clues, focus.domain(field, row), field.get(row)
    found: list[tuple[float, Cell]] = []
    for constant in clues.constants.get(field, ()):
        near = domain.near(constant, cell)
        near.sort(key=lambda each: each != constant.text)
        # A made-up text is less lifelike than another of the column's own.
        step = 1.2 if domain.kind is Kind.TEXT else 0.4
        found += [
            (min(n * step, 2 + n / 4) + (not constant.disputed), v) for n, v in enumerate(near)
        ]
    link = field.relation.link_from(field.position)
    held = focus.held(field)
    if link:
        held = focus.held(Field(link.parent, link.key[link.columns.index(field.position)]))
    found += [(1 + n, each) for n, each in enumerate([e for e in held if e != cell][:3])]
    if field.column.nullable or field.path:
        found.append((1.2, None))
    for peer in dict.fromkeys(clues.peers.get(field, ())):
        others = [peer.get(row)] if peer.relation is row.relation else focus.held(peer)[:2]
        alike = [each for each in others if each and Domain.of(peer, each).kind is domain.kind]
        found += [(0.5 + n, each) for n, each in enumerate(alike) if not link]
    if link:
        found += [(1.4, each) for each in focus.unused(field)[:1]]
        return _cheapest(found, cell)
    made = [(1.5, domain.another(cell, 1))]
    if domain.kind in (Kind.NUMBER, Kind.MOMENT):
        least, most = focus.extremes(field)
        made += [(2, domain.shifted(most, 1)), (2.5, domain.shifted(least, -1))]
    if domain.kind is Kind.NUMBER:
        top = abs(amount_of(focus.extremes(field)[1] or cell) or Decimal(1))
        made += [(3, domain.spelled(Decimal(0))), (3, domain.shifted(cell, Decimal("0.37")))]
        made += [(2, domain.spelled(Decimal(10) ** (top.adjusted() + 1)))] * domain.quoted
        made += [(3.5, domain.spelled(top * 10)), (4.5, domain.spelled(top * 1000))]
    elif domain.kind is Kind.TEXT and cell:
        made += [(4, cell.lower()), (4.5, cell.upper()), (5, "")]
    found += [(cost, each) for cost, each in made if each is not None]
    negative = str(focus.extremes(field)[0]).startswith("-") if domain.kind is Kind.NUMBER else True
    found = [(c + 3 * (not negative and str(v).startswith("-")), v) for c, v in found]
    return _cheapest([each for each in found if domain.fits(each[1])], cell)


def _cheapest(found: list[tuple[float, Cell]], current: Cell) -> list[tuple[float, Cell]]:
    costs: dict[Cell, float] = {}
    for cost, cell in sorted(found, key=lambda each: each[0]):
        costs.setdefault(cell, cost)
    return [(cost, cell) for cell, cost in costs.items() if cell != current]


def _in_order(moves: Iterator[_Move]) -> Iterator[Changes]:
    return (make() for _, make in sorted(moves, key=lambda move: move[0]))


def _fields(focus: Focus, row: Row) -> Iterator[tuple[float, Field]]:
    for field in focus.clues.fields:
        if field.relation is row.relation and field.position not in row.relation.generated:
            yield _cost_of(focus, field), field


def _cost_of(focus: Focus, field: Field) -> float:
    """It is more lifelike to give a row another parent than to rename the parent."""
    clues = focus.clues
    if field in clues.disputed:
        is_parent = any(link.parent is field.relation for link in clues.links)
        return 1.5 * (is_parent and not field.relation.parents and field in clues.constants)
    if link := field.relation.link_from(field.position):
        return 0 if any(each.relation is link.parent for each in clues.disputed) else 2
    return 3.5


def _of_row(focus: Focus, row: Row, rank: float) -> Iterator[_Move]:
    relation = row.relation
    for extra, field in _fields(focus, row):
        is_key = (field.position,) in relation.identifying
        for cost, cell in values_for(focus, field, row):
            changed, cost = field.put(row, cell), rank + extra + cost
            if is_key and cell in focus.held(field):
                continue
            yield cost + 3 * is_key, partial(tuple, [Change(row, changed)])
            for distinct in (False, True):
                yield cost + 2 + distinct, partial(_copies, focus, row, distinct, changed=changed)
            if relation.children:
                yield cost + 3.5, partial(_copies, focus, row, True, breadth=1, changed=changed)
    for distinct in (False, True):
        for turn in range(max(map(len, relation.keys), default=1)):
            yield (
                rank + (1.6 if relation.keys else 0.9) + turn,
                partial(_copies, focus, row, distinct, turn=turn),
            )
        if relation.children:
            yield rank + 2.5, partial(_copies, focus, row, distinct, breadth=1)
            yield rank + 6, partial(_copies, focus, row, distinct, breadth=_WHOLE_FAMILY)
    yield rank + 4, partial(tuple, [Change(row, None)])
    for link in focus.clues.links:
        if link.parent is relation:
            found = partial(focus.children, row, link, MAX_WITNESS_ROWS)
            yield rank + 6.5, partial(_deleted, found)


def _deleted(rows: Callable[[], list[Row]]) -> Changes:
    return tuple(Change(row, None) for row in rows())


def _with_descendants(focus: Focus, rows: list[Row], depth: int = 3) -> list[Row]:
    """Children first, as they have to be deleted."""
    found: list[Row] = []
    for link in rows[0].relation.children if rows and depth else ():
        keys = (matching(link.child, link.columns, row.at(link.key)) for row in rows)
        children = focus.trials.rows(link.child, f"({' OR '.join(keys)})", MAX_WITNESS_ROWS)
        found += _with_descendants(focus, children, depth - 1)
    return list(dict.fromkeys(found + rows))


def _copies(
    focus: Focus,
    row: Row,
    distinct: bool,
    *,
    times: int = 1,
    breadth: int = 0,
    changed: Row | None = None,
    turn: int = 0,
) -> Changes:
    copier = Copier(focus, distinct=distinct, turn=turn)
    rows = [each for _ in range(times) for each in copier.family(row, breadth, changed)]
    # Parents were made before their children, so the tables' first rows give a safe order.
    tables = list(dict.fromkeys(each.relation for each in rows))
    return inserts(sorted(rows, key=lambda each: tables.index(each.relation)))


def _repeats(focus: Focus) -> Iterator[_Move]:
    trees = (query.tree for query in focus.clues.queries)
    limits = {limit_of(node) for tree in trees for node in tree.find_all(exp.Query)}
    counts = [(0.0, n) for n in sorted(filter(None, limits)) if n > 1]
    counts += [(1.5, 3), (3, 15), (4, MAX_WITNESS_ROWS)]
    for row, rank in focus.ranks.items():
        for cost, times in counts:
            for distinct in (True, False):
                copies = partial(_copies, focus, row, distinct, times=times)
                yield rank + cost, copies
                if row.relation.children:
                    yield rank + cost + 0.5, partial(copies, breadth=1)
                if any(len(key) > 1 for key in row.relation.keys):
                    yield rank + cost + 0.5, partial(copies, turn=1)
        for extra, field in _fields(focus, row):
            for cost, cell in values_for(focus, field, row)[:3]:
                changed = field.put(row, cell)
                copies = partial(_copies, focus, row, False, times=MAX_WITNESS_ROWS)
                yield rank + extra + cost + 2, partial(copies, changed=changed)


def _of_groups(focus: Focus) -> Iterator[_Move]:
    for rows in focus.groups():
        yield 3.5, partial(_deleted, partial(_with_descendants, focus, rows))
        for extra, field in _fields(focus, rows[0]) if len(rows) > 1 else ():
            for cost, cell in values_for(focus, field, rows[0])[:4]:
                changes = (Change(row, field.put(row, cell)) for row in rows)
                yield extra + cost, partial(tuple, [c for c in changes if c.assigned])
