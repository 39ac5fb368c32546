"""Put changed rows and the two results that they give into a witness, with its sentence."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from birdplay.db.result import Result, TextRow
from birdplay.db.values import NUMBER_TYPES, NumberText
from birdplay.debugging.lucky.clues import Clues
from birdplay.debugging.lucky.results import levelled
from birdplay.debugging.lucky.rows import Cell, Change, Changes, Row, literal, statements
from birdplay.debugging.lucky.witness import ChangedRow, Excerpt, Witness

_SHOWN_ROWS = 20
_LONGEST_CELL = 40
_MOST_NAMED = 3


def witness_of(changes: Changes, own: Result, gold: Result, clues: Clues) -> Witness:
    ours, theirs = (each.rows for each in levelled(own, gold))
    answer, wanted = _excerpt(own, ours, theirs), _excerpt(gold, theirs, ours)
    if written := clues.queries[0].target:
        outcome = f"it and the gold would leave different rows in `{written.table.title}`"
    else:
        outcome = _outcome(own, gold, answer, wanted)
    alike = groupby(changes, lambda c: (c.row.relation, not c.before, not c.after, c.assigned))
    supposed = [_supposed(list(group), clues) for _, group in alike]
    if len(supposed) > _MOST_NAMED:
        tables = dict.fromkeys(f"`{change.row.relation.table.title}`" for change in changes)
        supposed = [f"{len(changes)} rows were changed or added in {_listed(list(tables))}"]
    return Witness(
        statements=statements(changes),
        changes=tuple(map(_changed_row, changes)),
        answer=answer,
        gold=wanted,
        sentence=f"If {_listed(supposed)}, {outcome}.",
    )


def _changed_row(change: Change) -> ChangedRow:
    table = change.row.relation.table
    return ChangedRow(
        table=table.title,
        columns=tuple(column.name for column in table.columns),
        before=change.before.cells if change.before else None,
        after=change.after.cells if change.after else None,
    )


def _excerpt(result: Result, ours: Sequence[TextRow], theirs: Sequence[TextRow]) -> Excerpt:
    left, lone = Counter(theirs), set()
    for place, row in enumerate(ours):
        left[row] -= 1
        if left[row] < 0:
            lone.add(place)
    telling = lone or {n for n, row in enumerate(ours) if row not in theirs[n : n + 1]}
    kept = sorted(sorted(range(len(ours)), key=lambda n: n not in telling)[:_SHOWN_ROWS])
    return Excerpt(
        columns=tuple(result.names),
        rows=tuple(result.rows[n] for n in kept),
        row_count=len(ours),
        only_here=tuple(place for place, n in enumerate(kept) if n in lone),
    )


def _supposed(changes: list[Change], clues: Clues) -> str:
    first, count = changes[0], len(changes)
    table = f"`{first.row.relation.table.title}`"
    if not first.before:
        fields = sorted(clues.fields, key=lambda each: each not in clues.disputed)
        shared = {
            field.position: None
            for field in fields
            if field.relation is first.row.relation
            and len({change.row.cells[field.position] for change in changes}) == 1
        }
        named = f" with {_cells(first.row, list(shared)[:2])}" * bool(shared)
        return f"{table} had {'one more row' if count == 1 else f'{count} more rows'}{named}"
    rows = f"{count} rows of {table}"
    if count == 1:
        rows = f"the row of {table} with {_cells(first.row, first.row.key[:_MOST_NAMED])}"
    if not first.after:
        return f"{rows} were deleted"
    members = [
        f"`{'.'.join((field.column.name, *field.path))}` {_shown(field.get(first.after))}"
        for field in clues.fields
        if field.path and field.relation is first.row.relation
        if field.get(first.after) != field.get(first.row)
    ]
    within_json = members and len(first.assigned) == 1
    had = _listed(members) if within_json else _cells(first.after, list(first.assigned))
    return f"{rows} had {had}"


def _cells(row: Row, positions: Sequence[int]) -> str:
    return _listed(
        [
            f"`{row.relation.columns[n].name}` {_cut(literal(row.relation, n, row.cells[n]))}"
            for n in positions
        ]
    )


def _outcome(own: Result, gold: Result, answer: Excerpt, wanted: Excerpt) -> str:
    if not (answer.only_here or wanted.only_here):
        return "it would return the gold’s rows in another order"
    if answer.row_count == wanted.row_count == 1:
        ours, theirs = (_row(each, each.rows[0]) for each in (own, gold))
        if ours != theirs:
            return f"it would return {ours} and the gold {theirs}"
    if answer.row_count != wanted.row_count:
        rows = {0: "no rows", 1: "1 row"}.get(answer.row_count, f"{answer.row_count:,} rows")
        return (
            f"it would return {rows} and the gold {f'{wanted.row_count:,}'.lstrip('0') or 'none'}"
        )
    ours, theirs = (
        _row(result, shown.rows[shown.only_here[0]])
        for result, shown in ((own, answer), (gold, wanted))
    )
    return (
        f"it would return {ours} where the gold has {theirs}"
        if ours != theirs
        else ("it would return other rows than the gold")
    )


def _row(result: Result, row: TextRow) -> str:
    cells = [_shown(c, oid in NUMBER_TYPES) for c, oid in zip(row, result.type_oids, strict=True)]
    listed = ", ".join(cells[: 2 * _MOST_NAMED] + ["…"] * (len(cells) > 2 * _MOST_NAMED))
    return listed if len(cells) == 1 else f"({listed})"


def _shown(cell: Cell, is_number: bool = False) -> str:
    if cell is None:
        return "NULL"
    if is_number or isinstance(cell, NumberText):
        return f"{float(cell):.10g}" if "." in cell else cell
    return _cut(f"'{cell}'")


def _cut(text: str) -> str:
    text = text.replace("`", "'").replace("\n", " ")
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…'"


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1] if parts else "")))
