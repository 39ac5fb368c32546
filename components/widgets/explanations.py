"""Draw an explanation: its sentences, where two queries part, and the witness of a lucky pass."""

import re
from collections.abc import Iterator, Mapping, Sequence

from markupsafe import Markup

from birdplay.debugging.explanation import Explanation, Stage
from birdplay.debugging.lucky.witness import ChangedRow, Excerpt, Witness
from components.text import counted, heading, html, joined, quiet, table, tag
from components.widgets.differences import cell_value

_QUOTED_SQL = re.compile(r"(`+)(.+?)\1", re.DOTALL)
_SHOWN_COLUMNS = 6


def with_code(sentence: str) -> Markup:
    """What stands between backticks is drawn as code."""
    parts = enumerate(_QUOTED_SQL.split(sentence))
    return joined(html(("{}", "", "<code>{}</code>")[n % 3], part) for n, part in parts)


def in_brief(sentence: str) -> Markup:
    """For a list. What two lines cannot hold is cut, and shown under the pointer."""
    said = html('<div class="bp-brief" title="{}">{}</div>', sentence, with_code(sentence))
    return said if sentence else Markup()


def warning(found: Explanation) -> Markup:
    said = html('<div class="bp-text bp-warning">⚠ {}</div>', with_code(found.warning))
    return said if found.warning else Markup()


def findings(
    found: Explanation, controls: Sequence[Markup] = (), readings: Mapping[str, str] = {}
) -> Markup:
    """All but its warning and lead. Each edit is followed by its control.

    The `readings` say how the answer took a term, in place of a tie to that ambiguity.
    """
    return html(
        '<div id="explanation" tabindex="-1">{}</div>',
        joined(_findings(found, controls, readings)),
    )


def _findings(
    found: Explanation, controls: Sequence[Markup], readings: Mapping[str, str]
) -> Iterator[Markup]:
    known: set[str] = set()
    for number, edit in enumerate(found.edits):
        ties = " ".join(readings.get(t.name, t.sentence) for t in edit.ties if t.name not in known)
        known |= {tie.name for tie in edit.ties}
        yield _line(edit.kind, edit.sentence, ties, controls[number] if controls else "")
    yield from (_line(each.kind, each.sentence) for each in found.classics)
    for said in filter(None, (found.parting, found.witness.sentence if found.witness else "")):
        yield html('<div class="bp-text">{}</div>', with_code(said))


def _line(kind: str, sentence: str, ties: str = "", control: str = "") -> Markup:
    return html(
        '<div class="bp-edit">{}<div class="bp-text">{} {} <span class="bp-quiet">{}</span></div>'
        "</div>",
        control,
        tag(kind, "first"),
        with_code(sentence),
        with_code(ties),
    )


def stages_table(stages: Sequence[Stage]) -> Markup:
    def side(text: str, rows: int | None) -> Markup:
        count = "" if rows is None else tag(counted(rows, "row"))
        return html('{}<div class="bp-code">{}</div>', count, text)

    rows = (
        (
            html('<b id="parting">{}</b>', each.name) if each.parts else each.name,
            side(each.answer, each.answer_rows),
            side(each.gold, each.gold_rows),
        )
        for each in stages
    )
    return heading("Where the two part") + table(("", "Submitted", "Gold"), rows, "bp-stages")


def witness_tables(witness: Witness) -> Markup:
    sides = (
        html("<div>{}{}</div>", heading(f"{title}: {counted(each.row_count, 'row')}"), grid)
        for title, each, grid in (
            ("Then its result", witness.answer, _excerpt(witness.answer, "extra")),
            ("The gold’s", witness.gold, _excerpt(witness.gold, "missing")),
        )
    )
    return html(
        '<div id="witness">{}{}<div class="bp-sides">{}</div><details class="bp-more">'
        '<summary class="bp-quiet">The SQL that changes them, on a private copy</summary>'
        '<div class="bp-code">{}</div></details></div>',
        heading("If the data had these rows"),
        joined(map(_changed_row, witness.changes)),
        joined(sides),
        "\n".join(f"{each.rstrip(';')};" for each in witness.statements),
    )


def _changed_row(row: ChangedRow) -> Markup:
    """Of a wide row that is updated, the first columns and the changed ones say enough."""
    changed, values = row.changed_columns, row.after or row.before or ()
    shown = [
        n
        for n, name in enumerate(row.columns)
        if not changed or name in changed or n < _SHOWN_COLUMNS - len(changed)
    ]

    def cell(n: int) -> Markup:
        if row.before and row.columns[n] in changed:
            both = cell_value(row.before[n]), cell_value(values[n])
            return html('<td class="differs">{} → <b>{}</b></td>', *both)
        return html("<td>{}</td>", cell_value(values[n]))

    verb = "added" if row.before is None else "deleted" if row.after is None else "changed"
    grid = _grid([row.columns[n] for n in shown], html("<tr>{}</tr>", joined(map(cell, shown))))
    return html("<div><b>{}</b>{}</div>{}", row.table, tag(verb), grid)


def _excerpt(result: Excerpt, mark: str) -> Markup:
    rows = joined(
        html(
            '<tr class="{}">{}</tr>',
            mark * (number in result.only_here),
            joined(html("<td>{}</td>", cell_value(cell)) for cell in row),
        )
        for number, row in enumerate(result.rows)
    )
    cut = quiet(f"These are {len(result.rows):,} of them.") * (len(result.rows) < result.row_count)
    return _grid(result.columns, rows) + cut


def _grid(columns: Sequence[str], rows: Markup) -> Markup:
    return html(
        '<div class="bp-scroll" tabindex="0"><table class="bp-grid bp-aligned">'
        "<thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>",
        joined(html("<th><div>{}</div></th>", name) for name in columns),
        rows,
    )
