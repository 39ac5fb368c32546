"""The Mark view: the request and the gold to select from, beside the labels."""

import json
from collections.abc import Iterator, Sequence

import streamlit as st
from markupsafe import Markup

from birdplay.annotation.label import Label
from birdplay.tasks.spans import Span, pieces
from components.annotate import evidence
from components.annotate.context import Context
from components.annotate.labels import colour, label_list
from components.annotate.offers import offers
from components.annotate.tab_state import GOLD, REQUEST, WRITE
from components.text import heading, html, joined, quiet
from components.widgets.autosave_form import block, button, row


def mark_view(context: Context) -> None:
    draft = context.editor.draft
    chosen = next((each for each in draft.labels if each.id == context.wanted("label")), None)
    left, right = st.columns([11, 9], gap="medium")
    with left, st.container(key="scrolls-texts", gap="small"):
        context.draw("texts", block(_texts(context, chosen)))
        below = st.container(gap="small")
    with right, st.container(key="scrolls-labels", gap="small"):
        context.draw("labels", block([label_list(draft, chosen), *offers(context)]))
    with below:
        proof = evidence.readings_proof(context, chosen) if chosen else ""
        context.draw("evidence", block([html("<div>{}</div>", proof), evidence.checks(context)]))


def _texts(context: Context, chosen: Label | None) -> Iterator[Markup]:
    draft, selection = context.editor.draft, context.tab_state.selection

    def write(field: str) -> Markup:
        return button("Write it", "go", {"view": WRITE}, focus=f".{field} textarea")

    yield heading("The request")
    if draft.request.strip():
        spans = [each.span for each in draft.labels]
        yield _marked(REQUEST, draft.request, draft.labels, spans, chosen, selection)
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
        spans = [each.sql_span for each in draft.labels]
        yield _marked(GOLD, draft.gold, draft.labels, spans, chosen, selection)
    else:
        yield row([quiet("There is none, so only words can be marked."), write("gold")])
    yield row(_guide(chosen, selection), f"bp-guide unbroken {'active' * bool(selection)}")


def _guide(chosen: Label | None, selection: dict[str, Span]) -> Iterator[Markup]:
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


def _marked(
    name: str,
    text: str,
    labels: Sequence[Label],
    spans: list[Span | None],
    chosen: Label | None,
    selection: dict[str, Span],
) -> Markup:
    """Its text nodes hold the text and nothing else, since the browser counts them."""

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
