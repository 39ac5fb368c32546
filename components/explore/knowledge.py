"""Explore's knowledge base: its graph, one entry, and what a task needs and hides of it."""

from collections.abc import Collection, Iterable, Mapping

import streamlit as st
from markupsafe import Markup

from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.knowledge_use import KnowledgeUse, relatives, use_of
from components.annotate.tab_state import DESCRIPTIONS
from components.shell.database_choice import remembered
from components.shell.page import ANNOTATE, page_link
from components.text import empty_state, heading, html, joined, quiet, show, tag
from components.widgets.cards import entry_card
from components.widgets.clicks import pick
from components.widgets.graphs import knowledge_graph

_NO_TASK = "None: show everything"
MOST_NODES = 150


def knowledge_tab(dataset: Dataset, database: Database) -> None:
    entries = {entry.id: entry for entry in database.knowledge}
    if not entries:
        empty_state("This database has no knowledge base.")
        query = {"dataset": dataset.name, "database": database.name, "tab": DESCRIPTIONS}
        page_link(ANNOTATE, "Write one", "edit", **query)
        return
    left, right = st.columns([3, 2], gap="medium")
    tasks = {
        t.instance_id: t
        for t in dataset.tasks
        if t.selected_database.lower() == database.name.lower()
    }
    task = tasks.get(remembered(right, "Task", [_NO_TASK, *tasks]))
    use = use_of(task, database.knowledge) if task else None
    chosen = next((e for e in entries.values() if str(e.id) == st.query_params.get("entry")), None)
    with left:
        _graph(entries, chosen, use)
    with right, st.container(key="details", gap="xsmall"):
        if task and use:
            show(html('<div class="bp-text">{}</div>', task.request) + _use(use, entries))
        if chosen:
            _entry(chosen, entries)
        else:
            st.caption(
                "Click an entry to read it. Choosing a task shows what it hides from the agent."
            )


def _graph(
    entries: Mapping[int, KnowledgeEntry], chosen: KnowledgeEntry | None, use: KnowledgeUse | None
) -> None:
    linked = {id_ for e in entries.values() if e.builds_on for id_ in (e.id, *e.builds_on)}
    shown = set(use.needed) if use else linked & entries.keys()
    if len(shown) > MOST_NODES:
        shown = set(relatives(chosen.id, list(entries.values()))) if chosen else set()
    if shown:
        styles = styles_of(shown, [chosen.id] if chosen else [], use)
        knowledge_graph([entries[id_] for id_ in entries if id_ in shown], styles, "knowledge")
    if use and not shown:
        empty_state("This task names no knowledge.")
    if not use and (others := [id_ for id_ in entries if id_ not in shown]):
        title = heading("Other entries") if shown else Markup()
        style = "" if shown else "alone"
        show(html('<div class="bp-others {}">{}{}</div>', style, title, _links(others, entries)))


def styles_of(
    shown: Iterable[int], chosen: Collection[int], use: KnowledgeUse | None
) -> dict[int, str]:
    classes = {"chosen": chosen, **({"hidden": use.hidden, "broken": use.broken} if use else {})}
    return {id_: " ".join(name for name, ids in classes.items() if id_ in ids) for id_ in shown}


def _use(use: KnowledgeUse, entries: Mapping[int, KnowledgeEntry]) -> Markup:
    parts = [heading("It needs"), _links(sorted(use.needed), entries)] if use.needed else []
    parts.append(heading("It hides"))
    if not use.hidden:
        return joined([*parts, html("<div>Nothing.</div>")])
    parts.append(_links(sorted(use.hidden), entries, "fail"))
    if chains := [chain for chain in use.chains if len(chain) > 1]:
        parts.append(heading("That breaks"))
    for chain in chains:
        names = (pick(entries[id_].knowledge, "entry", id_) for id_ in chain)
        parts.append(html("<div>{}{}</div>", Markup(" → ").join(names), tag("hidden", "fail")))
    return joined(parts)


def _entry(entry: KnowledgeEntry, entries: Mapping[int, KnowledgeEntry]) -> None:
    with st.container(border=True, key="entry", gap="xsmall"):
        st.markdown(entry_card(entry))
        related = {
            "Builds on": [id_ for id_ in entry.builds_on if id_ in entries],
            "Used by": [each.id for each in entries.values() if entry.id in each.builds_on],
        }
        facts = " · ".join(filter(None, (f"Entry {entry.id}", entry.type.replace("_", " "))))
        links = (heading(title) + _links(ids, entries) for title, ids in related.items() if ids)
        show(quiet(facts) + joined(links))


def _links(ids: Iterable[int], entries: Mapping[int, KnowledgeEntry], tone: str = "") -> Markup:
    chips = (pick(entries[id_].knowledge, "entry", id_, style=f"bp-chip {tone}") for id_ in ids)
    return html("<div>{}</div>", joined(chips))
