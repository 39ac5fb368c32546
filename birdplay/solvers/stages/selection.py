"""Three ways for a model to choose part of the schema: column by column, by tables, by columns.

Each chooses `among` some columns, or among all if that is empty. It restores no key, and gives
nothing if nothing was chosen or the reply cannot be read.
"""

import json
import re
from collections.abc import Collection
from contextlib import suppress

from birdplay.db.catalog import Table, TableColumn, literal
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.solvers.stages.calls import Ask
from birdplay.solvers.stages.flow import Step
from birdplay.solvers.stages.lookup import pairs
from birdplay.solvers.stages.prompts import prompt
from birdplay.solvers.stages.replies import LISTED, read_columns, read_prose, whole_lines
from birdplay.solvers.stages.schema import Schema, Selection, names_of, plain
from birdplay.solvers.stages.script import Script

Kept = dict[str, tuple[str, ...]]
_ANSWER = re.compile(r"(?i)\b(?:answer|needed|relevant)\W{1,9}(yes|no)\b(?! or no)")
_AT_AN_END = re.compile(r"(?i)\A\W*(yes|no)\b(?! or no)|(?<!yes or )\b(yes|no)\W*\Z")
_TABLES = re.compile(r"(?i)\btables\W{0,4}:")
_NAME = re.compile(r'"[^"\n]+"|`[^`\n]+`|[\w.$]*\w')
_QUOTED = re.compile(r'"[^"\n]+"|`[^`\n]+`')
_DOTTED = re.compile(r'(?<![\w.])(?:\w++\.)+(?:"[^"\n]+"|`[^`\n]+`|\w+)')


def relevant_columns(step: Step, schema: Schema, among: Selection) -> Kept:
    """One call for each column, which is all that the call sees."""

    def ask(table: Table, column: TableColumn) -> Ask[bool]:
        def scripted(script: Script) -> str:
            return "Yes" if column.sql_name in script.columns().get(table.sql_name, ()) else "No"

        label = f"{table.sql_name}.{column.sql_name}"
        text = prompt("column", **step.told, column=label, profile=_profile(schema, table, column))
        return Ask(text, read_yes_or_no, scripted, label)

    tables = schema.part(among)
    answers = iter(step.ask_all([ask(table, c) for table in tables for c in table.columns]))
    found = {t.sql_name: tuple(c.sql_name for c in t.columns if next(answers)) for t in tables}
    return {table: own for table, own in found.items() if own}


def chosen_tables(step: Step, schema: Schema, among: Selection) -> Kept:
    """One call. A table keeps all the columns that it had."""
    tables = schema.part(among)
    ask = Ask(
        prompt("tables", **step.told, schema=schema.text(among)),
        lambda reply: read_tables(reply, tables),
        lambda script: f"Tables: {json.dumps(list(script.columns()))}",
    )
    return {t.sql_name: tuple(c.sql_name for c in t.columns) for t in step.ask(ask) or ()}


def chosen_columns(step: Step, schema: Schema, among: Selection, shown: str = "") -> Kept:
    """One call. It is `shown` those columns as that text, or else as CREATE TABLE."""
    tables = schema.part(among)
    # A small model copies an example's names, so they are taken from its own tables.
    form = "".join(f'{{"{t.name}": ["{c.name}", ...], ...}}' for t, c in pairs(tables)[:1])
    ask = Ask(
        prompt("columns", **step.told, schema=shown or schema.text(among), form=form),
        lambda reply: read_chosen_columns(reply, tables),
        lambda script: json.dumps(script.columns()),
    )
    return step.ask(ask) or {}


def read_chosen_columns(reply: Reply, tables: list[Table]) -> Kept:
    """From its JSON object, or else those that it lists, quotes, or writes as `table.column`."""
    named: frozenset[tuple[str, str]] = frozenset()
    with suppress(UnusableReplyError):
        named = read_columns(reply)
    if any(name in names_of(table) for name, _ in named for table in tables):
        return _among(tables, named)
    text = whole_lines(reply)
    dotted = (plain(each).rpartition(".") for each in _DOTTED.findall(text))
    items = [plain(name) for line in LISTED.findall(text) for name in _NAME.findall(line)[:1]]
    of_no_table = {column for name, column in named if name != "columns"}
    items += set(map(plain, _QUOTED.findall(text))) - of_no_table
    said = {(table, column) for table, _, column in dotted}
    said |= {(plain(table.name), each) for table in tables for each in items}
    if not (found := _among(tables, said)):
        read_prose(reply)
        raise UnusableReplyError("It names no column of these tables.")
    return found


def _among(tables: list[Table], named: Collection[tuple[str, str]]) -> Kept:
    found = {}
    for table in tables:
        own = {column for name, column in named if name in names_of(table)}
        own |= {column.rpartition(".")[2] for column in own}
        found[table.sql_name] = tuple(
            c.sql_name for c in table.columns if {plain(c.name), "*"} & own
        )
    return {table: own for table, own in found.items() if own}


def read_yes_or_no(reply: Reply) -> bool:
    if said := _ANSWER.findall(reply.text)[-1:]:
        return bool(said[0].lower() == "yes")
    if found := _AT_AN_END.search(read_prose(reply)):
        return (found[1] or found[2]).lower() == "yes"
    raise UnusableReplyError("It says neither yes nor no.")


def read_tables(reply: Reply, tables: list[Table]) -> list[Table]:
    """Those after the last `Tables:`, or else in the last brackets, or else anywhere."""
    _, *labelled = _TABLES.split(text := whole_lines(reply))
    listed = labelled[-1] if labelled else read_prose(reply)[max(0, text.rfind("[")) :]
    named = set(map(plain, _NAME.findall(listed.partition("]")[0])))
    if found := [table for table in tables if names_of(table) & named]:
        return found
    raise UnusableReplyError("It names none of the tables.")


def _profile(schema: Schema, table: Table, column: TableColumn) -> str:
    examples = schema.examples.get((table.sql_name, column.sql_name), ())
    facts = {
        "Table": table.sql_name,
        "Column": column.sql_name,
        "Type": column.type,
        "Key": "primary" * column.primary_key,
        "Refers to": column.references,
        "Meaning": schema.meaning(table, column),
        "Examples": ", ".join(map(literal, examples)),
    }
    return "\n".join(f"{name}: {fact}" for name, fact in facts.items() if fact)
