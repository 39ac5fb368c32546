"""Two trials of one task on the Debug page, step by step."""

import itertools
from collections.abc import Iterator, Sequence
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from birdplay.debugging.case import Case
from birdplay.debugging.side_by_side import Row, first_difference, lined_up, sentence
from birdplay.errors import InputError
from birdplay.runs.run import Run
from birdplay.runs.transcript import Turn
from birdplay.tasks.dataset import Dialect
from components.debug.timeline import step_markup, tool_label
from components.shell.page import DEBUG
from components.text import ASSETS, html, joined, note, quiet, show, tag
from components.widgets.clicks import link
from components.widgets.differences import clause_table
from components.widgets.trial_links import flaky_tasks, side_by_side, trial_strip


def two_trials(left: Case, right: Case) -> None:
    if not left.run or right.attempt.case not in [each.case for each in left.trials]:
        raise InputError("Only trials of one task in one run can be put side by side.")
    rows = lined_up(left.transcript.turns, right.transcript.turns)
    st.html(ASSETS / "trials.css")
    _top_bar(left, left.run)
    show(html('<div class="bp-request bp-text" tabindex="0">{}</div>', left.transcript.request))
    strips = (
        trial_strip(left.trials, left.attempt, lambda e: side_by_side(e, right.attempt)),
        trial_strip(left.trials, right.attempt, lambda e: side_by_side(left.attempt, e)),
    )
    sides = [left.attempt.trial_label.capitalize(), right.attempt.trial_label.capitalize()]
    phase = min(left.phase, right.phase)
    deciding = Row(left.transcript.decisive(phase), right.transcript.decisive(phase))
    show(
        note(sentence(rows))
        + html(
            '<table class="bp-list bp-beside" id="beside">'
            "<thead><tr><th></th><th>{}</th><th>{}</th></tr></thead><tbody>{}</tbody></table>",
            *(strip + _outcome(case) for strip, case in zip(strips, (left, right), strict=True)),
            _sql(deciding, sides) + joined(_steps(rows, deciding, sides)),
        )
    )


def _top_bar(case: Case, run: Run) -> None:
    flaky = list(run.reliability.flaky.values())
    here = next((n for n, each in enumerate(flaky) if each.first.key == case.attempt.key), -1)

    def step(label: str, place: int) -> Markup:
        if 0 <= place < len(flaky):
            return link(label, DEBUG, side_by_side(*flaky[place].contrast))
        return html("<span>{}</span>", label)

    links = (
        step("← Previous", here - 1),
        link("List", DEBUG, flaky_tasks(run)),
        step("Next flaky task →", here + 1),
    )
    finished = [each.solved for each in case.trials if each.finished]
    tags = tag(case.attempt.database) + tag(f"{sum(finished)} of {len(finished)} trials pass")
    with st.container(horizontal=True, vertical_alignment="center"):
        title = html('<div class="bp-title bp-one-line">{}{}</div>', case.attempt.task, tags)
        show(title + quiet(run.title))
        st.html(str(html('<nav class="bp-steps">{}</nav>', joined(links))), width="content")


def _outcome(case: Case) -> Markup:
    attempt = case.attempt
    return html(
        "<div>{} · reward {} · {}</div>",
        attempt.failure_label or "Solved",
        f"{attempt.reward:g}",
        link("Debug this trial", DEBUG, urlencode({"case": case.id})),
    )


def _steps(rows: Sequence[Row], deciding: Row, sides: Sequence[str]) -> Iterator[Markup]:
    """Each side has the numbers of its own timeline. The `deciding` queries are compared above."""
    first, counters = first_difference(rows), (itertools.count(1), itertools.count(1))
    for place, row in enumerate(rows):
        own = (next(counter) for turn, counter in zip(row, counters, strict=True) if turn)
        number = "Step " + " / ".join(map(str, dict.fromkeys(own)))
        if row.left and row.same:
            yield html(
                '<tr class="same"><th>{}</th><td colspan="2">{}</td></tr>', number, _both(row.left)
            )
            continue
        yield html(
            '<tr class="{}"><th>{}{}</th><td>{}</td><td>{}</td></tr>',
            "parting" if place == first else "",
            number,
            html("<div>First difference</div>") if place == first else "",
            *(step_markup(turn) if turn else "" for turn in row),
        )
        if row != deciding:
            yield _sql(row, sides)


def _both(turn: Turn) -> Markup:
    return html(
        "<details><summary>Both: <b>{}</b> {}</summary>{}</details>",
        tool_label(turn),
        "" if "sql" in turn.args else " ".join(turn.args.values()),
        step_markup(turn.model_copy(update={"thought": ""})),
    )


def _sql(row: Row, sides: Sequence[str]) -> Markup:
    """The clauses in which its two queries differ, if it has two."""
    from birdplay.db.clauses import diff_clauses  # sqlglot is slow to import.

    left, right = (turn.args.get("sql") if turn else None for turn in row)
    found = diff_clauses(left, right, Dialect.POSTGRES) if left and right else []
    if not (differing := [each for each in found if not each.same]):
        return Markup()
    listed = clause_table(differing, [f"{side}: where its SQL differs" for side in sides])
    return html('<tr><td colspan="3" class="sql">{}</td></tr>', listed)
