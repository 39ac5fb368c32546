"""The mutants behind one figure, each with its errors marked in the gold's text."""

from collections.abc import Sequence
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from birdplay.morph.changes import Changed
from birdplay.morph.errors.figures import Figure
from birdplay.morph.errors.operators import OPERATORS
from birdplay.morph.errors.report import ErrorReport, Group, MutatedTask, ScoredMutant
from components.shell.page import SQL
from components.text import counted, empty_state, heading, html, joined, note, quiet, show, tag
from components.widgets.clicks import link
from components.widgets.pager import one_page

_PAGE = 20


def mutants_behind(
    report: ErrorReport, label: str, group: Group, figure: Figure, columns: Sequence[Figure]
) -> None:
    if not (found := figure.behind(group)):
        empty_state(f"{label}: every mutant gave a result.")
        return
    with (bar := st.container(horizontal=True, vertical_alignment="center")):
        order = (
            "" if figure.name == "mutants" else f" · {figure.label}{' ↓' * (not figure.is_count)}"
        )
        show(heading(f"{label} ({len(found):,}){order}"))
    page = one_page(bar, "Mutants", found, _PAGE, f"mutants:{label}:{figure.name}:{len(found)}")
    tasks = {task.task: task for task in report.tasks}
    cards = joined(_card(report.header.dataset, tasks[each.task], each, columns) for each in page)
    show(html('<div class="bp-scroll bp-mutants bp-change" tabindex="0">{}</div>', cards))


def _card(
    dataset: str, task: MutatedTask, mutant: ScoredMutant, columns: Sequence[Figure]
) -> Markup:
    tags = tag("Passes", "pass") if mutant.passed else tag("Fails", "fail")
    tags += joined(tag(OPERATORS[name].label) for name in mutant.operators)
    scores = (
        f"{each.label} {score:.0%}"
        for each in columns
        if not each.is_count and not isinstance(score := each.of_mutant(mutant), bool | None)
    )
    rows = f"{counted(mutant.rows or 0, 'row')}, and the gold {task.rows or 0:,}"
    links = (
        link(words, SQL, urlencode({"dataset": dataset, "database": task.database, "sql": sql}))
        for words, sql in (("Open in SQL", mutant.sql), ("Open the gold", task.gold))
    )
    return html(
        '<article><b>{}</b> {}<div class="bp-text">{}</div><div class="bp-code">{}</div>{}'
        '<nav class="bp-steps">{}</nav></article>',
        task.task,
        tags,
        task.question,
        _marked(Changed(task.gold, mutant.edits)),
        note(mutant.error, "fail") if mutant.error else quiet(" · ".join([rows, *scores])),
        joined(links),
    )


def _marked(changed: Changed) -> Markup:
    parts, done = [], 0
    for start, end, text in changed.edits:
        parts += [
            changed.old[done:start],
            html("<del>{}</del><ins>{}</ins>", changed.old[start:end], text),
        ]
        done = end
    return Markup().join([*parts, changed.old[done:]])
