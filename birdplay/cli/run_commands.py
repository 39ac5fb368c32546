"""The commands that make, read and compare runs."""

import contextlib
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

import birdplay
from birdplay.cli import output
from birdplay.cli.agent_options import RunCommand, given_options
from birdplay.cli.options import Ids, Json, Limit, Only, RunId, help_from, items
from birdplay.errors import InputError, ModelError, require_new
from birdplay.options import with_flags
from birdplay.settings import (
    DEFAULT_PATIENCE,
    DEFAULT_TIMING_REPEATS,
    MAX_PATIENCE,
)

if TYPE_CHECKING:
    from birdplay.workspace.runs.records import RunRecords

app = typer.Typer(rich_markup_mode=None)
runs_app = typer.Typer(rich_markup_mode=None)
app.add_typer(runs_app, name="runs")


@app.command(cls=RunCommand)
def run(
    context: typer.Context,
    dataset: Annotated[str | None, Argument(help="A dataset's name, such as demo.")] = None,
    agent: str | None = None,
    user: str = "scripted",
    mode: Annotated[
        Literal["a", "c", "single"], Option(help="a-Interact, c-Interact or a single turn.")
    ] = "a",
    patience: Annotated[str, Option(help="One run each, as in 0,3,5,7.")] = str(DEFAULT_PATIENCE),
    max_questions: Annotated[int | None, Option(help="The most questions a task.")] = None,
    tasks: Ids = None,
    database: Only = None,
    category: Only = None,
    difficulty: Only = None,
    limit: Limit = None,
    trials: Annotated[int, Option(help="How often each task is played, for pass@k.")] = 1,
    seed: Annotated[int, Option(help="For a model, a search and a script's guesses.")] = 0,
    workers: Annotated[
        int | None, Option(help="How many tasks are played at once. On threads: 4.")
    ] = None,
    scheduler: Annotated[
        str | None,
        Option(metavar="local|ADDRESS", help="Play on Dask's processes, or on a Dask cluster."),
    ] = None,
    resume: Annotated[
        str | None, Option(metavar="RUN", help="Finish a run and its sweep, on their own terms.")
    ] = None,
    estimate: Annotated[
        bool, Option("--estimate", help="Only say how many calls a pipeline would take.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Let automatic players play a dataset's tasks, and score them."""
    from birdplay.cli.run_reports import print_played_runs
    from birdplay.players.agents.outside import is_outside
    from birdplay.players.agents.python import is_python, own_or_named
    from birdplay.runs.reliability import ALIKE_TRIALS
    from birdplay.tasks.selection import Selection
    from birdplay.workspace.runs.plans import Plan

    levels = _patience_levels(patience)
    # What an agent prints must not mix with the JSON.
    agents_output = contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout)
    with agents_output:
        player = own_or_named(agent) if agent else None
    with birdplay.Workspace() as workspace:
        workspace.runs.check_workers(workers, scheduler)
        if resume:
            first = workspace.runs.get(resume)
            if dataset and dataset.casefold() != first.dataset.casefold():
                raise InputError(f"The run {first.id} is not of {dataset}, but of {first.dataset}.")
        elif dataset and player:
            part = Selection(
                items(tasks), items(database), items(category), items(difficulty), limit
            )
            options = given_options(context)
            plan = Plan(
                dataset, player, user, mode, levels, part, max_questions, seed, options, trials
            )
            if estimate:
                _estimate(workspace.runs.expected_calls(plan), as_json)
                return
            first = workspace.runs.plan(plan)[0]
        else:
            raise InputError("Name a dataset and an --agent, or a run to --resume.")
        calls = workspace.runs.expected_calls(*workspace.runs.group(first))
        if estimate:
            _estimate(calls, as_json)
            return
        output.warn([ALIKE_TRIALS] * first.trials_may_be_alike)  # Before anything is paid for.
        if calls:
            output.aside(with_flags(calls))
        again = f"To go on: birdplay run --resume {first.id}"
        if is_python(first.agent):
            again += f" --agent {shlex.quote(agent or first.agent)}"
        if workers:
            again += f" --workers {workers}"
        if scheduler:
            again += f" --scheduler {shlex.quote(scheduler)}"
        try:
            with agents_output, output.progress("Playing") as on_progress:
                runs = workspace.runs.play(
                    first.id,
                    agent=player,
                    workers=workers,
                    scheduler=scheduler,
                    on_progress=on_progress,
                )
        except BaseException:
            if not is_outside(first.agent):
                output.warn([f"What has finished is kept. {again}"])
            raise
        others = [e for d in {run.digest for run in runs} for e in workspace.runs.on_dataset(d)]
        print_played_runs([each for each in runs if each.results], others, as_json)
    if outage := next(filter(None, (each.outage for each in runs)), None):
        raise ModelError(f"The run has stopped. {outage}" + f" {again}" * any(r.left for r in runs))


def _estimate(calls: str, as_json: bool) -> None:
    if not calls:
        raise InputError("The calls can be told only for a pipeline that has tasks left to answer.")
    output.done({"estimate": with_flags(calls)}, with_flags(calls), as_json)


@runs_app.callback(invoke_without_command=True)
def _runs(context: typer.Context, as_json: Json = False) -> None:
    """List the runs, or cancel or remove one."""
    if not context.invoked_subcommand:
        from birdplay.cli.run_reports import print_runs

        with _records() as runs:
            print_runs(runs.all(), as_json)


@runs_app.command()
def cancel(run: RunId, as_json: Json = False) -> None:
    """Stop a run and its sweep, wherever they are being played. They can be resumed."""
    with birdplay.Workspace() as workspace:
        if not workspace.runs.under_way(workspace.runs.get(run)):
            raise InputError(f"The run {run} is not under way.")
        workspace.runs.cancel(run)
    output.done({"cancelled": run}, f"Asked {run} to stop.", as_json)


@runs_app.command()
def remove(
    run: RunId,
    yes: Annotated[bool, Option("--yes", help="Remove people's labels without asking.")] = False,
    as_json: Json = False,
) -> None:
    """Remove a run, with its sessions and trees. It asks before it removes labels."""
    with birdplay.Workspace() as workspace:
        loss = workspace.runs.loss(workspace.runs.get(run))
        if loss and not yes and sys.stdin.isatty():
            yes = typer.confirm(f"{loss} Remove it?", err=True)
        if loss and not yes:
            raise InputError(f"{loss} It was not removed. To remove it all the same, add --yes.")
        workspace.runs.remove(run)
    output.done({"removed": run}, f"Removed {run}.", as_json)


def _result_forms() -> str:
    from birdplay.importing.readers.registry import RESULT_READERS, listed

    return f"It reads {listed(RESULT_READERS)}."


@app.command("import-run", cls=help_from(file=_result_forms))
def import_run(
    file: Path,
    dataset: Annotated[str | None, Option(help="With it, failures get their causes.")] = None,
    as_json: Json = False,
) -> None:
    """Import official results, and count their rewards again by the rules."""
    from birdplay.cli.run_reports import print_imported

    with birdplay.Workspace() as workspace, output.progress("Reading") as on_progress:
        imported = workspace.runs.import_file(file, dataset, on_progress=on_progress)
    print_imported(imported, as_json)


@app.command()
def report(
    run: RunId,
    against: Annotated[str | None, Option(metavar="RUN", help="Compare on shared tasks.")] = None,
    html: Annotated[Path | None, Option(help="Also write one new, self-contained file.")] = None,
    ves: Annotated[bool, Option("--ves", help="First time the SQL, for VES and R-VES.")] = False,
    repeats: Annotated[int, Option(help="How often --ves runs each.")] = DEFAULT_TIMING_REPEATS,
    semantic: Annotated[
        bool, Option("--semantic", help="First measure the techniques that need embeddings.")
    ] = False,
    tasks: Ids = None,
    database: Only = None,
    category: Only = None,
    difficulty: Only = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Sum a run up, or some of its tasks."""
    from birdplay.cli.run_reports import print_report
    from birdplay.tasks.selection import Selection

    if html:
        require_new(html)
    with _records() as runs:
        part = Selection(items(tasks), items(database), items(category), items(difficulty), limit)
        found = runs.subset(runs.get(run), part)
        comparison = runs.compare(found, runs.get(against)) if against else None
        if ves or semantic:
            with birdplay.Workspace() as workspace, output.progress("Measuring") as on_progress:
                found = workspace.runs.measure(
                    run,
                    semantic=semantic,
                    ves=ves,
                    repeats=repeats,
                    selection=part,
                    on_progress=on_progress,
                )
        if html:
            output.write_file(html, runs.as_html(found, comparison))
        print_report(found, runs.on_dataset(found.digest), comparison, as_json)


@app.command()
def compare(
    gold: Annotated[Path, Argument(help="CSV, or JSON with columns and rows.")],
    predicted: Annotated[Path, Argument(help="The same.")],
    ignore_extra_columns: Annotated[
        bool, Option("--ignore-extra-columns", help="Do not count them against EXP.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Score one result against another: EX, Soft-F1, and SQLMorph's EXP, EXR and F1."""
    from birdplay.cli.run_reports import print_scores
    from birdplay.tasks.textfiles import encoding_warnings, read_bytes
    from birdplay.workspace.data.comparing import compare_files

    print_scores(compare_files(gold, predicted, ignore_extra_columns), as_json)
    for path in (gold, predicted):
        output.warn(encoding_warnings(path, read_bytes(path)))


@contextlib.contextmanager
def _records() -> Iterator["RunRecords"]:
    from birdplay.workspace.home import Home
    from birdplay.workspace.runs.records import RunRecords

    with Home() as home:
        yield RunRecords(home.store, home.library)


def _patience_levels(listed: str) -> list[int]:
    allowed = {str(level): level for level in range(MAX_PATIENCE + 1)}
    levels = items(listed)
    if not levels or not allowed.keys() >= set(levels):
        raise InputError(
            f"--patience takes numbers from 0 to {MAX_PATIENCE}, as in 0,3,5,7, not {listed!r}."
        )
    return [allowed[item] for item in levels]
