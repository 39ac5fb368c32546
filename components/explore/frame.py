"""The Explore page's frame: its search, its tabs, and where a click leads."""

from collections.abc import Sequence

import streamlit as st

from birdplay.db import overlay
from birdplay.db.catalog import Table
from birdplay.players.users.scripted.formulas import plain
from birdplay.tasks.dataset import Database
from birdplay.workspace.access.guest import AnyWorkspace
from components.explore.knowledge import knowledge_tab
from components.explore.tables import tables_tab
from components.shell import cookies
from components.shell.database_choice import database_choice
from components.shell.url import open_tab
from components.text import counted, empty_state, heading, html, joined, show, tag
from components.widgets import clicks

_TABLES, _KNOWLEDGE, _MISMATCHES = _TABS = "Tables", "Knowledge", "Mismatches"
_MOST_HITS = 100


def explore(workspace: AnyWorkspace) -> None:
    first, second, third = st.columns([1, 1, 3])
    dataset, database = database_choice(workspace, first, second)
    own, reader = database, st.session_state.get("annotator") or cookies.recall("annotator")
    dataset = workspace.annotations(dataset.name).annotated(own.name, reader)
    database, explorer = dataset.database(own.name), workspace.explore(dataset.name, own.name)
    key = f"catalogue:{dataset.name}:{database.name}:{database.dumps_digest}"
    if key not in st.session_state:
        with st.spinner("Preparing the database…"):
            st.session_state[key] = explorer.tables()
    tables: list[Table] = st.session_state[key]
    _follow_click(tables)
    text = third.text_input(
        "Search",
        key="find",
        placeholder="Tables, columns, meanings and knowledge",
        type="search",
        live=True,
        bind="query-params",
    )
    if text.strip():
        _hits(overlay.search(database, tables, text), tables)
    else:
        view, tab = open_tab(_TABS)
        with tab:
            if view == _TABLES:
                tables_tab(dataset, database, explorer, tables)
            elif view == _KNOWLEDGE:
                knowledge_tab(dataset, database)
            else:
                _mismatches(database, tables)
    if database != own:
        st.caption(
            "This includes what was written on Annotate. An agent gets that in a played draft, "
            "and in a dataset that is exported from there."
        )
    clicks.listen()


def _follow_click(tables: Sequence[Table]) -> None:
    match clicks.picked():
        case ("entry", [id_]):
            st.query_params.update(view=_KNOWLEDGE, entry=str(id_))
            st.session_state["find"] = ""
        case ("table", [number, *column]) if number < len(tables):
            st.query_params["table"] = tables[number].sql_name
            st.query_params.pop("column", None)
            if column and column[0] < len(tables[number].columns):
                st.query_params["column"] = tables[number].columns[column[0]].name
            st.query_params.pop("view", None)
            st.session_state["find"] = ""


def _hits(hits: Sequence[overlay.Hit], tables: Sequence[Table]) -> None:
    if not hits:
        empty_state("Nothing here holds all those words. Try fewer.")
        return
    places: dict[tuple[str, str], tuple[int, ...]] = {}
    for number, table in enumerate(tables):
        places[table.sql_name, ""] = (number,)
        places |= {(table.sql_name, c.name): (number, i) for i, c in enumerate(table.columns)}
    rows = joined(
        html(
            "<tr><td>{}</td><td>{}</td><td>{}</td></tr>",
            clicks.pick(hit.name, "table", *places[hit.table, hit.column])
            if hit.entry is None
            else clicks.pick(hit.name, "entry", hit.entry),
            tag(hit.kind),
            plain(hit.text) if hit.entry is not None else hit.text,
        )
        for hit in hits[:_MOST_HITS]
    )
    cut = f", of which these are the first {_MOST_HITS}" if len(hits) > _MOST_HITS else ""
    st.caption(f"{counted(len(hits), 'result')}{cut}.")
    show(html('<table class="bp-terms bp-hits">{}</table>', rows))


def _mismatches(database: Database, tables: Sequence[Table]) -> None:
    found = overlay.mismatches(database, tables)
    if not found:
        empty_state("No description disagrees with the live catalogue.")
        return
    st.caption("The live catalogue is the truth. An agent is shown the descriptions all the same.")
    lists = {
        "Described, but there is no such table": found.absent_tables,
        "Described, but there is no such column": found.absent_columns,
        "Columns with no meaning": found.undescribed_columns,
    }
    show(
        joined(
            heading(title) + html('<div class="bp-name">{}</div>', " · ".join(names))
            for title, names in lists.items()
            if names
        )
    )
