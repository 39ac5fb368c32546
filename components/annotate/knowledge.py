"""The Knowledge view: which entries a task needs, which it hides, and what the agent then lacks."""

from collections.abc import Iterator

import streamlit as st
from markupsafe import Markup

from birdplay.tasks.knowledge import KnowledgeEntry
from components.annotate.context import Context
from components.annotate.offers import offer
from components.annotate.tab_state import MARK
from components.annotate.writing import needed_knowledge
from components.explore.knowledge import MOST_NODES, styles_of
from components.text import empty_state, heading, html, quiet, tag
from components.widgets.autosave_form import block, button, choice, row
from components.widgets.cards import entry_card
from components.widgets.graphs import knowledge_graph

_ALL = "all"


def knowledge_view(context: Context) -> None:
    entries, use = context.editor.entries, context.editor.knowledge_use
    everything = len(entries) <= MOST_NODES and (context.wanted("graph") == _ALL or not use.needed)
    shown = [entry for id_, entry in entries.items() if everything or id_ in use.needed]
    left, right = st.columns([11, 9], gap="medium")
    with left:
        if shown:
            styles = styles_of(entries, use.needed if everything else (), use)
            knowledge_graph(shown, styles, "hiding")
        else:
            empty_state("Choose the knowledge that this task needs, or write a new entry.")
    with right, st.container(key="scrolls-hidden", gap="small"):
        context.draw("hidden", block(_hiding(context, everything)))
        groups = {
            "The agent lacks, and must ask for": use.hidden,
            "The agent can buy": use.needed - use.hidden,
        }
        for title, ids in groups.items():
            if ids:
                st.html(heading(title))
                st.markdown("\n\n".join(entry_card(entries[id_]) for id_ in sorted(ids)))


def _hiding(context: Context, everything: bool) -> Iterator[Markup]:
    entries, use = context.editor.entries, context.editor.knowledge_use
    yield heading("Needed")
    yield needed_knowledge(context, "knowledge")
    yield heading("Hidden")
    for chain in use.chains:
        yield _hidden(context, [entries[id_] for id_ in chain])
    if not use.chains:
        yield quiet("Nothing. Click an entry in the graph to hide it from the agent.")
    visible = {str(id_): entry.knowledge for id_, entry in entries.items() if id_ not in use.hidden}
    whole = "" if everything else _ALL
    can_switch = use.needed and len(use.needed) < len(entries) <= MOST_NODES
    by_name = choice("Hide by name", {"": "Hide by name…", **visible}, "", "hide")
    switch = button("Graph all entries", "choose", "graph", whole, style="switch", on=everything)
    yield row([by_name if visible else "", switch if can_switch else ""])


def _hidden(context: Context, chain: list[KnowledgeEntry]) -> Markup:
    *above, hidden = chain
    label = next(each for each in context.editor.draft.labels if hidden.id in each.hides)
    way = " → ".join(each.knowledge for each in chain)
    breaks = f"That breaks {way}." if above else "Nothing that is needed builds on it."
    about = html("{}<div>{}</div>", tag(hidden.knowledge, "first fail"), breaks)
    to_label = button("Its label", "go", {"view": MARK, "label": label.id})
    return offer(about, [to_label, button("Show", "hide", hidden.id)])
