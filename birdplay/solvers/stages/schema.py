"""The schema as the prompts show it: whole, or the part that a model has selected."""

import random
import re
import textwrap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from birdplay.db.catalog import Table, TableColumn, literal
from birdplay.tasks.meanings import column_keys

Selection = Mapping[str, Sequence[str]]
"""Columns by table, each by its `sql_name`."""
Examples = Mapping[tuple[str, str], Sequence[str]]
_LONGEST_MEANING = 1_000


@dataclass(frozen=True)
class Schema:
    tables: Sequence[Table]
    meanings: Mapping[str, str]
    examples: Examples

    def text(self, selection: Selection) -> str:
        """An empty selection stands for all."""
        return "\n\n".join(map(self.definition, self.part(selection)))

    def select(self, named: Collection[tuple[str, str]], rng: random.Random) -> Selection:
        """The named tables and columns that exist, with the keys that join them, in any order.

        `named` holds pairs of `plain` names.
        """
        wanted = {table for table, _ in named}
        chosen = [table for table in self.tables if names_of(table) & wanted]
        present = {table.sql_name for table in chosen}
        joins = [
            ((table.sql_name, column.sql_name), column.target)
            for table in chosen
            for column in table.columns
            if column.target and column.target[0] in present
        ]
        ends = {(table, plain(column)) for join in joins for table, column in join}

        def kept(table: Table) -> list[str]:
            own = {column for name, column in named if name in names_of(table)}
            own |= {column for name, column in ends if name == table.sql_name}
            found = [c for c in table.columns if c.primary_key or {plain(c.name), "*"} & own]
            return [column.sql_name for column in found or table.columns]

        rng.shuffle(chosen)
        return {table.sql_name: kept(table) for table in chosen}

    def part(self, selection: Selection) -> list[Table]:
        """In the selection's order, without the foreign keys to tables that it leaves out."""
        by_name = {table.sql_name: table for table in self.tables}

        def pruned(column: TableColumn) -> TableColumn:
            joined = column.target and column.target[0] in selection
            return column if joined else replace(column, references=None)

        return [
            replace(table, columns=tuple(pruned(c) for c in table.columns if c.sql_name in columns))
            for name, columns in selection.items()
            if (table := by_name.get(name))
        ] or list(self.tables)

    def definition(self, table: Table) -> str:
        lines = [(f"{c.sql_name} {c.type}", self._comment(table, c)) for c in table.columns]
        if key := [column.sql_name for column in table.columns if column.primary_key]:
            lines.append((f"PRIMARY KEY ({', '.join(key)})", ""))
        lines += [
            (f"FOREIGN KEY ({column.sql_name}) REFERENCES {column.references}", "")
            for column in table.columns
            if column.references
        ]
        body = "\n".join(
            f"  {code}{',' * (number < len(lines))}{' -- ' * bool(comment)}{comment}"
            for number, (code, comment) in enumerate(lines, 1)
        )
        return f"CREATE TABLE {table.sql_name} (\n{body}\n);"

    def meaning(self, table: Table, column: TableColumn) -> str:
        """On one line. It is blank if it only repeats the name."""
        keys = map("|".join, column_keys(table.schema, table.name, column.name))
        meaning = next((self.meanings[key] for key in keys if key in self.meanings), "")
        if _letters(meaning) == _letters(column.name):
            return ""
        is_long = len(meaning) > _LONGEST_MEANING
        said = textwrap.shorten(meaning, _LONGEST_MEANING) if is_long else meaning
        return " ".join(said.splitlines())

    def _comment(self, table: Table, column: TableColumn) -> str:
        examples = self.examples.get((table.sql_name, column.sql_name), ())
        shown = f"Examples: {', '.join(map(literal, examples))}" * bool(examples)
        return " ".join(f"{self.meaning(table, column)} {shown}".splitlines()).strip()


def plain(name: str) -> str:
    """A name however a model has quoted or capitalised it."""
    return re.sub(r'["`\[\]]', "", name).strip().casefold()


def names_of(table: Table) -> set[str]:
    """The `plain` names by which a model may call it."""
    return {plain(table.name), plain(f"{table.schema}.{table.name}")}


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()
