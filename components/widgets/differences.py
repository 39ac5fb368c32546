"""Draw how a submission differs from the gold: in its result, its text and its effects."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import streamlit as st
from markupsafe import Markup
from rapidfuzz.distance import Prefix

from birdplay.debugging.alignment import Alignment, Column, Line, Mark
from birdplay.debugging.changes import Change, Effect
from components.text import counted, empty_state, heading, html, joined, note, quiet, show, tag
from components.widgets.pager import one_page
from components.widgets.result_grid import sort_button, sortable

if TYPE_CHECKING:
    from birdplay.db.clauses import ClauseDiff, Piece

_PAGE_CELLS = 2_000
_LONGEST_CELL = 80
_SORTED_CHARACTERS = 400
_CONTEXT = 30
_PADDING = re.compile(r"\A +|(?<! ) +\Z")
_CHANGED_ROWS = 20
_SHOWN_CHANGES = 50
_SIGNS = {Mark.SAME: "", Mark.MOVED: "↕", Mark.CHANGED: "≠", Mark.MISSING: "−", Mark.EXTRA: "+"}
_AGAINST_GOLD = {Mark.CHANGED: "differing"}
_AS_EFFECTS = {Mark.CHANGED: "updated", Mark.MISSING: "deleted", Mark.EXTRA: "inserted"}


def aligned_results(alignment: Alignment, key: str) -> None:
    """A page of rows at a time, however many there are."""
    differing = [line for line in alignment.lines if line.mark is not Mark.SAME]
    bar = st.container(horizontal=True, vertical_alignment="center")
    bar.html(str(_legend(alignment, _AGAINST_GOLD)))
    lines: Sequence[Line] = alignment.lines
    size = min(100, max(5, _PAGE_CELLS // (len(alignment.columns) or 1)))
    if 0 < len(differing) < len(lines) and bar.toggle(
        "Only differences", len(lines) > 12, key=f"only:{key}"
    ):
        lines = differing
    page = one_page(bar, "Rows", lines, size, f"rows:{key}:{len(lines)}")
    cut = alignment.gold.truncated or alignment.answer.truncated
    part = "the rows on this page" * (cut or len(page) < len(lines))
    show(sortable(_grid(alignment, page, ("gold row", "its row")), part))
    if cut:
        most = max(len(alignment.gold.rows), len(alignment.answer.rows))
        show(quiet(f"Truncated: only the first {most:,} rows of each are compared here."))
    if alignment.counts[Mark.CHANGED]:
        show(quiet("In a cell that differs, the gold’s value stands below, in blue."))


def clause_diff(clauses: Sequence["ClauseDiff"]) -> None:
    if clauses:
        show(html('<div class="bp-scroll bp-pane" tabindex="0">{}</div>', clause_table(clauses)))
    else:
        empty_state("The gold SQL is not known, so there is nothing to set beside it.")


def effects(submitted: Effect, gold: Effect, disagreements: Sequence[Change]) -> None:
    if disagreements:
        shown = joined(map(_disagreement, disagreements[:_SHOWN_CHANGES]))
        show(heading("Where the two leave the database differently") + shown)
    show(effects_side_by_side(submitted, gold))


def effects_side_by_side(submitted: Effect, gold: Effect) -> Markup:
    sides = (
        html("<div>{}{}</div>", heading(title), joined(effect_lines(effect)))
        for title, effect in (("What it changes", submitted), ("What the gold changes", gold))
    )
    return html('<div class="bp-sides">{}</div>', joined(sides))


def clause_table(
    clauses: Sequence["ClauseDiff"], sides: Sequence[str] = ("Submitted", "Gold")
) -> Markup:
    rows = joined(
        html(
            '<tr class="{}"><th>{}</th><td>{}</td><td>{}</td></tr>',
            "same" if each.same else "",
            each.label,
            _marked(each.answer, "del"),
            _marked(each.gold, "ins"),
        )
        for each in clauses
    )
    return html(
        '<table class="bp-list bp-clauses">'
        "<thead><tr><th></th><th>{}</th><th>{}</th></tr></thead>{}</table>",
        *sides,
        rows,
    )


def _disagreement(change: Change) -> Markup:
    from birdplay.db.clauses import diff_lines  # sqlglot is slow to import.

    if change.rows:
        return _changed_rows(change.subject, change.rows, _AGAINST_GOLD)
    return clause_table([diff_lines(change.subject, change.after or "", change.before or "")])


def effect_lines(effect: Effect) -> Iterator[Markup]:
    if effect.error:
        yield note(effect.error, "fail")
    elif not effect.changes:
        yield quiet("Nothing.")
    yield from map(_change, effect.changes[:_SHOWN_CHANGES])
    if more := effect.changes[_SHOWN_CHANGES:]:
        yield quiet(f"And {counted(len(more), 'more change')}.")


def _changed_rows(subject: str, rows: Alignment, words: dict[Mark, str]) -> Markup:
    lines = [line for line in rows.lines if line.mark is not Mark.SAME]
    updated = {column for line in lines for column in line.differing}
    # Of a wide table that was only updated, the first column and the updated ones say it all.
    whole = any(line.mark is not Mark.CHANGED for line in lines)
    columns = (
        c for n, c in enumerate(rows.columns) if whole or n == 0 or c in updated or None in c
    )
    shown = replace(rows, columns=tuple(columns))
    cut = len(lines) > _CHANGED_ROWS or rows.gold.truncated or rows.answer.truncated
    grid = _grid(shown, (lines or rows.lines)[:_CHANGED_ROWS], (), "short")
    body = sortable(grid, "the rows that are shown" * cut)
    if cut:
        body += quiet(f"These are only the first {_CHANGED_ROWS}.")
    return html("<div><b>{}</b>{}</div>{}", subject, _legend(rows, words), body)


def _change(change: Change) -> Markup:
    if change.rows:
        return _changed_rows(change.subject, change.rows, _AS_EFFECTS)
    verb = "created" if change.before is None else "dropped" if change.after is None else "altered"
    before, after = ((text or "").splitlines() for text in (change.before, change.after))
    kept = {line.rstrip(",") for line in before} & {line.rstrip(",") for line in after}
    signed = [("", each) for each in before or after]
    if verb == "altered":
        signed = [("− ", each) for each in before] + [("+ ", each) for each in after]
    text = "\n".join(sign + line for sign, line in signed if line.rstrip(",") not in kept)
    return html(
        '<div><b>{}</b>{}</div><div class="bp-code">{}</div>', change.subject, tag(verb), text
    )


def _legend(alignment: Alignment, words: dict[Mark, str]) -> Markup:
    counts = alignment.counts
    tags = (
        tag(f"{_SIGNS[mark]} {counts[mark]:,} {words.get(mark, mark)}".strip(), mark)
        for mark in Mark
        if counts[mark] and (mark is not Mark.SAME or words is _AGAINST_GOLD)
    )
    return html('<span class="bp-marks">{}</span>', joined(tags))


def _grid(
    alignment: Alignment, lines: Sequence[Line], sides: Sequence[str], height: str = "bp-pane"
) -> Markup:
    def row(line: Line) -> Markup:
        numbers = ("" if n is None else n + 1 for n in (line.gold, line.answer)[: len(sides)])
        return html(
            '<tr class="{}"><td class="sign">{}</td>{}{}</tr>',
            line.mark,
            _SIGNS[line.mark],
            joined(html('<td class="row">{}</td>', number) for number in numbers),
            joined(_cell(alignment, line, column) for column in alignment.columns),
        )

    return html(
        '<div class="bp-scroll {}" tabindex="0"><table class="bp-grid bp-aligned">'
        "<thead><tr><th></th>{}{}</tr></thead><tbody>{}</tbody></table></div>",
        height,
        joined(html('<th class="side">{}</th>', side) for side in sides),
        joined(_header(alignment, column) for column in alignment.columns),
        joined(map(row, lines)),
    )


def _header(alignment: Alignment, column: Column) -> Markup:
    gold, answer = column
    if gold is None or answer is None:
        name = (
            alignment.answer.columns[answer or 0] if gold is None else alignment.gold.columns[gold]
        )
        sign = _SIGNS[Mark.EXTRA if gold is None else Mark.MISSING]
        return html(
            '<th class="{}"><div>{} {}</div></th>',
            _style(alignment, column),
            sign,
            sort_button(name),
        )
    ours, theirs = alignment.answer.columns[answer], alignment.gold.columns[gold]
    shuffled = gold != answer and len(alignment.gold.columns) == len(alignment.answer.columns)
    return html(
        '<th class="{}"><div>{}</div>{}{}{}</th>',
        _style(alignment, column),
        sort_button(ours),
        tag(" against ".join(alignment.types[column]), "first")
        if column in alignment.types
        else "",
        tag(f"↔ submitted as column {answer + 1}", Mark.MOVED) if shuffled else "",
        html("<ins>{}</ins>", theirs) if ours != theirs else "",
    )


def _cell(alignment: Alignment, line: Line, column: Column) -> Markup:
    sides = zip((alignment.gold, alignment.answer), (line.gold, line.answer), column, strict=True)
    texts = [grid.rows[row][at] for grid, row, at in sides if row is not None and at is not None]
    style = _style(alignment, column)
    # It sorts by the submitted value, or the gold's where nothing was submitted.
    value = texts[-1] if texts else None
    key = (
        Markup("data-null")
        if value is None
        else html('data-value="{}"', value[:_SORTED_CHARACTERS])
    )
    if column not in line.differing:
        return html('<td class="{}" {}>{}</td>', style, key, cell_value(value) if texts else "")
    gold, answer = (cell_value(text) for text in _around_difference(texts))
    return html(
        '<td class="{} differs" {}><del>{}</del><ins>{}</ins></td>', style, key, answer, gold
    )


def _around_difference(texts: Sequence[str | None]) -> Iterator[str | None]:
    """Each text from just before the first character that differs, with its padding visible."""
    start = max(0, Prefix.similarity(texts[0] or "", texts[1] or "") - _CONTEXT)
    for text in texts:
        rest = text and _PADDING.sub(lambda found: "␣" * len(found[0]), text)[start:]
        yield f"…{rest}" if start else rest


def cell_value(text: str | None) -> Markup:
    if text is None:
        return Markup('<span class="null">NULL</span>')
    return html("{}", text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…")


def _style(alignment: Alignment, column: Column) -> str:
    gold, answer = column
    numeric = (
        alignment.answer.numeric[answer or 0] if gold is None else alignment.gold.numeric[gold]
    )
    mark = Mark.EXTRA if gold is None else Mark.MISSING if answer is None else ""
    return f"{mark} {'number' * numeric}"


def _marked(pieces: Sequence["Piece"], element: str) -> Markup:
    parts = (
        html("<{0}>{1}</{0}>", element, each.text) if each.differs else html("{}", each.text)
        for each in pieces
    )
    return html('<div class="bp-code">{}</div>', joined(parts))
