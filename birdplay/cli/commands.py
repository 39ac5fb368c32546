"""The commands and their arguments. Each imports what it needs, so that `--help` is quick."""

import contextlib
import functools
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

import birdplay
from birdplay.cli import (
    annotation_commands,
    api_command,
    class_commands,
    explain_command,
    export_command,
    export_training_command,
    grade_command,
    mcp_command,
    morph_commands,
    output,
    regrade_command,
    run_commands,
    search_commands,
    sheet_options,
    task_commands,
    trace_commands,
    train_commands,
)
from birdplay.cli.options import Dataset, Json, help_from
from birdplay.settings import DEFAULT_PATIENCE

if TYPE_CHECKING:
    from birdplay.db.sandboxes import Sandboxes

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
datasets_app = typer.Typer(rich_markup_mode=None)
app.add_typer(datasets_app, name="datasets")
export_app = typer.Typer(rich_markup_mode=None, help="Write something out in its official form.")
app.add_typer(export_app, name="export")

_LOOPBACK = "127.0.0.1"
_Mode = Annotated[Literal["a", "c"], Option(help="a-Interact or c-Interact.")]
_Port = Annotated[int | None, Option(min=1, max=65535, help="Default: the first free from 8501.")]
_Host = Annotated[str, Option(help="The address to listen on.")]
_Share = Annotated[
    bool, Option("--share", help="Ask for a link on loopback too, as behind a proxy.")
]
_NoBrowser = Annotated[bool, Option("--no-browser", help="Do not open a browser.")]


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    port: _Port = None,
    host: _Host = _LOOPBACK,
    no_browser: _NoBrowser = False,
    share: _Share = False,
) -> None:
    """A playground for interactive text-to-SQL. With no command, it serves the app."""
    if context.invoked_subcommand is None:
        serve(port, host, no_browser, share)


@app.command()
def serve(
    port: _Port = None,
    host: _Host = _LOOPBACK,
    no_browser: _NoBrowser = False,
    share: _Share = False,
) -> None:
    """Serve the app."""
    from birdplay.cli.serve import serve

    serve(port, host, browser=not no_browser, share=share)


@app.command()
def share(port: _Port = None, no_browser: _NoBrowser = False) -> None:
    """Serve the app to a class on this network. Every page then asks for a link."""
    serve(port, "0.0.0.0", no_browser, share=True)


def _rules() -> str:
    from birdplay.grading.rules.registry import RULES

    listed = ", ".join(f"{name} ({rule.label})" for name, rule in RULES.items())
    return f"The rule for tasks that name none: {listed}."


def _sources() -> str:
    from birdplay.importing.readers.registry import DATASET_READERS, listed

    return f"It reads {listed(DATASET_READERS)}. Files may be zipped."


@app.command("import", cls=help_from(path=_sources, scoring=_rules))
def import_(
    path: Annotated[Path | None, Argument()] = None,
    name: Annotated[
        str | None, Option(help="What to call the dataset. Default: the file's name.")
    ] = None,
    tasks: Annotated[Path | None, Option(help="The task file, if not the folder's own.")] = None,
    gold: Annotated[Path | None, Option(help="The emailed file of gold SQL and tests.")] = None,
    dumps: Annotated[
        Path | None, Option(help="The dumps: a folder of <database>_template folders.")
    ] = None,
    engine: Annotated[
        Literal["postgres", "sqlite"] | None, Option(help="Default: that of its files.")
    ] = None,
    from_server: Annotated[
        str | None, Option(metavar="DSN", help="Copy the databases from a running server.")
    ] = None,
    scoring: Annotated[str | None, Option()] = None,
    time_zone: Annotated[
        str | None, Option(help="Such as Europe/Berlin. Default: UTC, or the benchmark's own.")
    ] = None,
    trust_tests: Annotated[
        bool, Option("--trust-tests", help="Run its test cases, which are Python code.")
    ] = False,
    dates: sheet_options.Dates = None,
    decimal: sheet_options.Decimal = None,
    types: sheet_options.Types = None,
    key: sheet_options.Keys = None,
    suggested_keys: sheet_options.SuggestedKeys = False,
    preview: sheet_options.Preview = False,
    as_json: Json = False,
) -> None:
    """Import a dataset or a database, all or nothing."""
    choices = sheet_options.choices(dates, decimal, types)
    if preview:
        sheet_options.print_preview(path, choices, as_json)
        return
    with birdplay.Workspace() as workspace, output.progress("Loading") as on_progress:
        report = workspace.import_dataset(
            path,
            name,
            tasks=tasks,
            gold=gold,
            dumps=dumps,
            trust_tests=trust_tests,
            engine=engine,
            server=from_server,
            scoring=scoring,
            time_zone=time_zone,
            keys=sheet_options.keys(key, suggested_keys),
            **choices,
            on_progress=on_progress,
        )
    if as_json:
        output.print_json(asdict(report))
        return
    output.say(f"Imported {report.dataset}: {output.count(report.tasks, 'task')}.")
    for each in report.databases:
        sizes = {"table": each.tables, "column": each.columns, "row": each.rows}
        counted = ", ".join(output.count(number, noun) for noun, number in sizes.items())
        output.say(f"  {each.name}{' (SQLite)' * (each.engine == 'sqlite')}: {counted}")
    output.warn(report.warnings)


