"""List a mutation's candidates, and show one beside the task that it comes from."""

from collections.abc import Iterator

import streamlit as st
from markupsafe import Markup

from birdplay.morph.changes import Changed
from birdplay.morph.records import Candidate, Fate, Mutation, Wording
from birdplay.session.actions import Mode
from birdplay.settings import DEFAULT_PATIENCE
from birdplay.tasks.lineage import Variant, wording_label
from birdplay.workspace.workspace import Workspace
from components.play.start import start_task
from components.shell.url import in_url
from components.text import empty_state, heading, html, joined, note, quiet, show, table, tag
from components.widgets.clicks import pick, picked
from components.widgets.graphs import join_graph
from components.widgets.pager import one_page

_PAGE = 100


def candidates(workspace: Workspace, mutation: Mutation) -> None:
    if (click := picked()) and click[0] == "candidate":
        st.query_params["candidate"] = str(click[1][0])
    left, right = st.columns([1, 2], gap="medium")
    with left:
        fates = {fate.value: f"{fate.label} ({count:,})" for fate, count in mutation.fates.items()}
        first, second = st.columns([3, 2], gap="xsmall")
        fate = first.selectbox(
            "Outcome",
            fates,
            format_func=fates.__getitem__,
            label_visibility="collapsed",
            **in_url("fate", list(fates), resets=["candidate"]),
        )
        words = second.text_input(
            "Search",
            placeholder="Search",
            label_visibility="collapsed",
            **in_url("search", resets=["candidate"]),
        )
        found = [
            n
            for n, each in enumerate(mutation.candidates)
            if each.fate == fate and _fits(mutation, each, words)
        ]
        if not found:
            empty_state("No candidate matches. Try fewer words.")
            return
        listed = st.container()
        page = one_page(st.container(), "Candidates", found, _PAGE, f"page:{fate}:{words}")
        chosen = next((n for n in found if str(n) == st.query_params.get("candidate")), page[0])
        rows = (_row(mutation.candidates[n], n, n == chosen) for n in page)
        header = (
            ("Task", "Database", "Joined") if mutation.kind == "joins" else ("Task", "Database")
        )
        listed.html(
            str(
                html(
                    '<div class="bp-scroll bp-candidates" tabindex="0">{}</div>',
                    table(header, (row[: len(header)] for row in rows)),
                )
            )
        )
    with right, st.container(key="candidate"):
        _candidate(workspace, mutation, mutation.candidates[chosen])


def _fits(mutation: Mutation, candidate: Candidate, words: str) -> bool:
    question = mutation.before[candidate.source].question
    text = f"{candidate.source} {candidate.task} {candidate.table} {question}"
    return all(word in text.casefold() for word in words.casefold().split())


def _row(candidate: Candidate, number: int, chosen: bool) -> tuple[object, ...]:
    label = candidate.task or candidate.source.partition("/")[2]
    return (
        pick(label, "candidate", number, style="here" * chosen),
        candidate.database,
        candidate.table,
    )


def _candidate(workspace: Workspace, mutation: Mutation, candidate: Candidate) -> None:
    before, after = mutation.before[candidate.source], candidate.after
    with st.container(horizontal=True, vertical_alignment="center"):
        tone = {Fate.KEPT: "pass", Fate.REPEATED_SHAPE: "", Fate.NOT_REACHED: ""}.get(
            candidate.fate, "fail"
        )
        show(note(f"{candidate.fate.label}. {candidate.reason}", tone))
        here = workspace.morphs.datasets(mutation)
        bucket = Variant.DISCARDED if candidate.fate is Fate.REPEATED_SHAPE else Variant.KEPT
        dataset = here.get(bucket if mutation.kind == "joins" else Variant.BOTH)
        if candidate.task and dataset and st.button("Play it", type="primary"):
            task = workspace.dataset(dataset).task(candidate.key)
            seats = workspace.seats("person", "scripted")
            start_task(workspace, dataset, task.key, seats, Mode.AGENTIC, DEFAULT_PATIENCE)
    if after is None:
        show(
            html(
                '<div class="bp-text">{}</div><div class="bp-code bp-block">{}</div>',
                before.question,
                before.sql or "No gold.",
            )
        )
        return
    first, second = st.columns(2)
    writer = wording_label(candidate.written_by)
    first.html(str(heading(f"Before · {candidate.source}")))
    second.html(str(heading(" · ".join(filter(None, ("After", candidate.task))))))
    if after.graph.nodes:
        with first:
            join_graph(after.graph, "before", last="absent")
        with second:
            join_graph(after.graph, "after", last="new")
    show(
        _side_by_side(
            before,
            after,
            tag(writer, "scripted")
            if candidate.written_by and after.question != before.question
            else Markup(),
        )
    )


def _side_by_side(before: Wording, after: Wording, writer: Markup) -> Markup:
    question, sql = (
        Changed.between(before.question, after.question),
        Changed.between(before.sql, after.sql),
    )
    asked = (joined(_marked(question, new=False)), joined(_marked(question, new=True)) + writer)
    return html(
        '<div class="bp-change"><div class="bp-sides"><div class="bp-text">{}</div>'
        '<div class="bp-text">{}</div></div><div class="bp-sides"><div class="bp-code">{}</div>'
        '<div class="bp-code">{}</div></div></div>',
        *(asked if after.question else (before.question, quiet("No question was written for it."))),
        joined(_marked(sql, new=False)),
        joined(_marked(sql, new=True)),
    )


def _marked(changed: Changed, *, new: bool) -> Iterator[Markup]:
    done = 0
    for start, end, text in changed.edits:
        part = html("<ins>{}</ins>", text) if new else html("<del>{}</del>", changed.old[start:end])
        yield html("{}{}", changed.old[done:start], part)
        done = end
    yield html("{}", changed.old[done:])
