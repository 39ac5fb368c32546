"""What a stage gave, in the form that suits it."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from birdplay.db.clauses import differing_clauses
from birdplay.solvers.stages import outputs, summaries
from birdplay.solvers.stages.losses import missing
from birdplay.solvers.stages.outputs import Candidate, Kind
from birdplay.solvers.stages.trace import Stage
from components.search.query import block, matches_table
from components.text import counted, heading, html, joined, note, quiet, tag
from components.traces import contests
from components.traces.shown import Shown
from components.widgets.differences import clause_table


def output_markup(shown: Shown, stage: Stage) -> Markup:
    match output := stage.output:
        case outputs.Notes():
            return _notes(stage, output)
        case outputs.Values():
            return joined(_values(output))
        case outputs.Columns():
            return joined(_columns(shown, stage, output))
        case outputs.Candidates():
            return _candidates(shown, stage, output.candidates)
        case outputs.Groups():
            named = {each.name: each for each in shown.trace.candidates}
            groups = [[named[name] for name in each if name in named] for each in output.groups]
            return groups_markup(shown, list(filter(None, groups)))
        case outputs.Matrix():
            return contests.matrix(shown, stage, output)
        case outputs.Tournament():
            return contests.tournament(shown, stage, output)
        case outputs.Choice():
            return contests.choice(shown, output)
    return quiet("It is at work." if shown.under_way else "It was stopped before it had finished.")


def groups_markup(shown: Shown, groups: Sequence[Sequence[Candidate]]) -> Markup:
    most, chosen = max(map(len, groups), default=1), shown.trace.chosen
    rows = (
        html(
            '<details class="bp-query"><summary><b>{}</b>'
            '<div class="bp-bar"><div style="width: {}%"></div></div>'
            '<span class="bp-quiet">{}</span>{}{}</summary>{}{}</details>',
            counted(len(group), "candidate"),
            round(100 * len(group) / most),
            shown.rows(group[0].sql),
            tag("chosen") if chosen in group and shown.trace.ending else "",
            shown.verdict(group[0].sql),
            quiet(", ".join(each.name for each in group)),
            shown.query(group[0].sql),
        )
        for group in groups
    )
    return joined(rows) or quiet("No candidate runs.")


def differences(shown: Shown, first: str, second: str, sides: tuple[str, str]) -> Markup:
    differing = differing_clauses(first, second, shown.trace.problem.dialect)
    return clause_table(differing, sides) if differing else quiet("No clause differs.")


def _notes(stage: Stage, notes: outputs.Notes) -> Markup:
    label = html("<p>Its class: <b>{}</b></p>", notes.label) if notes.label else Markup()
    if not notes.items:
        return label or quiet("It gave none.")
    if stage.kind is Kind.KEYWORDS:
        return joined(html('<span class="bp-column">{}</span>', each) for each in notes.items)
    style = "bp-code" if stage.kind is Kind.EXAMPLES else "bp-text"
    items = joined(html('<li class="{}">{}</li>', style, each) for each in notes.items)
    return html('{}<ol class="bp-items">{}</ol>', label, items)


def _values(found: outputs.Values) -> Iterator[Markup]:
    if found.matches or not found.columns:
        yield matches_table(found)
    else:
        yield joined(map(quiet, found.notes))
    if found.columns:
        yield heading("Columns that resemble a keyword")
        yield block("\n".join(f"{name}: {', '.join(own)}" for name, own in found.columns.items()))


def _columns(shown: Shown, stage: Stage, output: outputs.Columns) -> Iterator[Markup]:
    needed = (shown.review and shown.review.needed) or {}
    every = {each.sql_name: [c.sql_name for c in each.columns] for each in shown.tables}
    kept = output.kept if output.kept or output.advisory else every
    calls = {call.label: place for place, call in enumerate(stage.calls)}
    verb, without = ("named", "not named") if output.advisory else ("kept", "pruned")
    if output.advisory and not kept:
        yield note("It named no column.")
    elif lacks := missing(needed, output.kept):
        yield note(f"The gold needs what was {without}: {', '.join(lacks)}.", "fail")
    elif needed:
        yield note(f"✓ Every column that the gold needs was {verb}.", "pass")
    elif shown.review and shown.review.needed is None:
        yield note("The gold’s SQL cannot be parsed, so its columns are not known.")
    if output.advisory:
        yield quiet("This is only advice: whoever writes the answer still sees the whole schema.")
    legend = {"kept": verb, "": without}
    legend |= (
        {"kept needed": f"needed, and {verb}", "needed": f"needed, but {without}"} if needed else {}
    )
    yield joined(html('<span class="bp-column key {}">{}</span>', *e) for e in legend.items())

    def chip(table: str, column: str) -> Markup:
        style = "kept " * (column in kept.get(table, ())) + "needed" * (
            column in needed.get(table, ())
        )
        return shown.call_link(column, stage, calls.get(f"{table}.{column}"), f"bp-column {style}")

    def row(table: str) -> Markup:
        columns = every.get(table) or dict.fromkeys((*kept.get(table, ()), *needed.get(table, ())))
        chips = joined(chip(table, each) for each in columns)
        return html('<tr><th class="bp-name">{}</th><td>{}</td></tr>', table, chips)

    matter = dict.fromkeys((*needed, *kept))
    yield html('<table class="bp-list bp-kept">{}</table>', joined(map(row, matter)))
    if rest := [each for each in every if each not in matter]:
        yield html(
            '<details class="bp-more"><summary>{} {} altogether</summary>'
            '<table class="bp-list bp-kept">{}</table></details>',
            counted(len(rest), "table"),
            without,
            joined(map(row, rest)),
        )
    if output.links:
        yield heading("Joins and values") + block("\n".join(output.links))


def _candidates(shown: Shown, stage: Stage, candidates: Sequence[Candidate]) -> Markup:
    """A repair shows first what it changed."""
    written = summaries.rewrites(shown.trace, stage)
    calls = {call.label: place for place, call in enumerate(stage.calls)}
    ordered = sorted(candidates, key=lambda each: each.name not in written)

    def row(each: Candidate) -> Markup:
        change = Markup()
        if before := written.get(each.name):
            error = shown.trace.results[before.sql].error
            change = note(f"Before: {error}", "bp-code") if error else Markup()
            change += differences(shown, before.sql, each.sql, ("Before", "After"))
        return html(
            '<details class="bp-query" {}><summary><b>{}</b><span class="bp-quiet">{}</span>'
            "{}{}{}</summary>{}{}{}</details>",
            "open" * (each is ordered[0]),
            each.name,
            shown.rows(each.sql),
            "" if each.name in written else tag("unchanged"),
            html("{} →", shown.verdict(before.sql) or tag("rewritten")) if before else "",
            shown.verdict(each.sql),
            change,
            shown.query(each.sql),
            shown.call_link("Its prompt and reply", stage, calls[each.name])
            if each.name in calls
            else "",
        )

    return joined(map(row, ordered)) or quiet("It has no candidate.")
