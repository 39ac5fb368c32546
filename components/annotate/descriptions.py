"""Write a database's knowledge entries and column meanings, within a task or without one."""

from collections.abc import Iterator

import streamlit as st
from markupsafe import Markup

from birdplay.annotation import describing
from birdplay.db.catalog import Table
from birdplay.db.examples import Examples
from birdplay.db.overlay import meaning_keys
from birdplay.settings import MAX_JSON_FIELDS
from birdplay.tasks.knowledge import KnowledgeEntry, meanings_by_column
from birdplay.tasks.meanings import of_column
from birdplay.workspace.access.guest_services import NO_GOLD
from birdplay.workspace.annotate.overlay import ADDITIONS
from components.annotate.context import Context, DatabaseContext
from components.annotate.handlers import NEW_ENTRY, UNDO_KEYS
from components.annotate.saving import floating_notices, saved_and_undo
from components.annotate.tab_state import DESCRIBE
from components.annotate.writing import entry_chips, offered_entries
from components.text import counted, empty_state, heading, html, quiet
from components.widgets import autosave_form, live
from components.widgets.autosave_form import block, button, choice, field, row
from components.widgets.cards import entry_card

_TYPES = {each: each.replace("_", " ") for each in describing.ENTRY_TYPES}
_NO_ENTRY = (
    "There is none yet. An entry defines a term of the trade, such as “Net Revenue” or “Loyal "
    "Customer”, and may build on others. A task can then need it, or hide it from the agent."
)


def descriptions_page(context: DatabaseContext, received: list[int]) -> None:
    """With no task open."""
    tab_state, editor = context.tab_state, context.editor
    context.note_place("database", DESCRIBE)
    autosave_form.listen(tab_state.tab, tab_state.at, UNDO_KEYS, received)
    names = {each.name: each.name for each in context.team.dataset.databases}
    top = [
        choice("Database", names, editor.key, "choose", "database") if len(names) > 1 else "",
        html('<div class="bp-gap-wide">{}</div>', _shared(context)),
        *saved_and_undo("Saved as you type", editor.revisions[ADDITIONS]),
    ]
    with st.container(key="annotate", gap="xsmall"), st.container(key="no-task", gap="xsmall"):
        context.draw("top", block([row(top, "unbroken"), floating_notices(tab_state)]))
        _forms(context)
    context.slow.watch(st.container(horizontal=True, vertical_alignment="center", key="clock"))
    live.watch(context.is_stale)


def database_view(context: Context) -> None:
    if not context.workspace.sees_gold:
        empty_state(NO_GOLD)
        return
    context.draw("shared", _shared(context))
    _forms(context)


def _shared(context: DatabaseContext) -> Markup:
    name = context.editor.require_database().name
    return quiet(f"The team shares these, and they hold for every task on {name}.")


def _forms(context: DatabaseContext) -> None:
    entries = {str(id_): each for id_, each in context.editor.entries.items()}
    entry = entries.get(context.wanted("entry"))
    left, right = st.columns(2, gap="medium")
    with left, st.container(key="scrolls-entry", gap="small"):
        new = button("New entry", "add_entry", focus=NEW_ENTRY)
        chips = (
            button(each.knowledge, "choose", "entry", id_, style="chip", on=each is entry)
            for id_, each in entries.items()
        )
        unchosen = quiet("Click an entry to edit it." if entries else _NO_ENTRY)
        parts = [
            row([heading("Knowledge"), new], "spread"),
            row(chips, f"tight bp-entries {'low' * bool(entry)}"),
            block(_entry(context, entry)) if entry else unchosen,
        ]
        context.draw("entry", block(parts))
        if entry and "$" in entry.definition:
            st.container(border=True).markdown(entry_card(entry))
    with right, st.container(key="scrolls-meanings"):
        context.draw("meanings", block(_meanings(context), "tight"))


