"""List a mutation's candidates, and show one beside the task that it comes from."""

import streamlit as st
from markupsafe import Markup

from birdplay.morph.changes import Changed, Edit
from birdplay.morph.records import BUCKETS, Candidate, Fate, Mutation, Wording
from birdplay.session.actions import Mode
from birdplay.settings import DEFAULT_PATIENCE
from birdplay.tasks.lineage import Variant, wording_label
from birdplay.workspace.workspace import Workspace
from components.mutate.ratings import rating_bar
from components.play.start import start_task
from components.shell.url import in_url
from components.text import empty_state, heading, html, note, quiet, show, table, tag
from components.widgets.clicks import pick, picked
from components.widgets.graphs import join_graph
from components.widgets.pager import one_page

_PAGE = 100
_TONES = {Fate.KEPT: "pass", Fate.REPEATED_SHAPE: "", Fate.NOT_REACHED: ""}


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
        header = ("Task", "Database", "Joined")[: 3 if mutation.kind == "joins" else 2]
        rows = (_row(mutation.candidates[n], n, n == chosen)[: len(header)] for n in page)
        with listed:
            scrolling = '<div class="bp-scroll bp-candidates" tabindex="0">{}</div>'
            show(html(scrolling, table(header, rows)))
    with right, st.container(key="candidate"):
        _candidate(workspace, mutation, mutation.candidates[chosen])


def _fits(mutation: Mutation, candidate: Candidate, words: str) -> bool:
    question = mutation.before[candidate.source].question
    text = f"{candidate.source} {candidate.task} {candidate.table} {question}"
    return all(word in text.casefold() for word in words.casefold().split())


def _row(candidate: Candidate, number: int, chosen: bool) -> tuple[object, ...]:
    label = candidate.task or candidate.source.partition("/")[2]
    button = pick(label, "candidate", number, style="here" * chosen)
    return button, candidate.database, candidate.table


def _candidate(workspace: Workspace, mutation: Mutation, candidate: Candidate) -> None:
    before, after = mutation.before[candidate.source], candidate.after
    outcome, play = st.columns([6, 1], vertical_alignment="center")
    tone = _TONES.get(candidate.fate, "fail")
    outcome.html(str(note(f"{candidate.fate.label}. {candidate.reason}", tone)))
    with play:
        variant = BUCKETS.get(candidate.fate) if mutation.kind == "joins" else Variant.BOTH
        dataset = variant and workspace.morphs.datasets(mutation).get(variant)
        if candidate.task and dataset and st.button("Play it", type="primary", width="stretch"):
            task = workspace.dataset(dataset).task(candidate.key)
            seats = workspace.seats("person", "scripted")
            start_task(workspace, dataset, task.key, seats, Mode.AGENTIC, DEFAULT_PATIENCE)
    rating_bar(workspace, st.query_params["mutation"], mutation, candidate)
    if after is None:
        question = html('<div class="bp-text">{}</div>', before.question)
        show(question + html('<div class="bp-code bp-block">{}</div>', before.sql or "No gold."))
        return
    first, second = st.columns(2)
    first.html(str(heading(f"Before · {candidate.source}")))
    second.html(str(heading(" · ".join(filter(None, ("After", candidate.task))))))
    if after.graph.nodes:
        with first:
            join_graph(after.graph, "before", last="absent")
        with second:
            join_graph(after.graph, "after", last="new")
    show(_side_by_side(before, after, candidate.written_by, is_new=mutation.is_graph_first))


def _side_by_side(before: Wording, after: Wording, written_by: str, *, is_new: bool) -> Markup:
    """What `is_new` shares words with its seed only by chance, so it is marked as a whole."""

    def changed(old: str, new: str) -> Changed:
        return Changed(old, [Edit(0, len(old), new)]) if is_new else Changed.between(old, new)

    question, sql = changed(before.question, after.question), changed(before.sql, after.sql)
    writer = tag(wording_label(written_by), "scripted") if written_by and question.edits else ""
    asked = (_marked(question, new=False), _marked(question, new=True) + writer)
    return html(
        '<div class="bp-change"><div class="bp-sides"><div class="bp-text">{}</div>'
        '<div class="bp-text">{}</div></div><div class="bp-sides"><div class="bp-code">{}</div>'
        '<div class="bp-code">{}</div></div></div>',
        *(asked if after.question else (before.question, quiet("No question was written for it."))),
        _marked(sql, new=False),
        _marked(sql, new=True),
    )


def _marked(changed: Changed, *, new: bool) -> Markup:
    parts, done = [], 0
    for start, end, text in changed.edits:
        part = html("<ins>{}</ins>", text) if new else html("<del>{}</del>", changed.old[start:end])
        parts += [changed.old[done:start], part]
        done = end
    return Markup().join([*parts, changed.old[done:]])
