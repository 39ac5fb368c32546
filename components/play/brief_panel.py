"""The user's secret brief."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from birdplay.players.users.brief import Brief, Term
from birdplay.tasks.knowledge import KnowledgeEntry
from components.text import heading, html, joined, literal, show, tag, with_formulas


def brief_panel(brief: Brief) -> None:
    marked = joined(
        _marked(text, terms, ends) for text, terms, ends in _pieces(list(brief.marked_request()))
    )
    details = html("<ul>{}</ul>", joined(html("<li>{}</li>", each) for each in brief.details))
    parts = []
    if brief.follow_up:
        parts += [
            heading("The follow-up"),
            html('<div class="bp-text">{}</div>', brief.follow_up),
            details,
        ]
    parts.append(heading("What the user said first" if brief.follow_up else "What the user says"))
    parts.append(html('<div class="bp-text">{}</div>', marked))
    if brief.clear_request not in ("", brief.request):
        parts.append(heading("What the user means"))
        parts.append(html('<div class="bp-text">{}</div>', brief.clear_request))
    if brief.terms:
        rows = joined(
            html(
                '<tr><td><b>{} · {}</b><br>{}</td><td class="bp-text">{}</td></tr>',
                term.number,
                term.term,
                kind_tag(term.kind, term.critical),
                term.meaning,
            )
            for term in brief.terms
        )
        parts += [heading("The ambiguities"), html('<table class="bp-terms">{}</table>', rows)]
    show(joined(parts))
    hidden_knowledge(brief.hidden_knowledge)
    if brief.details and not brief.follow_up:
        show(
            html(
                '<details class="bp-more" {}><summary>Other details of the wanted result</summary>'
                "{}</details>",
                "" if brief.terms else "open",
                details,
            )
        )


def kind_tag(kind: str, critical: bool) -> Markup:
    words = [kind.replace("_", " "), "" if critical else "not critical"]
    return tag(", ".join(filter(None, words)) or "critical", "first")


def hidden_knowledge(entries: Sequence[KnowledgeEntry]) -> None:
    if entries:
        show(heading("Knowledge that is hidden from the agent"))
        st.markdown(
            "\n\n".join(
                f"**{literal(each.knowledge)}** · {with_formulas(each.definition)}"
                for each in entries
            )
        )


def _marked(text: str, terms: Sequence[Term], ending: Sequence[Term]) -> Markup:
    if not terms:
        return html("{}", text)
    return html("<mark>{}<sup>{}</sup></mark>", text, ",".join(str(t.number) for t in ending))


def _pieces(
    pieces: Sequence[tuple[str, Sequence[Term]]],
) -> list[tuple[str, Sequence[Term], Sequence[Term]]]:
    """Each with the terms that end in it."""
    following = [terms for _, terms in pieces[1:]] + [()]
    return [
        (text, terms, [term for term in terms if term not in after])
        for (text, terms), after in zip(pieces, following, strict=True)
    ]
