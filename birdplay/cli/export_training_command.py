"""The command that writes examples for a trainer other than birdplay's."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import birdplay
from birdplay.cli import output
from birdplay.cli.options import Dataset, Ids, Json, Limit, Only, items


def export_training(
    dataset: Dataset,
    out: Annotated[Path, Option(help="A new JSONL file. The ids go into another beside it.")],
    format: Annotated[
        str | None, Option(help="t5 (the default), or chat with the prompt that a model gets.")
    ] = None,
    evidence: Annotated[
        bool, Option("--evidence", help="Give each question its evidence.")
    ] = False,
    run: Annotated[
        str | None, Option(help="Write chosen and rejected pairs, from this run with trials.")
    ] = None,
    tasks: Ids = None,
    database: Only = None,
    category: Only = None,
    difficulty: Only = None,
    limit: Limit = None,
    withheld_gold: Annotated[
        bool,
        Option("--withheld-gold", "--yes", help="Write BIRD-Interact’s gold without asking."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Write a dataset's examples for fine-tuning elsewhere."""
    from birdplay.training.examples import WITHHELD, require_both_new

    require_both_new(out)
    with birdplay.Workspace() as workspace:
        examples = workspace.training_examples(
            dataset,
            format=format,
            evidence=evidence,
            run=run,
            tasks=items(tasks),
            databases=items(database),
            categories=items(category),
            difficulties=items(difficulty),
            limit=limit,
        )
    output.warn(examples.warnings)
    if examples.withheld and not withheld_gold and sys.stdin.isatty():
        withheld_gold = typer.confirm(f"{WITHHELD} Write them?", err=True)
    ids, count = examples.write(out, withheld_gold=withheld_gold), len(examples.lines)
    written = {"dataset": dataset, "out": str(out), "ids": str(ids), "examples": count}
    output.done(
        written | {"warnings": list(examples.warnings)},
        f"Exported {output.count(count, 'example')} of {dataset} to {out}, with the ids in {ids}.",
        as_json,
    )
