"""Say a group of changes as an edit: its old and new text, and where it lies."""

from collections.abc import Sequence
from itertools import pairwise

from sqlglot import exp

from birdplay.debugging.repair.change import Change, puts_for
from birdplay.debugging.repair.edit import Edit, EditKind, Splice
from birdplay.debugging.repair.merging import Group, repetition
from birdplay.debugging.repair.nodes import Node
from birdplay.debugging.repair.script import Script, covering, is_balanced, within, words_of
from birdplay.debugging.repair.splicing import Add, Drop, separator_of, written
from birdplay.tasks.spans import Span

_LONGEST_CONTEXT = 400
_LISTS = ("SELECT", "GROUP BY", "ORDER BY")


def edit_of(script: Script, group: Group, repair: Sequence[Change]) -> Edit:
    """`repair` holds the changes of all the edits."""
    repeats = {repetition(script, change) for change in group}
    shown = group[:1] if len(repeats) == 1 and all(repeats) else group
    first, (span, old, new) = shown[0], _texts(script, shown)
    context = _context(script, shown, span) or _joined_table(script, span, new)
    places = [change.gold_span for change in shown if change.gold_span]
    at = first.at
    block = at and (at.query or at.block)
    return Edit(
        kind=_kind(shown),
        old=old,
        new=new,
        clause=first.clause,
        span=span,
        gold_span=covering(*places) if places else None,
        old_context=script[context] if context else old,
        new_context=written(script, puts_for(script, repair), context) if context else new,
        scope=block.scope if block else "",
        column=_tested_column(at) if at else None,
        splices=tuple(Splice(span=put.span, text=put.text) for put in puts_for(script, group)),
    )


def _texts(script: Script, group: Group) -> tuple[Span, str, str]:
    """Whole items are shown without the separators and the keyword that come and go with them."""
    steps, puts = [step for change in group for step in change.steps], puts_for(script, group)
    span, adds = covering(*(c.span for c in group)), [s for s in steps if isinstance(s, Add)]
    if group[0].kind is not EditKind.LIMIT:
        if adds and span[0] == span[1] and len({add.listing for add in adds}) == 1:
            return span, "", separator_of(script, adds[0].listing).join(add.text for add in adds)
        if all(isinstance(step, Drop) for step in steps) and _are_neighbours(script, group):
            return span, script[span], ""
    if adds or not all(change.mark for change in group):
        span = covering(span, *(put.span for put in puts if not put.optional))
    node = group[0].at
    for around in [node, *node.ancestors()] if node and not node.query else ():
        if is_balanced(script.words_in(span)) and is_balanced(
            words_of(written(script, puts, span))
        ):
            break
        span = covering(span, around.span)
    old, new = script[span], written(script, puts, span).strip()
    start = span[0] + len(old) - len(old.lstrip()) if old.strip() else span[0]
    return (start, start + len(old.strip())), old.strip(), new


def _are_neighbours(script: Script, group: Group) -> bool:
    spans = sorted(span for change in group for span in change.spans)
    return all(len(script.words_in((left[1], right[0]))) <= 1 for left, right in pairwise(spans))


def _kind(group: Group) -> EditKind:
    """That of the outermost change."""
    if all(isinstance(change.steps[0], Add) for change in group):
        return min((change.kind for change in group), key=lambda kind: kind is EditKind.NULLS)
    return max(group, key=lambda change: change.at.size if change.at else 0).kind


def _context(script: Script, group: Group, span: Span) -> Span | None:
    """The nearest condition around the place, or else its whole item."""
    node = group[0].at
    if not node or node.query or node.label[:1] == ("table",):
        return None
    if isinstance(node.tree, exp.SetOperation) and len(script.words_in(span)) == 1:
        return None
    dropped = [step.item for change in group for step in change.steps if isinstance(step, Drop)]
    path = [each for each in (node, *node.ancestors()) if each not in dropped]
    around = [each for each in path if within(span, each.span) and each.clause == node.clause]
    if not around or (dropped and not path[0].parent):
        return None
    found = next((each for each in around if _is_a_test(each)), around[-1]).span
    if node.clause in ("LIMIT", "OFFSET") and script.before(found[0]).text == node.clause:
        return script.before(found[0]).start, found[1]
    if found == span and node.is_literal and node.clause not in _LISTS:
        found = _parentheses_around(script, span) or span
    return found if found[1] - found[0] <= _LONGEST_CONTEXT else None


def _parentheses_around(script: Script, span: Span) -> Span | None:
    """As those of a row of VALUES, or of a named window."""
    opened = []
    for word in script.words:
        if word.text == "(":
            opened.append(word.start)
        elif word.text == ")" and opened and within(span, found := (opened.pop(), word.end)):
            return found
    return None


def _joined_table(script: Script, span: Span, new: str) -> Span | None:
    """Where only the kind of a join changes, its table says which join that is."""
    words, table = script.words_in(span), script.after(span[1])
    is_kind = words and words[-1].text == "JOIN" and new.upper().endswith("JOIN")
    return (span[0], table.end) if is_kind and table.text != "(" else None


def _is_a_test(node: Node) -> bool:
    return isinstance(node.tree, exp.Predicate)


def _tested_column(node: Node) -> tuple[str, str] | None:
    test = next(filter(_is_a_test, (node, *node.ancestors())), None)
    columns = [child.defined for child in test.children if child.defined.is_column] if test else []
    if len(columns) != 1 or not (origin := columns[0].origin) or not origin.table:
        return None
    named = (c for c in origin.table.columns if c.name.lower() == columns[0].name.lower())
    return next(((origin.table.sql_name, column.sql_name) for column in named), None)
