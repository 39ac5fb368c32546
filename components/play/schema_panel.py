"""The schema and the column meanings, as far as the agent has bought them."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st
from markupsafe import Markup

from birdplay.db.catalog import Table, TableColumn
from birdplay.db.overlay import meaning_keys
from birdplay.session.actions import Mode, Tool
from birdplay.session.view import Acquired
from birdplay.tasks.meanings import typed_key
from components.play.moves import Moves, tab_memory
from components.text import empty_state, html, show
from components.widgets import clicks
from components.widgets.cards import Meanings, table_list
from components.widgets.graphs import schema_graph


def schema_panel(moves: Moves, tables: Sequence[Table]) -> None:
    """`tables` is empty until the schema has been bought."""
    acquired = moves.view.acquired
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if moves.view.mode is Mode.AGENTIC:
            moves.button("Schema", Tool.GET_SCHEMA, enabled=acquired.schema is None)
            lacking = not acquired.has_all_meanings
            moves.button("All column meanings", Tool.GET_ALL_COLUMN_MEANINGS, enabled=lacking)
            with st.popover("One meaning", disabled=not (lacking and tables)):
                _buy_one_meaning(moves, tables)
        as_diagram = st.toggle("Diagram", key="diagram", disabled=not tables) and bool(tables)

    shown = tables or _tables_of(acquired.meanings)
    if not shown and not acquired.schema:
        unseen = "You have not seen the tables yet. The schema is a good first buy."
        empty_state(moves.view.unavailable.get(Tool.GET_SCHEMA, unseen))
        return
    if as_diagram:
        schema_graph(tables, None, "play")
        clicks.listen()
        return
    # Building the list would be a tenth of the work of every move.
    memory, bought = tab_memory(moves.session), (acquired.schema, acquired.meanings, bool(tables))
    if memory.get("schema", [None])[0] != bought:
        memory["schema"] = bought, _table_list(shown, acquired, opened=not tables)
    show(memory["schema"][1])


def _table_list(shown: Sequence[Table], acquired: Acquired, *, opened: bool) -> Markup:
    # A comment in the catalogue is a meaning, and has to be bought like one.
    bare = [replace(t, columns=tuple(replace(c, comment="") for c in t.columns)) for t in shown]
    sections = table_list(bare, acquired.meanings)
    if acquired.schema:
        sections += html(
            '<details class="bp-table" {}><summary>The schema as text, with sample rows</summary>'
            '<div class="bp-code wide">{}</div></details>',
            "open" * opened,
            acquired.schema,
        )
    return html('<div class="bp-scroll">{}</div>', sections)


def _buy_one_meaning(moves: Moves, tables: Sequence[Table]) -> None:
    known = moves.view.acquired.meanings
    columns = meaning_keys(tables)
    choices = {f"{table.title}.{column.name}": key for key, (table, column) in columns.items()}
    chosen = st.selectbox("Column", choices, index=None, key="column", width=320)
    table, column = choices.get(chosen or "", ("", ""))
    wanted = bool(table) and typed_key(table, column) not in known
    moves.button(
        "Look up", Tool.GET_COLUMN_MEANING, enabled=wanted, table_name=table, column_name=column
    )


def _tables_of(meanings: Meanings) -> list[Table]:
    """As much of the schema as the meanings give away."""
    columns: dict[str, list[TableColumn]] = {}
    for table, name in meanings:
        columns.setdefault(table, []).append(TableColumn(name, "", True, False, None, name))
    return [Table("", name, name, False, tuple(each)) for name, each in columns.items()]
