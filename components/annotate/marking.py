"""The Mark view: the request and the gold to select from, beside the labels."""

import json
from collections.abc import Iterator

import streamlit as st
from markupsafe import Markup

from birdplay.annotation.label import Label
from birdplay.tasks.spans import Span, pieces
from components.annotate import evidence
from components.annotate.context import Context
from components.annotate.labels import colour, label_list
from components.annotate.offers import offers
from components.annotate.tab_state import GOLD, REQUEST, WRITE
from components.annotate.writing import conditions, tables
from components.text import heading, html, joined, quiet
from components.widgets.autosave_form import block, button, field, row


def mark_view(context: Context) -> None:
    """A new task is written here too, so that its author needs no other view."""
    draft, is_new = context.editor.draft, bool(context.editor.author)
    chosen = next((each for each in draft.labels if each.id == context.wanted("label")), None)
    left, right = st.columns([11, 9], gap="medium")
    with left, st.container(key="scrolls-texts", gap="small"):
        context.draw("texts", block((_fields if is_new else _texts)(context, chosen)))
        below = st.container(gap="small")
    with right, st.container(key="scrolls-labels", gap="small"):
        reference = tables(context) if is_new else ()
        context.draw("labels", block([label_list(draft, chosen), *offers(context), *reference]))
    with below:
        proof = evidence.readings_proof(context, chosen) if chosen else ""
        if is_new and draft.gold.strip() and not proof:
            proof = block([heading("The gold’s result"), evidence.gold_result(context, 1)])
        # Nobody is told what a task lacks before they have begun to write it.
        checks = evidence.checks(context) if draft.gold.strip() or not is_new else ""
        context.draw("evidence", block([html("<div>{}</div>", proof), checks]))


def _fields(context: Context, chosen: Label | None) -> Iterator[Markup]:
    """Each text is a field while it has the focus, and shows its marks otherwise."""
    draft = context.editor.draft

    def editable(name: str, title: str, text: str, typed: Markup) -> Iterator[Markup]:
        edit = button("Edit", style="plain", focus=f".bp-editable.{name} textarea")
        marked = _marked(context, name, text, chosen) if text.strip() else ""
        yield row([heading(title), edit if marked else ""], "spread bp-text-head")
        yield html(
            '<div class="bp-editable {0}" data-source="{0}">{1}{2}</div>', name, typed, marked
        )

    first, hint = "autofocus" * (not draft.request), "As a person in a hurry would ask"
    typed = field("Ambiguous request", draft.vague, "write", "vague", style=first, hint=hint)
    yield from editable(REQUEST, "The request", draft.request, typed)
    hint = f"The answer, for {context.editor.dialect.label}"
    typed = field("Gold SQL", draft.gold, "write", "gold", style="sql tall", hint=hint)
    yield from editable(GOLD, "The gold SQL", draft.gold, typed)
    yield _guide(chosen, context.tab_state.selection)
    hint = "The same, with nothing left open. It is optional."
    yield field("Clear request", draft.clear, "write", "clear", style="beside", hint=hint)
    yield row(conditions(context, ""))


def _texts(context: Context, chosen: Label | None) -> Iterator[Markup]:
    draft = context.editor.draft

    def write(field: str) -> Markup:
        return button("Write it", "go", {"view": WRITE}, focus=f".{field} textarea")

    yield heading("The request")
    if draft.request.strip():
        yield _marked(context, REQUEST, draft.request, chosen)
    else:
        yield row([quiet("There is none yet."), write("clear")])
    if context.editor.can_be_made_interactive:
        plain = quiet("This is a plain question, with no ambiguities.")
        yield row([plain, button("Make it an interactive task", "edit", "make_interactive")])
    else:
        meant = f"What is meant: {draft.clear}" * (draft.clear not in ("", draft.request))
        yield html('<div class="bp-quiet bp-text bp-meant" dir="auto">{}</div>', meant)
    yield heading("The gold SQL")
    if draft.gold.strip():
        yield _marked(context, GOLD, draft.gold, chosen)
    else:
        yield row([quiet("There is none, so only words can be marked."), write("gold")])
    yield _guide(chosen, context.tab_state.selection)


def _guide(chosen: Label | None, selection: dict[str, Span]) -> Markup:
    return row(_next_step(chosen, selection), f"bp-guide unbroken {'active' * bool(selection)}")


def _next_step(chosen: Label | None, selection: dict[str, Span]) -> Iterator[Markup]:
    if not selection:
        yield html("<span>Select words in the request, then the SQL that settles them.</span>")
        yield button("Add one with no words", "add", style="plain")
        return
    words = REQUEST in selection
    yield html("<b>Now select {}.</b>", "the SQL that settles it" if words else "its words")
    yield button("It has no SQL" if words else "It has no words", "mark", key="Enter")
    if chosen:
        yield button("For the chosen one", "point", key="R", tip=f"Give it to “{chosen.term}”")
    yield button("✕", "deselect", key="Esc", tip="Drop the selection")


def _marked(context: Context, name: str, text: str, chosen: Label | None) -> Markup:
    """Its text nodes hold the text and nothing else, since the browser counts them."""
    labels, selection = context.editor.draft.labels, context.tab_state.selection
    spans = [each.span if name == REQUEST else each.sql_span for each in labels]

    def piece(span: Span, places: list[int]) -> Markup:
        # An HTML parser would drop a NUL, and fold a carriage return into the next line break.
        words = html("{}", text[slice(*span)].replace("\0", "\ufffd"))
        words = words.replace("\r", Markup("&#13;"))
        if len(labels) in places:
            words = html('<span class="pending">{}</span>', words)
        if not (places := [place for place in places if place < len(labels)]):
            return words
        share = 100 / len(places)
        bands = (f"{colour(p)} {n * share}% {(n + 1) * share}%" for n, p in enumerate(places))
        own = next((n for n, place in enumerate(places) if labels[place] is chosen), -1)
        return html(
            '<mark class="{}" style="background: linear-gradient({})" data-ends="{}" '
            'data-do="{}"{}>{}</mark>',
            "chosen" * (own >= 0),
            ", ".join(bands),
            ",".join(str(p + 1) for p in places if (whole := spans[p]) and whole[1] == span[1]),
            # Where labels overlap, each click chooses the next of them.
            json.dumps(("go", {"label": labels[places[(own + 1) % len(places)]].id})),
            html(' data-reveal="{}"', chosen.id) if chosen and own >= 0 and name == GOLD else "",
            words,
        )

    parts = (piece(*each) for each in pieces(text, [*spans, selection.get(name)]))
    return html(
        '<div class="bp-marked {0}" data-text="{0}" dir="{1}">{2}</div>',
        name,
        "auto" if name == REQUEST else "ltr",
        joined(parts),
    )
