"""The user's secret brief."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import streamlit as st
from markupsafe import Markup

from birdplay.players.users.brief import Brief
from birdplay.tasks.knowledge import KnowledgeEntry
from components.text import heading, html, joined, literal, show, tag, with_formulas


def brief_panel(brief: Brief) -> None:
    details = html("<ul>{}</ul>", joined(html("<li>{}</li>", each) for each in brief.details))
    parts = [_section("The follow-up", brief.follow_up), details] if brief.follow_up else []
    says = "What the user said first" if brief.follow_up else "What the user says"
    parts.append(_section(says, joined(_marked_request(brief))))
    if brief.clear_request not in ("", brief.request):
        parts.append(_section("What the user means", brief.clear_request))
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


def _marked_request(brief: Brief) -> Iterator[Markup]:
    """Each term is marked, and has its number where it ends."""
    for (text, terms), (_, following) in pairwise([*brief.marked_request(), ("", ())]):
        numbers = ",".join(str(term.number) for term in terms if term not in following)
        yield html("<mark>{}<sup>{}</sup></mark>" if terms else "{}", text, numbers)


def _section(title: str, text: str) -> Markup:
    return heading(title) + html('<div class="bp-text">{}</div>', text)
