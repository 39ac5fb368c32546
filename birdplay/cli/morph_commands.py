"""The commands that mutate a dataset, and report on the result."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import birdplay
from birdplay.cli import output, study_commands
from birdplay.cli.options import (
    Dataset,
    Ids,
    Json,
    Limit,
    Model,
    NoModel,
    Only,
    chosen_model,
    items,
)
from birdplay.settings import DEFAULT_EXPANSIONS, DEFAULT_ISOMORPHIC

if TYPE_CHECKING:
    from birdplay.morph.records import Mutation

app = typer.Typer(
    rich_markup_mode=None,
    help="Make harder variants of a dataset or inject errors, as SQLMorph does.",
)

_Name = Annotated[str, Option(help="What to call the result.")]
_MOST_LISTED = 20


@app.command()
def joins(
    dataset: Dataset,
    name: _Name,
    num_tables: Annotated[int | None, Option(help="Only results with so many tables.")] = None,
    max_queries: Annotated[int, Option(help="For each database.")] = DEFAULT_EXPANSIONS,
    max_isomorphic: Annotated[int, Option(help="To keep of a known shape.")] = DEFAULT_ISOMORPHIC,
    sort_asc: Annotated[
        bool, Option("--sort-asc/--sort-desc", help="Fewest new edges first.")
    ] = True,
    filter: Annotated[
        str, Option(help="sound, or sqlmorph for the paper’s, which keeps whatever returns rows.")
    ] = "sound",
    graph_first: Annotated[
        bool, Option("--graph-first", help="Build a new query over each expanded join graph.")
    ] = False,
    model: Model = None,
    no_model: NoModel = False,
    as_json: Json = False,
) -> None:
    """Join one more table to each flat query."""
    with birdplay.Workspace() as workspace, output.progress("Expanding") as on_progress:
        mutation = workspace.morphs.joins(
            dataset,
            name,
            num_tables=num_tables,
            max_queries=max_queries,
            max_isomorphic=max_isomorphic,
            sort_asc=sort_asc,
            filter=filter.lower(),
            graph_first=graph_first,
            model=chosen_model(model, no_model),
            on_progress=on_progress,
        )
    _print(mutation, as_json)


@app.command()
def names(
    dataset: Dataset,
    name: _Name,
    seed: Annotated[int, Option(help="For the rules’ choice of letters.")] = 0,
    renames: Annotated[Path | None, Option(help="JSON with names of your own.")] = None,
    model: Model = None,
    no_model: NoModel = False,
    as_json: Json = False,
) -> None:
    """Abbreviate the schema's names, and the questions' mentions of them."""
    from birdplay.morph.names.rename_file import read_renames

    with birdplay.Workspace() as workspace, output.progress("Renaming") as on_progress:
        mutation = workspace.morphs.names(
            dataset,
            name,
            seed=seed,
            model=chosen_model(model, no_model),
            renames=read_renames(renames) if renames else None,
            on_progress=on_progress,
        )
    _print(mutation, as_json)


@app.command()
def errors(
    dataset: Dataset,
    depth: Annotated[int, Option(help="Stack up to so many errors: 1, 2 or 3.")] = 1,
    seed: Annotated[int, Option(help="For the choice of each error’s site.")] = 0,
    tasks: Ids = None,
    database: Only = None,
    category: Only = None,
    difficulty: Only = None,
    limit: Limit = None,
    semantic: Annotated[
        bool, Option("--semantic", help="Also measure the techniques that need embeddings.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Inject known errors into the golds, and see how each metric scores them."""
    from birdplay.cli.injected_errors import print_report

    with birdplay.Workspace() as workspace, output.progress("Scoring mutants") as on_progress:
        found = workspace.morphs.errors(
            dataset,
            depth=depth,
            seed=seed,
            tasks=items(tasks),
            databases=items(database),
            categories=items(category),
            difficulties=items(difficulty),
            limit=limit,
            semantic=semantic,
            on_progress=on_progress,
        )
    output.warn(found.warnings)
    if as_json:
        output.print_json(found.summary)
    else:
        print_report(found)


for command in study_commands.COMMANDS:
    app.command()(command)


@app.command()
def rate(
    dataset: Annotated[str, Argument(help="Any dataset that the mutation made.")],
    task: Annotated[str, Argument(help="Its id, or database/id.")],
    rating: Annotated[str, Argument(help="aligned, partly or lost, or none to take it back.")],
    as_json: Json = False,
) -> None:
    """Rate how well a rewritten question says what its gold does."""
    with birdplay.Workspace() as workspace:
        workspace.morphs.rate(dataset, task, None if rating.lower() == "none" else rating)
        ratings = workspace.morphs.ratings(dataset)
    output.done(ratings.summary, ratings.sentence, as_json)


def _print(mutation: "Mutation", as_json: bool) -> None:
    output.warn(mutation.warnings)
    if as_json:
        output.print_json(mutation.summary)
        return
    output.say(f"Made of {mutation.source}:")
    for variant, name in mutation.variants.items():
        output.say(
            f"  {name}: {variant.label.lower()}, {output.count(mutation.size(variant), 'task')}"
        )
    output.say("\n".join([*filter(None, (mutation.authorship, mutation.soundness)), ""]))
    output.print_table(["candidates", "count"], ((f.label, n) for f, n in mutation.fates.items()))
    lost = [each for each in mutation.candidates if mutation.kind == "names" and not each.task]
    for each in lost[:_MOST_LISTED]:
        output.say(f"Discarded {each.source}. {each.reason}")
    if len(lost) > _MOST_LISTED:
        output.say("--json and the Mutate page list the others.")
