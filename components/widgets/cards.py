"""A table's columns, and a knowledge entry, as Explore, Play and the SQL page all show them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from markupsafe import Markup

from birdplay.db.catalog import Table, TableColumn
from birdplay.db.overlay import meaning_of
from birdplay.session.lookups import Definition
from birdplay.tasks.knowledge import KnowledgeEntry, Meaning, parts_of
from components.text import html, joined, literal, with_formulas

Meanings = Mapping[tuple[str, str], Meaning]


def columns_card(
    table: Table,
    meanings: Meanings,
    name: Callable[[int, TableColumn], Markup] | None = None,
    beneath: Mapping[str, Markup] | None = None,
) -> Markup:
    """`name` draws a column's name, given its place. `beneath` adds to columns, by name."""
    rows = joined(
        html(
            '<tr><td><div class="bp-name">{}</div><div class="bp-quiet">{}</div></td>'
            "<td>{}{}</td></tr>",
            name(index, column) if name else column.name,
            _type_and_keys(column),
            _meaning(meaning_of(meanings, table, column)),
            (beneath or {}).get(column.name, ""),
        )
        for index, column in enumerate(table.columns)
    )
    return html('<table class="bp-terms bp-columns">{}</table>', rows)


def table_list(tables: Sequence[Table], meanings: Meanings) -> Markup:
    return joined(
        html(
            '<details class="bp-table"><summary class="bp-one-line"><b>{}</b> '
            '<span class="bp-quiet">{}</span></summary>{}</details>',
            table.title,
            ", ".join(column.name for column in table.columns),
            columns_card(table, meanings),
        )
        for table in tables
    )


def entry_card(entry: KnowledgeEntry | Definition) -> str:
    """Markdown."""
    description = f" · {literal(entry.description)}" if entry.description else ""
    return f"**{literal(entry.knowledge)}**{description}  \n{with_formulas(entry.definition)}"


def completions(tables: Sequence[Table]) -> list[tuple[str, str]]:
    words = {column.sql_name: "column" for table in tables for column in table.columns}
    return list((words | {table.sql_name: "table" for table in tables}).items())


def _type_and_keys(column: TableColumn) -> str:
    key = ", key" if column.primary_key else ""
    return column.type + key + (f" → {column.references}" if column.references else "")


def _meaning(meaning: object) -> Markup:
    sentence, fields = parts_of(meaning)
    return html('<span class="bp-text">{}</span>{}', sentence, _tree(fields))


def _tree(fields: Mapping[str, Any]) -> Markup:
    items = joined(
        html('<li><span class="bp-name">{}</span> {}</li>', name, _meaning(meaning))
        for name, meaning in fields.items()
    )
    return html('<ul class="bp-tree">{}</ul>', items) if fields else Markup()
