"""The commands that report on, export and import annotations."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import birdplay
from birdplay.cli import output
from birdplay.cli.options import Dataset, Json

app = typer.Typer(rich_markup_mode=None)


@app.command()
def annotations(dataset: Dataset, as_json: Json = False) -> None:
    """Show each annotator's progress, and how far they agree."""
    from birdplay.annotation.agreement import TITLES
    from birdplay.annotation.draft import Status

    with birdplay.Workspace() as workspace:
        team = workspace.annotations(dataset)
        progress, agreement = team.progress(), team.agreement()
        unsettled = [key for key, review in team.reviews().items() if review.open_rows]
        aside = team.set_aside()
    figures = {name: getattr(agreement, name) for name in TITLES}
    if as_json:
        rows = [{"name": n, **{s.name.lower(): e[s] for s in Status}} for n, e in progress.items()]
        values = {"tasks": agreement.tasks, **{name: e.value for name, e in figures.items()}}
        others = [each._asdict() | {"changed": each.changed.isoformat()} for each in aside]
        output.print_json(
            {"annotators": rows, "agreement": values, "unsettled": unsettled, "set_aside": others}
        )
        return
    if not progress:
        output.say(
            f"Nobody has annotated {team.dataset.name}. The app’s Annotate page is for that."
        )
    else:
        counts = ([name, *(each[status] for status in Status)] for name, each in progress.items())
        output.print_table(["annotator", *Status], counts)
        done = output.count(agreement.tasks, "task")
        output.say(f"\nDone by several: {done}, of which {len(unsettled):,} unsettled.")
        for name, each in figures.items() if agreement.tasks else ():
            output.say(f"{TITLES[name]}: {each}")
    for other in aside:
        output.say(
            f"Set aside: work on {output.count(other.tasks, 'task')} of another dataset of this "
            f"name, last changed on {other.changed:%Y-%m-%d}. It returns when that dataset is "
            "imported again, and the Annotate page can lay it over this one."
        )


@app.command("import-annotations")
def import_annotations(
    dataset: Dataset,
    path: Annotated[Path, Argument(help="As `export annotations` writes it.")],
    annotator: Annotated[str, Option(help="Whose work it is.")],
    as_json: Json = False,
) -> None:
    """Add another person's export as one more annotator."""
    with birdplay.Workspace() as workspace:
        receipt = workspace.annotations(dataset).import_file(path, annotator)
    output.warn(receipt.warnings)
    tasks = output.count(receipt.tasks, "task")
    output.done(receipt._asdict(), f"Imported {tasks} as the work of {receipt.annotator}.", as_json)


def export_annotations(
    name: Dataset,
    out: Annotated[Path, Option(help="A new .jsonl file; for all of it, a folder or a .zip.")],
    annotator: Annotated[str | None, Option(help="Theirs, and not the settled labels.")] = None,
    as_json: Json = False,
) -> None:
    """Write a dataset's tasks with the labels that are settled and sound, and the disputes."""
    with birdplay.Workspace() as workspace:
        found = workspace.annotations(name).export(out, annotator=annotator)
    output.warn(found.warnings)
    counts = {each: len(getattr(found, each)) for each in ("tasks", "annotated", "disputes")}
    held = [each._asdict() for each in found.held_back]
    output.done(
        {"dataset": name, "out": str(out), **counts, "held_back": held, "warnings": found.warnings},
        f"Exported {found.summary} to {out}.",
        as_json,
    )
