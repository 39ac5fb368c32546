"""The options of `import` that are for spreadsheets, and what its --preview prints."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import birdplay
from birdplay.cli import output
from birdplay.errors import InputError

Dates = Annotated[
    Literal["dmy", "mdy"] | None, Option(help="The order of dates such as 03/04/2025.")
]
Decimal = Annotated[
    Literal["point", "comma"] | None, Option(help="The decimal mark, where 1,234 could be either.")
]
Types = Annotated[
    list[str] | None,
    Option("--type", metavar="TABLE.COLUMN=TYPE", help="Correct a column's type. Repeatable."),
]
Keys = Annotated[
    list[str] | None,
    Option("--key", metavar="KEY", help="Make a key, written as --preview does. Repeatable."),
]
SuggestedKeys = Annotated[
    bool, Option("--suggested-keys", help="Make all the keys that --preview suggests.")
]
Preview = Annotated[
    bool, Option("--preview", help="Show the tables of spreadsheets, and import nothing.")
]


def choices(dates: str | None, decimal: str | None, types: list[str] | None) -> dict[str, Any]:
    pairs = [each.partition("=") for each in types or ()]
    if not all(column and type_ for column, _, type_ in pairs):
        raise InputError("Write --type as TABLE.COLUMN=TYPE, such as orders.zip=text.")
    given = {column: type_.strip().lower() for column, _, type_ in pairs}
    return {"dates": dates, "decimal": decimal, "types": given}


def keys(named: list[str] | None, suggested: bool) -> list[str] | bool:
    if named and suggested:
        raise InputError("Give either --key or --suggested-keys.")
    return named or suggested


def print_preview(path: Path | None, chosen: dict[str, Any], as_json: bool) -> None:
    with birdplay.Workspace() as workspace:
        preview = workspace.preview_import(path, **chosen) if path else None
    if not preview:
        raise InputError("Only CSV, Excel and Parquet files have a preview.")
    if as_json:
        output.print_json(asdict(preview))
        return
    for table in preview.tables:
        output.say(f"{table.name}: {output.count(table.rows, 'row')}")
        firsts = (
            " | ".join((row[n] or "NULL")[:20] for row in table.sample[:3])
            for n in range(len(table.columns))
        )
        rows = ((c.name, c.type, first) for c, first in zip(table.columns, firsts, strict=True))
        output.print_table(("column", "type", "first values"), rows)
        output.say("")
    if preview.keys:
        output.say(f"Suggested keys: {', '.join(preview.keys)}")
    output.warn([*preview.questions.values(), *preview.warnings])
