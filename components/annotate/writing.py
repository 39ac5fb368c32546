"""The Write and Dispute views: a task's texts, each gold beside its result."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import streamlit as st
from markupsafe import Markup

from birdplay.annotation.draft import Draft
from birdplay.annotation.draft_fields import PREFIXES
from birdplay.annotation.kinds import FOLLOW_UP_TYPES
from birdplay.errors import BirdplayError
from birdplay.tasks.knowledge import KnowledgeEntry, meanings_by_column
from birdplay.tasks.knowledge_use import named_in
from components.annotate import evidence
from components.annotate.context import Context
from components.annotate.handlers import NEW_ENTRY
from components.text import heading, html, note, quiet
from components.widgets.autosave_form import block, button, choice, field, row
from components.widgets.cards import table_list

_PLACES = {-1: "No rounding", **{n: f"Rounded to {n}" for n in range(7)}}
_FOLLOW_UPS = {"": "Its type", **{each: each.replace("_", " ") for each in FOLLOW_UP_TYPES}}


def write_view(context: Context) -> None:
    left, right = st.columns([11, 9], gap="medium")
    with left, st.container(key="scrolls-form"):
        context.draw("form", block(_form(context)))
    with right, st.container(key="scrolls-results"):
        context.draw("results", block(_results(context)))


def dispute_view(context: Context) -> None:
    editor, draft = context.editor, context.editor.draft
    has_follow_up = editor.task.phase_count == 2 or any(draft.dispute(2)[:2])
    phase = 2 if has_follow_up and context.wanted("phase") == "2" else 1
    request = draft.next_request if phase == 2 else draft.clear or draft.request
    dispute, name = draft.dispute(phase), f"{PREFIXES[phase]}dispute"
    phases = []
    for n, title in enumerate(("The request", "The follow-up"), 1):
        label = title + " •" * (n in draft.disputes)
        phases.append(button(label, "choose", "phase", str(n), style="chip", on=n == phase))
    copy = button("Start from the gold", "write", f"{name}_sql", dispute.gold, style="plain")
    theirs = [
        row(phases if has_follow_up else ()),
        html('<div class="bp-text bp-request">{}</div>', request),
        html('<div class="bp-code bp-block">{}</div>', dispute.gold or "It has no gold SQL."),
    ]
    ours = [
        _text(
            draft, "Why the gold is wrong", f"{name}_reason", "A dispute counts once it has one."
        ),
        _text(draft, "Corrected SQL", f"{name}_sql", "", "sql tall"),
        row([quiet("The gold stays as it is. Disputes are exported apart."), copy], "spread"),
    ]
    context.draw("dispute", html('<div class="bp-sides">{}{}</div>', block(theirs), block(ours)))
    if dispute.sql.strip():
        found = evidence.compared(context, "Running your SQL…", dispute.sql, phase)
        context.draw("disputed", block(evidence.side_by_side(found, "The corrected SQL")))


def needed_knowledge(context: Context, name: str) -> Markup:
    """The entries in that field of the draft, and ways to add one."""
    editor = context.editor
    draft, entries = editor.draft, editor.entries
    chips = entry_chips("Needs knowledge…", getattr(draft, name), entries, "need", name)
    new = button(
        "New entry",
        "add_needed_entry",
        name,
        style="plain",
        focus=NEW_ENTRY,
        tip="Write a knowledge entry that this task needs",
    )
    request = f"{draft.vague} {draft.clear}" if name == "knowledge" else draft.next_request
    likely = [
        e for e in named_in(request, entries.values()) if e not in editor.knowledge_use.needed
    ]
    offered = offered_entries("The request names", likely, entries, "need", name)
    return row([*chips, new * context.workspace.sees_gold, offered], "tight")


def offered_entries(
    why: str, ids: Sequence[int], entries: Mapping[int, KnowledgeEntry], *command: Any
) -> Markup:
    chips = [
        button(f"+ {entries[e].knowledge}", *command, str(e), style="chip offered") for e in ids
    ]
    return row([quiet(why), *chips] if chips else (), "tight")


def entry_chips(
    label: str, named: Sequence[int | str], entries: Mapping[int, KnowledgeEntry], *command: Any
) -> Iterator[Markup]:
    """The command adds or removes the entry that is its last argument."""
    ids = [int(each) for each in named if str(each).isdecimal()]
    for id_ in ids:
        name = entries[id_].knowledge if id_ in entries else f"Unknown entry {id_}"
        yield button(f"{name} ✕", *command, str(id_), style="chip", tip="Remove")
    others = {str(id_): entry.knowledge for id_, entry in entries.items() if id_ not in ids}
    if others:
        yield choice(label, {"": label, **others}, "", *command)


def _text(draft: Draft, label: str, name: str, hint: str, style: str = "") -> Markup:
    return field(label, getattr(draft, name), "write", name, style=style, hint=hint)


def _form(context: Context) -> Iterator[Markup]:
    draft, dialect = context.editor.draft, context.editor.dialect
    first = "clear" if draft.request else "clear autofocus"
    yield _text(
        draft, "Clear request", "clear", "All that is wanted, with nothing left open", first
    )
    yield _text(draft, "Gold SQL", "gold", f"The answer, for {dialect.label}", "gold sql tall")
    yield from conditions(context, "")
    yield _text(draft, "Ambiguous request", "vague", "The same, as a person in a hurry would ask")
    yield heading("Then, if that is answered")
    yield _text(draft, "Follow-up", "next_request", "A second request. It is optional.")
    if draft.next_request or draft.next_gold:
        yield _text(draft, "The follow-up’s gold SQL", "next_gold", "", "sql tall")
        yield from conditions(context, "next_")


def conditions(context: Context, prefix: str) -> Iterator[Markup]:
    draft, whose = context.editor.draft, "Follow-up: " * bool(prefix)

    def switch(label: str, name: str, tip: str) -> Markup:
        on = getattr(draft, prefix + name)
        return button(label, "write", prefix + name, not on, style="switch", on=on, tip=tip)

    places = getattr(draft, f"{prefix}decimal")
    kind = choice("Follow-up: type", _FOLLOW_UPS, draft.next_type, "write", "next_type")
    yield row(
        [
            switch("Order matters", "order", "The rows must come in the gold’s order."),
            switch("Distinct", "distinct", "It is exported, but no verdict reads it."),
            choice(f"{whose}Decimals", _PLACES, places, "write", f"{prefix}decimal"),
            kind if prefix else "",
        ]
    )
    yield needed_knowledge(context, f"{prefix}knowledge")


def _results(context: Context) -> Iterator[Markup]:
    editor = context.editor
    titles = ("The gold’s result", "The follow-up’s result")[: editor.task.phase_count]
    yield block(
        part
        for phase, title in enumerate(titles, 1)
        for part in (heading(title), evidence.gold_result(context, phase))
    )
    yield evidence.checks(context)
    yield from tables(context)


def tables(context: Context) -> Iterator[Markup]:
    editor = context.editor
    yield heading("Tables")
    try:
        database = editor.require_database()
        listed = context.workspace.tables(editor.dataset.name, database.name)
        yield html("<div>{}</div>", table_list(listed, meanings_by_column(database.meanings)))
    except BirdplayError as error:
        yield note(str(error), "fail")
