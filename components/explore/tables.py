"""Explore's tables: the diagram, and one table's columns, rows and values."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import streamlit as st
from markupsafe import Markup

from birdplay.db.catalog import Table, TableColumn
from birdplay.errors import InputError
from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.knowledge import meanings_by_column
from birdplay.workspace.data.explorer import Explorer, Profile
from components.shell.database_choice import remembered
from components.shell.page import SQL, page_link
from components.text import counted, html, joined, note, quiet, show
from components.widgets.cards import columns_card
from components.widgets.clicks import pick
from components.widgets.graphs import schema_graph
from components.widgets.result_grid import grid_markup

_Fact = TypeVar("_Fact")


def tables_tab(
    dataset: Dataset, database: Database, explorer: Explorer, tables: Sequence[Table]
) -> None:
    left, right = st.columns(2, gap="medium")
    head = right.container(horizontal=True, vertical_alignment="center", key="table-head")
    by_name = {table.sql_name: table for table in tables}
    busiest = max(tables, key=lambda table: sum(bool(c.references) for c in table.columns))
    table = by_name[remembered(head, "Table", list(by_name), busiest.sql_name)]
    with left:
        schema_graph(tables, table, "schema")
    with right:
        columns, rows = st.tabs(
            ["Columns", "Sample rows"], key="part", on_change="rerun", bind="query-params"
        )
        if columns.open:
            with columns, st.container(key="details", gap="xsmall"):
                _columns(database, explorer, table, tables.index(table))
        else:
            with rows:
                if sample := _known(explorer, explorer.sample, table):
                    caption = f"The first {counted(len(sample.rows), 'row')}"
                    show(grid_markup(sample, caption, "deep"))
    with head:
        count = _known(explorer, explorer.row_count, table)
        sizes = [counted(len(table.columns), "column")]
        sizes += [] if count is None else [counted(count, "row")]
        show(quiet(" · ".join(sizes)))
        sql = f"SELECT *\nFROM {table.sql_name}\nLIMIT 100"
        page_link(SQL, "Query", dataset=dataset.name, database=explorer.database.name, sql=sql)


def _columns(database: Database, explorer: Explorer, table: Table, number: int) -> None:
    chosen = st.query_params.get("column")
    profile = None
    if chosen is not None and any(column.name == chosen for column in table.columns):
        profile = _known(explorer, explorer.profile, table, chosen)

    def name(index: int, column: TableColumn) -> Markup:
        # A second click closes it.
        return pick(column.name, "table", number, *[index] * (column.name != chosen))

    beneath = {chosen or "": _profile(profile)} if profile else {}
    hint = quiet("Click a column’s name to see what it holds.")
    show(hint + columns_card(table, meanings_by_column(database.meanings), name, beneath))


def _profile(profile: Profile) -> Markup:
    facts = [
        f"{profile.nulls:,} NULL ({profile.nulls / (profile.rows or 1):.1%})",
        f"{profile.distinct:,} distinct",
    ]
    if profile.range:
        facts.append("from {} to {}".format(*profile.range))
    bars = joined(
        html(
            '<div class="bp-name bp-one-line">{}</div><div class="bp-bar"><div style="width: {}%">'
            "</div></div><div>{}</div>",
            # Padding is a common kind of dirt, and would not show.
            f"“{value}”" if value != value.strip() or not value else value,
            round(100 * count / profile.common[0][1]),
            f"{count:,}",
        )
        for value, count in profile.common
    )
    return html(
        '<div class="bp-note" id="profile"><div class="bp-text">{}</div>'
        '<div class="bp-values">{}</div></div>',
        " · ".join(facts),
        bars,
    )


def _known(
    explorer: Explorer, read: Callable[..., _Fact], table: Table, *args: str
) -> _Fact | None:
    """The database never changes, so each thing is asked once. A failure is shown."""
    key = (explorer.database.dumps_digest, read.__name__, table.sql_name, *args)
    known = st.session_state.setdefault("explored", {})
    if key not in known:
        try:
            with st.spinner("Reading…"):
                known[key] = read(table, *args)
        except InputError as error:
            known[key] = error
    if isinstance(known[key], InputError):
        show(note(str(known[key]), "fail"))
        return None
    fact: _Fact = known[key]
    return fact
