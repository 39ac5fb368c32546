"""The schema, the knowledge base and a query's joins as graphs. The style sheet colours them."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from html import escape

import streamlit as st

from birdplay.db.catalog import Table
from birdplay.morph.records import JoinGraph
from birdplay.tasks.knowledge import KnowledgeEntry
from components.text import html, show

_MOST_TABLES_WITH_KEYS = 16
_MOST_KEYS = 8
_LONGEST_NAME = 40
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ufffe\uffff]")
_START = """digraph { bgcolor=transparent; rankdir=LR; nodesep=0.16; ranksep=0.4; pack=14;
tooltip=" "; edge [arrowsize=0.7];
node [fontname=Helvetica, fontsize=13, tooltip=" ", shape=box, style="rounded,filled", height=0.3];
"""


def schema_graph(tables: Sequence[Table], chosen: Table | None, key: str) -> None:
    """With many tables, it begins with the chosen one and its neighbours. Only they list keys."""
    numbers = {table.sql_name: number for number, table in enumerate(tables)}
    links = [
        (number, index, numbers[column.target[0]], column.target[1].lower())
        for number, table in enumerate(tables)
        for index, column in enumerate(table.columns)
        if column.target and column.target[0] in numbers
    ]
    centre = numbers[chosen.sql_name] if chosen else None
    near = {end for link in links if centre in (link[0], link[2]) for end in (link[0], link[2])}
    many = len(tables) > _MOST_TABLES_WITH_KEYS
    detailed = near | {centre} if many else set(numbers.values())
    whole = not (many and chosen) or st.toggle(f"All {len(tables):,} tables", key="whole")
    ports = {n: _keys(table) if n in detailed else {} for n, table in enumerate(tables)}
    lines = [
        _table_node(n, table, ports[n], n == centre)
        for n, table in enumerate(tables)
        if whole or n in detailed
    ]
    for source, index, target, field in links:
        if not whole and centre not in (source, target):
            continue
        tail = f":c{index}" if index in ports[source] else ""
        columns = tables[target].columns
        head = next((f":c{i}" for i in ports[target] if columns[i].sql_name.lower() == field), "")
        style = "near" if centre in (source, target) else "far"
        lines.append(f'n{source}{tail} -> n{target}{head} [class="{style}"];')
    _draw(lines, key)
    _legend_and_zoom("Arrows lead from a foreign key to its table. Keys are underlined.")


def knowledge_graph(entries: Sequence[KnowledgeEntry], styles: Mapping[int, str], key: str) -> None:
    """`styles` gives entries their CSS classes."""
    shown = {entry.id for entry in entries}
    lines = []
    for entry in entries:
        name = "<br/>".join(map(_text, textwrap.wrap(entry.knowledge, 24, max_lines=3)))
        lines.append(
            f'"{entry.id}" [id="pick entry {entry.id}", class="{styles.get(entry.id, "")}", '
            f'margin="0.12,0.05", label=<{name or " "}>];'
        )
        for child in shown.intersection(entry.builds_on):
            ends = f"{styles.get(entry.id, '')} {styles.get(child, '')}"
            style = "near" if "chosen" in ends else "far"
            if "hidden" in styles.get(child, ""):
                style = "cut"
            lines.append(f'"{entry.id}" -> "{child}" [class="{style}"];')
    _draw(lines, key)
    _legend_and_zoom("Arrows lead from an entry to what it builds on.")


def join_graph(graph: JoinGraph, key: str, *, last: str = "") -> None:
    """`last` draws the last table as `new`, or leaves it `absent`. The others keep their places."""
    count, lines = len(graph.nodes), ["layout=neato; splines=true; pack=false;"]
    tables = [table for _, table in graph.nodes]
    for place, (alias, table) in enumerate(graph.nodes):
        angle = math.pi * (1 - 2 * place / count)
        x, y = min(1.25, 0.4 * count) * math.cos(angle), 0.55 * math.sin(angle)
        name = _text(table) + (f"<br/>{_text(alias)}" if tables.count(table) > 1 else "")
        state = last if place == count - 1 else ""
        lines.append(
            f'n{place} [pos="{x:.2f},{y:.2f}!", class="{"chosen" * (state == "new")}", '
            f'{"style=invis, " * (state == "absent")}margin="0.08,0.03", label=<{name}>];'
        )
    for first, second, _ in graph.edges:
        added = last and count - 1 in (first, second)
        if not (added and last == "absent"):
            lines.append(f'n{first} -> n{second} [dir=none, class="{"near" if added else "far"}"];')
    _draw(lines, f"join-{key}")


def _keys(table: Table) -> dict[int, str]:
    keys = {
        index: f"<u>{_text(column.name)}</u>" if column.primary_key else _text(column.name)
        for index, column in enumerate(table.columns)
        if column.primary_key or column.references
    }
    return dict(list(keys.items())[:_MOST_KEYS])


def _table_node(number: int, table: Table, keys: Mapping[int, str], chosen: bool) -> str:
    rows = [f"<tr><td><b>{_text(table.sql_name)}</b>{' (view)' * table.is_view}</td></tr>"]
    rows += [f'<tr><td port="c{n}" align="left">{key}</td></tr>' for n, key in keys.items()]
    label = f'<table border="0" cellspacing="0" cellpadding="2">{"".join(rows)}</table>'
    return (
        f'n{number} [id="pick table {number}", class="{"chosen" * chosen}", '
        f'margin="0.06,0.02", label=<{label}>];'
    )


def _text(text: str) -> str:
    short = text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"
    return escape(_UNPRINTABLE.sub(" ", short)).replace("\\", "\\\\") or " "


def _draw(lines: Sequence[str], key: str) -> None:
    with st.container(key=f"graph-{key}"):
        st.graphviz_chart("\n".join([_START, *lines, "}"]))


def _legend_and_zoom(legend: str) -> None:
    show(
        html(
            '<div class="bp-zoom"><span class="bp-quiet">{}</span>'
            '<button data-zoom="out" aria-label="Zoom out">−</button>'
            '<button data-zoom="in" aria-label="Zoom in">+</button>'
            '<button data-zoom="fit">Fit</button></div>',
            legend,
        )
    )
