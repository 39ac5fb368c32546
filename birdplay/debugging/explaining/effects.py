"""Measure what one mistake does, by running the SQL with it and without it."""

from collections import Counter
from dataclasses import replace

from sqlglot import exp

from birdplay.db.result import Result
from birdplay.debugging.alignment import Mark, align
from birdplay.debugging.changes import disagreements, effect_of
from birdplay.debugging.explaining.phrases import code, count, listed, told_apart, value
from birdplay.debugging.explaining.script import Script
from birdplay.debugging.repair.edit import Edit
from birdplay.errors import ServerError
from birdplay.grading.columns import projected, projections
from birdplay.grading.strict import canonical_pair

_ALIGNED_ROWS = 500
_SHOWN_CELLS = 3


def effect(edit: Edit, wrong: Script, right: Script) -> str:
    """What follows “That”, with no full stop. It is blank if it cannot be measured."""
    given, wanted = wrong.result, right.result
    if given.error or wanted.error:
        return ""
    if given.columns is None or wanted.columns is None:
        return _of_writes(wrong, right)
    said = difference(given, wanted)
    if edit.clause in ("FROM", "ON", "WHERE") and given.row_count == wanted.row_count and said:
        ours, theirs = (_rows_let_through(each, edit.scope) for each in (wrong, right))
        if ours is not None and theirs is not None and ours != theirs:
            rows = count(abs(ours - theirs), "more row" if ours > theirs else "fewer row")
            return f"takes in {rows}, so it {said}"
    return said


def difference(given: Result, wanted: Result) -> str:
    """How a result differs from the right one, as a phrase that begins with a verb."""
    if surplus := len(given.names) - len(wanted.names):
        return f"gives {count(abs(surplus), 'column')} too {'many' if surplus > 0 else 'few'}"
    if given.truncated or wanted.truncated:
        counts = given.row_count or 0, wanted.row_count or 0
        return f"gives {count(counts[0])}, not {counts[1]:,}" if counts[0] != counts[1] else ""
    ours, theirs = canonical_pair(given, wanted, None)
    lost, added = (
        (Counter(theirs) - Counter(ours)).total(),
        (Counter(ours) - Counter(theirs)).total(),
    )
    if lost and len(ours) == len(theirs) and len(given.names) > 1:
        is_swapped = any(
            Counter(projected(ours, p)) == Counter(theirs) for p in projections(ours, theirs)
        )
        if is_swapped:
            return "puts the same columns in another order"
    if lost and added:
        return _of_values(given, wanted, lost, added)
    if (lost or added) and set(ours) == set(theirs):
        verb = "drops repeated rows" if lost else "repeats rows"
        return f"{verb}: it gives {count(len(ours))}, not {len(theirs):,}"
    if lost:
        return f"loses {count(lost)}{'' if ours else ', and leaves none'}"
    if added:
        return f"adds {count(added)}"
    if moved := [n for n, pair in enumerate(zip(ours, theirs, strict=True)) if pair[0] != pair[1]]:
        first = _instead(given, wanted, moved[0], moved[0])
        return f"puts the same rows in another order: row {moved[0] + 1:,} has {first}"
    return "gives the same values in another type" if given.type_oids != wanted.type_oids else ""


def _of_values(given: Result, wanted: Result, lost: int, added: int) -> str:
    if len(given.rows) == len(wanted.rows) == 1:
        return f"gives {_instead(given, wanted, 0, 0)}"
    if lost != added and lost == len(wanted.rows):
        return f"gives {count(added)} instead of {lost:,}, with none in common"
    if lost != added:
        return f"loses {count(lost)} and adds {count(added, 'other')}"
    total = len(given.rows)
    every = "both rows" if total == 2 else f"all {total:,} rows"
    share = every if lost == total else f"{lost:,} of the {total:,} rows"
    ours, theirs = (replace(each, rows=each.rows[:_ALIGNED_ROWS]) for each in (given, wanted))
    for line in align(ours, theirs, None, ordered=False).lines:
        if line.mark is Mark.CHANGED and line.answer is not None and line.gold is not None:
            example = _instead(given, wanted, line.answer, line.gold)
            return f"changes {share}: {'it' if lost == 1 else 'one'} has {example}"
    return f"changes {share}"


def _instead(given: Result, wanted: Result, ours: int, theirs: int) -> str:
    """The cells in which two rows differ."""
    rows = replace(given, rows=(given.rows[ours],)), replace(wanted, rows=(wanted.rows[theirs],))
    (first,), (second,) = canonical_pair(*rows, None)
    differing = [n for n, cell in enumerate(first) if cell != second[n]] or range(len(first))
    pairs = [told_apart(value(rows[0], 0, n), value(rows[1], 0, n)) for n in differing]
    shown = [", ".join(side[:_SHOWN_CELLS]) for side in zip(*pairs, strict=True)]
    return ", not ".join(map(code, shown))


def _rows_let_through(script: Script, scope: str) -> int | None:
    blocks = (
        [cte.this for cte in script.find(exp.CTE) if cte.alias == scope] if scope else script.trees
    )
    if not blocks or not isinstance(block := blocks[-1], exp.Select):
        return None
    return script.count(f"SELECT 1 {script.rows_of(block)}", block)


def _of_writes(wrong: Script, right: Script) -> str:
    ours, theirs = wrong.result.row_count, right.result.row_count
    if len(wrong.statements) == 1 and ours is not None and theirs is not None and ours != theirs:
        return f"changes {count(ours)}, not {theirs:,}"
    snapshot, limits = wrong.prober.snapshot, wrong.prober.limits
    try:
        effects = [effect_of(snapshot, [each.text], limits) for each in (wrong, right)]
    except ServerError:  # The tables are too large to compare in time.
        return ""
    said = []
    for change in disagreements(*effects):
        if change.rows:
            counts = change.rows.counts
            differing = counts[Mark.CHANGED] + max(counts[Mark.MISSING], counts[Mark.EXTRA])
            said.append(f"{count(differing)} of {code(change.subject.removeprefix('rows of '))}")
    return f"leaves {listed(said)} wrong" if said else ""
