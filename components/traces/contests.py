"""How a pipeline chose: the matrix of unit tests, the tournament, and the scores."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from markupsafe import Markup

from birdplay.solvers.stages.outputs import Choice, Matrix, Tournament
from birdplay.solvers.stages.trace import Stage
from components.text import heading, html, joined, note, quiet, tag
from components.traces.shown import Shown


def matrix(shown: Shown, stage: Stage, found: Matrix) -> Markup:
    """A row for each candidate, and a column for each test."""
    if not found.tests:
        return quiet("No test was checked.")
    tests = list(enumerate(zip(found.tests, found.passes, strict=True)))
    has_calls = len(stage.calls) == len(tests)

    def cell(place: int, test: str, passed: bool | None) -> Markup:
        style, sign = {True: ("won", "●"), False: ("", "·"), None: ("", "?")}[passed]
        link = shown.call_link(sign, stage, place if has_calls else None)
        return html('<td class="{}" title="{}">{}</td>', style, test, link)

    cells = {
        name: [cell(place, test, row[n] if row else None) for place, (test, row) in tests]
        for n, name in enumerate(found.candidates)
    }
    scores = {
        name: sum(row[n] for row in found.passes if row) for n, name in enumerate(found.candidates)
    }
    listed = joined(html('<li class="bp-text">{}</li>', each) for each in found.tests)
    return (
        quiet("A column is a test. ● passes it, and ? is a reply that could not be read.")
        + _grid(shown, len(tests), cells, scores, numbered=False)
        + heading("The tests")
        + html('<ol class="bp-items">{}</ol>', listed)
    )


def tournament(shown: Shown, stage: Stage, found: Tournament) -> Markup:
    """A row for each candidate that the judge saw first, and a column for each that came second."""
    if not found.bouts:
        return quiet("No pair was compared.")
    names = list(dict.fromkeys(name for each in found.bouts for name in (each.first, each.second)))
    bouts = {(each.first, each.second): each for each in found.bouts}
    judged = [pair for pair, each in bouts.items() if each.judged]
    calls = {pair: n for n, pair in enumerate(judged)} if len(judged) == len(stage.calls) else {}

    def cell(first: str, second: str) -> Markup:
        if not (bout := bouts.get((first, second))):
            return html("<td></td>")
        signs = {first: ("won", "←"), second: ("beaten", "↑"), None: ("", "?")}
        style, sign = signs[bout.winner] if bout.judged else ("", "=")
        link = shown.call_link(sign, stage, calls.get((first, second)))
        title = f"{first} against {second}: {bout.winner or 'nobody'} scores"
        return html('<td class="{}" title="{}">{}</td>', style, title, link)

    cells = {first: [cell(first, second) for second in names] for first in names}
    scores = Counter(each.winner or "" for each in found.bouts)
    return quiet(
        "The arrow points to the winner, ← the row or ↑ the column. With the same result (=), the "
        "row scores without a call. Click a cell for the judge’s words."
    ) + _grid(shown, len(names), cells, scores, numbered=True)


def choice(shown: Shown, found: Choice) -> Markup:
    named = {each.name: each for each in shown.trace.candidates}
    ranked = sorted(found.scores, key=lambda name: (-found.scores[name], name != found.chosen))
    names = dict.fromkeys((*(ranked or found.shown), found.chosen or ""))
    most = max(found.scores.values(), default=0) or 1
    rows = (
        html(
            '<details class="bp-query" {}><summary><b>{}</b>'
            '<div class="bp-bar"><div style="width: {}%"></div></div>{}{}{}</summary>{}</details>',
            "open" * (len(names) == 1),
            name,
            round(100 * found.scores.get(name, 0) / most),
            tag("chosen") if name == found.chosen else "",
            tag(f"score {found.scores[name]}") if name in found.scores else "",
            shown.verdict(named[name].sql),
            shown.query(named[name].sql),
        )
        for name in names
        if name in named
    )
    order = quiet("In the order in which the selector saw them.") * bool(found.shown)
    return (note(found.reason) if found.reason else Markup()) + order + joined(rows)


def _grid(
    shown: Shown,
    width: int,
    cells: Mapping[str, Sequence[Markup]],
    scores: dict[str, int],
    *,
    numbered: bool,
) -> Markup:
    """Each row ends in its score. If `numbered`, its number is also that of a column."""
    queries = {each.name: each.sql for each in shown.trace.candidates}
    chosen = shown.trace.chosen if shown.trace.ending else None

    def row(number: int, name: str, own: Iterable[Markup]) -> Markup:
        style, sign, words = shown.state(queries[name]) if name in queries else ("", "", "")
        return html(
            '<tr class="{}"><th title="{}: {}"><span class="bp-signs"><i class="{}">{}</i></span>'
            "{}{}</th>{}<th>{}</th></tr>",
            "chosen" * bool(chosen and chosen.name == name),
            *(name, words, style, sign),
            f"{number}. " * numbered,
            name,
            joined(own),
            scores[name],
        )

    return html(
        '<table class="bp-contest"><thead><tr><th></th>{}<th>Score</th></tr></thead>{}</table>',
        joined(html("<th>{}</th>", number) for number in range(1, width + 1)),
        joined(row(number, *each) for number, each in enumerate(cells.items(), 1)),
    )
