"""The command that grades a file of predictions."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

import birdplay
from birdplay.cli import output
from birdplay.cli.options import Dataset, Ids, Json, Limit, Only, help_from, items
from birdplay.errors import InputError

if TYPE_CHECKING:
    from birdplay.workspace.runs.fitting import FitsElsewhereError

app = typer.Typer(rich_markup_mode=None)


def _forms() -> str:
    from birdplay.importing.readers.registry import PREDICTION_READERS, listed

    return f"It reads {listed(PREDICTION_READERS)}."


@app.command(cls=help_from(file=_forms))
def grade(
    dataset: Dataset,
    file: Path,
    sql_field: Annotated[
        str | None, Option(metavar="NAME", help="The field or column that holds the prediction.")
    ] = None,
    keys: Annotated[
        Literal["id", "position"] | None, Option(help="Match to tasks by id, or in order.")
    ] = None,
    phase: Annotated[
        int | None, Option(help="1 or 2. Default: 2 if the file's name has _fu, and else 1.")
    ] = None,
    tasks: Ids = None,
    database: Only = None,
    category: Only = None,
    difficulty: Only = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Grade a file of predictions against one phase of each task."""
    from birdplay.cli.run_reports import print_graded
    from birdplay.workspace.runs.fitting import FitsElsewhereError

    with birdplay.Workspace() as workspace, output.progress("Grading") as on_progress:
        try:
            run = workspace.grade(
                dataset,
                file,
                keys=keys,
                phase=phase,
                sql_field=sql_field,
                tasks=items(tasks),
                databases=items(database),
                categories=items(category),
                difficulties=items(difficulty),
                limit=limit,
                on_progress=on_progress,
            )
        except FitsElsewhereError as error:
            given = {"--sql-field": sql_field, "--database": database, "--category": category}
            given |= {"--difficulty": difficulty, "--limit": str(limit or "")}
            options = [part for pair in given.items() if pair[1] for part in pair]
            raise InputError(_with_commands(error, [file, *options])) from None
    print_graded(run, as_json)


def _with_commands(error: "FitsElsewhereError", arguments: list[object]) -> str:
    commands = [["grade", error.dataset, *arguments]]
    if other := error.other:
        commands.insert(0, ["import", other.folder, "--tasks", other.path, "--name", error.dataset])
    lines = (f"  birdplay {shlex.join(map(str, each))}" for each in commands)
    return "\n".join([f"{error.said} {error.fit} To grade them there:", *lines])
