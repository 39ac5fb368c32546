"""The commands that grow, list, import and export search trees."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import birdplay
from birdplay.cli import output
from birdplay.cli.options import Dataset, Json
from birdplay.errors import InputError
from birdplay.settings import DEFAULT_CALLS_AT_ONCE, DEFAULT_ROLLOUTS, DEFAULT_SEARCH_CALLS

if TYPE_CHECKING:
    from birdplay.workspace.trees.records import TreeRecords

app = typer.Typer(rich_markup_mode=None)
trees_app = typer.Typer(rich_markup_mode=None)
app.add_typer(trees_app, name="trees")

_Tree = Annotated[str, Argument(help="A tree's id, as `birdplay trees` lists them.")]


@app.command()
def search(
    dataset: Dataset,
    task: Annotated[str, Argument(help="A task's id. With --question, a database.")],
    model: Annotated[str, Option(help="scripted, oracle or model:NAME.")] = "scripted",
    rollouts: Annotated[int, Option(help="How many paths to follow.")] = DEFAULT_ROLLOUTS,
    seed: Annotated[int, Option(help="For every random choice.")] = 0,
    vague: Annotated[
        bool, Option("--vague", help="Answer the request, and not the clear query.")
    ] = False,
    question: Annotated[str | None, Option(help="A question of your own.")] = None,
    max_calls: Annotated[int, Option(help="Stop at so many requests.")] = DEFAULT_SEARCH_CALLS,
    samples: Annotated[int | None, Option(help="For each action that prepares: 3.")] = None,
    votes: Annotated[int | None, Option(help="For each action that writes SQL: 5.")] = None,
    at_once: Annotated[int, Option(help="The most requests under way.")] = DEFAULT_CALLS_AT_ONCE,
    as_json: Json = False,
) -> None:
    """Write a query by Alpha-SQL's tree search, and store the tree."""
    settings = {"rollouts": rollouts, "seed": seed, "max_calls": max_calls, "at_once": at_once}
    given = {"samples": samples, "votes": votes, **settings}
    if vague and question is not None:
        raise InputError("--vague is for a task, and not for a --question.")
    with birdplay.Workspace() as workspace:
        trees = workspace.trees
        if question is None:
            tree = trees.plan(dataset, task, model=model, vague=vague, **given)
        else:
            tree = trees.plan_question(dataset, task, question, model=model, **given)
        _grow(workspace, tree.id, 0, as_json)


@trees_app.callback(invoke_without_command=True)
def _trees(context: typer.Context, as_json: Json = False) -> None:
    """List the search trees, or continue, import or remove one."""
    if not context.invoked_subcommand:
        from birdplay.cli.search_reports import print_trees

        with _records() as trees:
            print_trees(trees.all() + trees.examples(), as_json)


@trees_app.command("continue")
def continue_(
    tree: _Tree,
    rollouts: Annotated[int, Option(help="So many more. Default: those still wanted.")] = 0,
    hint: Annotated[str | None, Option(help="Add it below the root, and try it first.")] = None,
    as_json: Json = False,
) -> None:
    """Go on with a search."""
    with birdplay.Workspace() as workspace:
        if hint is not None:
            from birdplay.solvers.alpha_sql.steering import ROLLOUTS_AFTER

            rollouts = rollouts or ROLLOUTS_AFTER
            workspace.trees.add_hint(tree, 0, hint)
        _grow(workspace, tree, rollouts, as_json)


@trees_app.command("import")
def import_(
    file: Annotated[Path, Argument(help="As `export tree` writes it.")], as_json: Json = False
) -> None:
    """Store a tree from a file."""
    with birdplay.Workspace() as workspace:
        tree = workspace.trees.import_file(file)
    output.done(
        {"tree": tree.id, "nodes": len(tree.nodes), "rollouts": len(tree.rollouts)},
        f"Imported {output.count(len(tree.nodes), 'node')} as the tree {tree.id}.",
        as_json,
    )


@trees_app.command()
def remove(tree: _Tree, as_json: Json = False) -> None:
    """Remove a tree."""
    with birdplay.Workspace() as workspace:
        workspace.trees.remove(tree)
    output.done({"removed": tree}, f"Removed {tree}.", as_json)


def export_tree(
    tree: _Tree, out: Annotated[Path, Option(help="A new file.")], as_json: Json = False
) -> None:
    """Write a search tree as JSON."""
    with birdplay.Workspace() as workspace:
        output.write_file(out, workspace.trees.as_json(workspace.trees.get(tree)))
    output.done({"tree": tree, "out": str(out)}, f"Exported {tree} to {out}.", as_json)


@contextlib.contextmanager
def _records() -> Iterator["TreeRecords"]:
    from birdplay.store.trees import StoredTrees
    from birdplay.workspace.home import Home
    from birdplay.workspace.trees.records import TreeRecords

    with Home() as home:
        yield TreeRecords(StoredTrees(home.store))


def _grow(workspace: "birdplay.Workspace", tree_id: str, more: int, as_json: bool) -> None:
    from birdplay.cli.search_reports import print_search

    trees = workspace.trees
    try:
        with output.progress("Searching") as on_progress:
            tree = trees.grow(tree_id, more, on_progress=on_progress)
    except InputError:
        raise
    except BaseException:
        output.warn([f"The tree so far is kept. To go on: birdplay trees continue {tree_id}"])
        raise
    print_search(tree, None if trees.why_unjudged(tree) else trees.judge(tree), as_json)
    # The id is new each time, and all that goes to stdout must repeat.
    output.aside(f"It is stored as the tree {tree.id}.")