@datasets_app.callback(invoke_without_command=True)
def _datasets(context: typer.Context, as_json: Json = False) -> None:
    """List the datasets, add gold to one, or remove one."""
    if context.invoked_subcommand:
        return
    from birdplay.workspace.home import Home

    with Home() as home:
        found = {name: home.library.summary(name) for name in home.library.names()}
    if as_json:
        listed = [{"name": n, **each.model_dump(exclude={"rules"})} for n, each in found.items()]
        output.print_json({"datasets": listed})
        return
    for name, each in found.items():
        databases = ", ".join(each.databases) or "no database"
        output.say(f"{name}: {output.count(each.tasks, 'task')} on {databases}")
        for warning in each.warnings:
            output.say(f"  {warning}")


@datasets_app.command()
def remove(name: Dataset, as_json: Json = False) -> None:
    """Remove a dataset and its databases. Its sessions are kept."""
    with birdplay.Workspace() as workspace:
        workspace.remove_dataset(name)
    output.done({"removed": name}, f"Removed {name}.", as_json)


@export_app.command("dataset")
def export_dataset(
    name: Dataset,
    out: Annotated[Path, Option(help="A new or empty folder.")],
    as_json: Json = False,
) -> None:
    """Write a dataset in the official layout."""
    from birdplay.importing.official_layout import OfficialLayout
    from birdplay.workspace.home import Home

    with Home() as home, contextlib.ExitStack() as opened:

        @functools.cache
        def sandboxes() -> "Sandboxes":
            from birdplay.db.sandboxes import Sandboxes  # Most exports need no server.

            return opened.enter_context(contextlib.closing(Sandboxes(home.settings)))

        OfficialLayout(home.library.folder(name), home.library.open(name), sandboxes).write(out)
    output.done({"dataset": name, "out": str(out)}, f"Exported {name} to {out}.", as_json)


@app.command()
def check(dataset: Dataset, as_json: Json = False) -> None:
    """Find broken tasks. Exits with 1 if it finds more than warnings, or can check none."""
    from birdplay.cli.reports import print_check

    with birdplay.Workspace() as workspace, output.progress("Checking") as on_progress:
        report = workspace.check(dataset, on_progress=on_progress)
    print_check(report, as_json)
    raise typer.Exit(0 if report.passed else 1)


# SQL may begin with a comment, which looks like an option.
@app.command(context_settings={"ignore_unknown_options": True})
def sql(
    dataset: Dataset,
    database: Annotated[str, Argument(help="One of the dataset's databases.")],
    text: Annotated[str, Argument(metavar="SQL", help="One statement or several.")],
    timeout: Annotated[float | None, Option(help="The time limit in seconds.")] = None,
    as_json: Json = False,
) -> None:
    """Run SQL and discard its effects."""
    from birdplay.cli.reports import print_result

    with birdplay.Workspace() as workspace:
        result = workspace.sql(dataset, database, text, timeout=timeout)
    print_result(result, as_json)


@app.command()
def play(
    dataset: Dataset,
    task: Annotated[str, Argument(help="An id, or database/id where ids repeat.")],
    script: Annotated[Path, Option(help='JSON Lines of {"tool": ..., "args": {...}}.')],
    mode: _Mode = "a",
    patience: Annotated[int, Option(help="The user's patience.")] = DEFAULT_PATIENCE,
    as_json: Json = False,
) -> None:
    """Play a task from a file of the agent's actions, against the scripted user."""
    from birdplay.cli.reports import print_session
    from birdplay.session.actions import read_script

    actions = read_script(script)
    with birdplay.Workspace() as workspace:
        session = workspace.start_session(dataset, task, mode=mode, patience=patience)
        steps = [session.agent.act(action.tool, **action.args) for action in actions]
        print_session(session, steps, as_json)


app.add_typer(grade_command.app)
app.add_typer(task_commands.app)
app.add_typer(run_commands.app)
app.add_typer(api_command.app)
app.add_typer(mcp_command.app)
app.add_typer(explain_command.app)
app.add_typer(regrade_command.app)
app.add_typer(search_commands.app)
app.add_typer(trace_commands.app, name="traces")
app.add_typer(train_commands.app)
app.add_typer(annotation_commands.app)
app.add_typer(class_commands.app)
app.add_typer(morph_commands.app, name="morph")
datasets_app.command("add-gold")(task_commands.add_gold)
export_app.command("run")(export_command.export_run)
export_app.command("training")(export_training_command.export_training)
export_app.command("annotations")(annotation_commands.export_annotations)
export_app.command("tree")(search_commands.export_tree)