def _entry(context: DatabaseContext, entry: KnowledgeEntry) -> Iterator[Markup]:
    entries, command = context.editor.entries, ("describe", "write_entry", entry.id)
    hint = "The rule or the formula. LaTeX goes between $ signs."
    yield field("Name", entry.knowledge, *command, "knowledge", style="beside prefilled")
    yield field(
        "Description",
        entry.description,
        *command,
        "description",
        style="beside",
        hint="What it is for, in a sentence",
    )
    yield field("Definition", entry.definition, *command, "definition", style="beside", hint=hint)
    others = {id_: each for id_, each in entries.items() if id_ != entry.id}
    likely = describing.likely_children(entry, list(entries.values()))
    chips = entry_chips("Builds on…", entry.builds_on, others, "build_on", entry.id)
    yield row([quiet("Builds on"), *chips] if entry.builds_on else chips, "tight")
    yield offered_entries("Its definition names", likely, entries, "build_on", entry.id)
    above = [each.knowledge for each in entries.values() if entry.id in each.builds_on]
    yield quiet(f"Used by {', '.join(above)}.") if above else html("<div></div>")
    controls = [choice("Type", _TYPES, entry.type, *command, "type")]
    if isinstance(context, Context):
        needed, need = entry.id in context.editor.draft.knowledge, ("need", "knowledge", entry.id)
        controls.append(button("This task needs it", *need, style="switch", on=needed))
    own = context.team.dataset.database(context.editor.require_database().name).knowledge
    if any(each.id == entry.id and each != entry for each in own):
        restore = "describe", "restore_entry", entry.id
        controls.append(button("Take back the edits", *restore, style="plain"))
    yield row([*controls, button("Remove", "remove_entry", entry.id, style="plain")])


def _meanings(context: DatabaseContext) -> Iterator[Markup]:
    database = context.editor.require_database()
    explorer = context.workspace.explore(context.team.dataset.name, database.name)
    tables = {each.title: each for each in explorer.tables()}
    if not (table := tables.get(context.wanted("table")) or next(iter(tables.values()), None)):
        yield quiet("This database has no table.")
        return
    meanings = meanings_by_column(database.meanings)

    def written(owner: Table, column: str) -> dict[tuple[str, ...], str]:
        return describing.sentences(of_column(meanings, owner.schema, owner.name, column))

    def progress(owner: Table) -> str:
        done = sum(any(written(owner, each.name).values()) for each in owner.columns)
        return f"{owner.title} · {done} of {counted(len(owner.columns), 'column')}"

    listed = {title: progress(each) for title, each in tables.items()}
    chooser = choice("Table", listed, table.title, "choose", "table")
    yield row([heading("Column meanings"), chooser], "spread")
    given = database.dumps_digest, table.sql_name
    read = context.slow.get("Reading some rows…", given, lambda _: explorer.examples(table))
    examples = read if isinstance(read, dict) else {}
    for key, (owner, column) in meaning_keys(list(tables.values())).items():
        if owner is table:
            found = examples.get(column.name, {})
            fields = _fields(key, column.name, column.type, written(table, column.name), found)
            yield block(fields, "tight")


def _fields(
    key: tuple[str, str],
    column: str,
    type_: str,
    written: dict[tuple[str, ...], str],
    examples: Examples,
) -> Iterator[Markup]:
    """The column's, and then one for each JSON field that has a meaning or was met in the data."""
    paths = list(dict.fromkeys([*(p for p, text in written.items() if text or not p), *examples]))
    # In the data's order, so that a field does not move when it is first written.
    paths.sort(key=[(), *examples, *paths].index)
    for path in paths[: MAX_JSON_FIELDS + 1]:
        shown = ", ".join(examples.get(path, ()))
        hint = ": ".join(filter(None, ("" if path else type_, shown)))[:48]
        style = f"beside wide {'nested' * bool(path)}"
        command = "describe", "write_field", *key, path
        yield field(
            ".".join((column, *path)), written.get(path, ""), *command, style=style, hint=hint
        )
    if (more := len(paths) - 1 - MAX_JSON_FIELDS) > 0:
        yield quiet(
            f"{counted(more, 'more field')}, too many to list. Describe them with the column."
        )
