"""The command that scores a stored run against other golds."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import birdplay
from birdplay.cli import output
from birdplay.cli.options import Json, RunId

app = typer.Typer(rich_markup_mode=None)


@app.command()
def regrade(
    run: RunId,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="A revised one. Default: the run's, as it is now.")
    ] = None,
    disputes: Annotated[
        bool, Option("--disputes", help="Judge by the annotators' corrected SQL.")
    ] = False,
    gold: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Judge by its golds. It may be repeated.")
    ] = None,
    keep_gold: Annotated[
        bool, Option("--keep-gold", help="Accept the earlier golds as well.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Score a run's answers against corrected or additional golds, as a new run."""
    from birdplay.reporting import regrades

    with birdplay.Workspace() as workspace, output.progress("Grading") as on_progress:
        made = workspace.regrade(
            run, dataset, disputes=disputes, gold=gold, keep_gold=keep_gold, on_progress=on_progress
        )
    if as_json:
        output.print_json(
            {
                "run": made.id,
                "parent": made.parent,
                "dataset": made.dataset,
                "summary": made.summary,
                "flipped": regrades.flips(made),
                "warnings": made.warnings,
            }
        )
        return
    if rows := regrades.flip_rows(made):
        output.print_table(regrades.FLIP_HEADER, rows)
        output.say("")
    output.say(f"{regrades.sentence(made)} Run {made.id}.")
    output.warn(made.warnings)
