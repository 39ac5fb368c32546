"""The Knowledge view hides entries from the agent. The Database view writes them, and meanings."""

from collections.abc import Iterator

import streamlit as st
from markupsafe import Markup

from birdplay.annotation.describing import ENTRY_TYPES
from birdplay.db.overlay import meaning_keys
from birdplay.tasks.knowledge import KnowledgeEntry, meanings_by_column, parts_of
from birdplay.tasks.meanings import of_column
from birdplay.workspace.access.guest_services import NO_GOLD
from components.annotate.context import Context
from components.annotate.handlers import NEW_ENTRY
from components.annotate.offers import offer
from components.annotate.tab_state import MARK
from components.annotate.writing import entry_chips, needed_knowledge
from components.explore.knowledge import MOST_NODES, styles_of
from components.text import empty_state, heading, html, quiet, tag
from components.widgets.autosave_form import block, button, choice, field, row
from components.widgets.cards import entry_card
from components.widgets.graphs import knowledge_graph

_ALL = "all"
_TYPES = {each: each.replace("_", " ") for each in ENTRY_TYPES}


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
        for id_ in sorted(use.needed):
            st.markdown(entry_card(entries[id_]))


def database_view(context: Context) -> None:
    if not context.workspace.sees_gold:
        empty_state(NO_GOLD)
        return
    name = context.editor.require_database().name
    entries = {str(id_): each for id_, each in context.editor.entries.items()}
    entry = entries.get(context.wanted("entry"))
    context.draw("shared", quiet(f"The team shares these, and they hold for all of {name}."))
    left, right = st.columns(2, gap="medium")
    with left, st.container(key="scrolls-entry", gap="small"):
        options = {"": "Choose an entry", **{id_: e.knowledge for id_, e in entries.items()}}
        chooser = choice("Entry", options, str(entry.id) if entry else "", "choose", "entry")
        new = button("New entry", "add_entry", focus=NEW_ENTRY)
        form = _entry(context, entry) if entry else ()
        context.draw("entry", block([heading("Knowledge"), row([chooser, new]), *form]))
        if entry:
            st.container(border=True).markdown(entry_card(entry))
    with right, st.container(key="scrolls-meanings"):
        context.draw("meanings", block(_meanings(context), "tight"))


def _hiding(context: Context, everything: bool) -> Iterator[Markup]:
    draft, entries, use = context.editor.draft, context.editor.entries, context.editor.knowledge_use
    yield html("<div>Click an entry in the graph to hide it from the agent, or to show it.</div>")
    yield heading("Hidden")
    for chain in use.chains:
        *above, hidden = (entries[id_] for id_ in chain)
        label = next(each for each in draft.labels if hidden.id in each.hides)
        way = " → ".join(each.knowledge for each in (*above, hidden))
        breaks = f"That breaks {way}." if above else "Nothing that is needed builds on it."
        about = html("{}<div>{}</div>", tag(hidden.knowledge, "first fail"), breaks)
        to_label = button("Its label", "go", {"view": MARK, "label": label.id})
        yield offer(about, [to_label, button("Show", "hide", hidden.id)])
    if not use.chains:
        yield quiet("Nothing.")
    visible = {str(id_): entry.knowledge for id_, entry in entries.items() if id_ not in use.hidden}
    whole = "" if everything else _ALL
    can_switch = use.needed and len(use.needed) < len(entries) <= MOST_NODES
    by_name = choice("Hide by name", {"": "Hide by name…", **visible}, "", "hide")
    switch = button("Graph all entries", "choose", "graph", whole, style="switch", on=everything)
    yield row([by_name, switch if can_switch else ""])
    yield heading("Needed")
    yield needed_knowledge(context, "knowledge")


def _entry(context: Context, entry: KnowledgeEntry) -> Iterator[Markup]:
    editor, command = context.editor, ("describe", "write_entry", entry.id)
    yield field("Name", entry.knowledge, *command, "knowledge", style="prefilled")
    yield field("Description", entry.description, *command, "description")
    yield field(
        "Definition", entry.definition, *command, "definition", hint="LaTeX goes between $ signs."
    )
    others = {id_: each for id_, each in editor.entries.items() if id_ != entry.id}
    yield row(entry_chips("Builds on…", entry.builds_on, others, "build_on", entry.id), "tight")
    own = context.team.dataset.database(editor.task.selected_database).knowledge
    undo = "Take back all edits" if any(each.id == entry.id for each in own) else "Remove"
    needed = entry.id in editor.draft.knowledge
    kind = choice("Type", _TYPES, entry.type, *command, "type")
    need = button("This task needs it", "need", "knowledge", entry.id, style="switch", on=needed)
    remove = button(undo, "remove_entry", entry.id, style="plain")
    yield row([kind, need, remove if entry.id in editor.additions.knowledge else ""])


def _meanings(context: Context) -> Iterator[Markup]:
    database = context.editor.require_database()
    listed = context.workspace.tables(context.team.dataset.name, database.name)
    tables = {each.title: each for each in listed}
    meanings = meanings_by_column(database.meanings)
    table = tables.get(context.wanted("table")) or next(iter(tables.values()))
    yield heading("Column meanings")
    yield row([choice("Table", {name: name for name in tables}, table.title, "choose", "table")])
    for key, (owner, column) in meaning_keys(list(tables.values())).items():
        if owner is not table:
            continue
        sentence, _ = parts_of(of_column(meanings, table.schema, table.name, column.name))
        command = "describe", "write_meaning", *key
        yield field(column.name, sentence, *command, style="beside wide", hint=column.type)
