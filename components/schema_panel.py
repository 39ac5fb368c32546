"""The schema and the column meanings, as far as the agent has bought them."""

from collections.abc import Iterator, Sequence

import streamlit as st
from markupsafe import Markup

from birdplay.db.catalog import Table, TableColumn
from birdplay.session.actions import Mode, Tool
from birdplay.tasks.knowledge import Meaning
from components.moves import Moves
from components.text import empty_state, html, joined, show


def schema_panel(moves: Moves, tables: Sequence[Table]) -> None:
    """`tables` is empty until the schema has been bought."""
    acquired = moves.view.acquired
    if moves.view.mode is Mode.AGENTIC:
        with st.container(horizontal=True, gap="xsmall"):
            moves.button("Schema", Tool.GET_SCHEMA, enabled=acquired.schema is None)
            lacking = not acquired.has_all_meanings
            moves.button("All column meanings", Tool.GET_ALL_COLUMN_MEANINGS, enabled=lacking)
            with st.popover("One meaning", disabled=not (lacking and tables)):
                _buy_one_meaning(moves, tables)

    columns: dict[str, dict[str, str]] = {
        table.name: {column.name: _type_and_keys(column) for column in table.columns}
        for table in tables
    }
    if not tables:
        for table, column in acquired.meanings:
            columns.setdefault(table, {})[column] = ""
    if not columns:
        empty_state("You have not seen the tables yet. The schema is a good first buy.")
        return
    sections = joined(_table(name, types, acquired.meanings) for name, types in columns.items())
    if acquired.schema:
        sections += html(
            '<details class="bp-table"><summary>The schema as text, with sample rows</summary>'
            '<div class="bp-code wide">{}</div></details>',
            acquired.schema,
        )
    show(html('<div class="bp-scroll">{}</div>', sections))


def _buy_one_meaning(moves: Moves, tables: Sequence[Table]) -> None:
    known = moves.view.acquired.meanings
    choices = {
        f"{table.name}.{column.name}": (table.name, column.name)
        for table in tables
        for column in table.columns
    }
    chosen = st.selectbox("Column", choices, index=None, key="column", width=320)
    table, column = choices.get(chosen or "", ("", ""))
    wanted = bool(table) and (table.lower(), column.lower()) not in known
    moves.button(
        "Look up", Tool.GET_COLUMN_MEANING, enabled=wanted, table_name=table, column_name=column
    )


def _type_and_keys(column: TableColumn) -> str:
    key = ", key" if column.primary_key else ""
    return column.type + key + (f" → {column.references}" if column.references else "")


def _table(name: str, types: dict[str, str], meanings: dict[tuple[str, str], Meaning]) -> Markup:
    rows = joined(
        html(
            '<tr><td>{}</td><td>{}</td><td class="bp-text">{}</td></tr>',
            column,
            type_,
            "\n".join(_meaning_lines(meanings.get((name.lower(), column.lower()), ""))),
        )
        for column, type_ in types.items()
    )
    return html(
        '<details class="bp-table"><summary class="bp-one-line"><b>{}</b> '
        '<span class="bp-quiet">{}</span></summary><table>{}</table></details>',
        name,
        ", ".join(types),
        rows,
    )


def _meaning_lines(meaning: object, path: str = "") -> Iterator[str]:
    if not isinstance(meaning, dict):
        yield f"{path}: {meaning}" if path else str(meaning)
        return
    for key, value in meaning.items():
        is_field = key not in ("column_meaning", "fields_meaning")
        yield from _meaning_lines(value, f"{path}.{key}".lstrip(".") if is_field else path)
