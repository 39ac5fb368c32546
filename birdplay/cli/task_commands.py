"""The commands that read a dataset's tasks, and add their gold."""

import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import birdplay
from birdplay.cli import output
from birdplay.cli.options import Dataset, Ids, Json, Limit, Only, items

if TYPE_CHECKING:
    from birdplay.tasks.listing import TaskDetails, TaskSummary

app = typer.Typer(rich_markup_mode=None)
_LISTED_CHARACTERS = 90


@app.command("tasks")
def list_tasks(
    dataset: Dataset,
    task: Annotated[
        str | None, Argument(help="Show this one in full, with its ambiguities and its gold.")
    ] = None,
    tasks: Ids = None,
    database: Only = None,
    category: Only = None,
    difficulty: Only = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List a dataset's tasks, or show one."""
    from birdplay.tasks.listing import TaskDetails, summaries
    from birdplay.tasks.selection import Selection
    from birdplay.workspace.home import Home

    with Home() as home:
        source = home.library.open(dataset)
    named = items(tasks) if task is None else [task]
    part = Selection(named, items(database), items(category), items(difficulty), limit)
    shown = None if task is None else TaskDetails.of(source, part.of(source)[0])
    found: list[TaskSummary] = [shown] if shown else summaries(source, part)
    if as_json:
        output.print_json({"dataset": source.name, "tasks": list(map(asdict, found))})
    elif shown:
        _print_task(shown)
    else:
        _print_list(found, len(source.tasks))


def _lacks(task: "TaskSummary") -> list[str]:
    return [*["no gold"] * (not task.has_gold), *["no database"] * (not task.has_database)]


def _print_list(found: "list[TaskSummary]", total: int) -> None:
    columns = {
        "Task": [each.task for each in found],
        "Database": [each.database for each in found],
        "Category": [each.category for each in found],
        "Difficulty": [each.difficulty for each in found],
        "Has": [", ".join(_lacks(each)) for each in found],
        "Request": [_shortened(each.request) for each in found],
    }
    if filled := {name: cells for name, cells in columns.items() if any(cells)}:
        output.print_table(list(filled), zip(*filled.values(), strict=True))
    output.say(f"{f'{len(found):,} of ' * (len(found) < total)}{output.count(total, 'task')}.")


def _shortened(text: str) -> str:
    """textwrap.shorten would leave nothing of a language that is written without spaces."""
    line = " ".join(text.split())
    return line if len(line) <= _LISTED_CHARACTERS else f"{line[: _LISTED_CHARACTERS - 3]}..."


def _print_task(task: "TaskDetails") -> None:
    facts = task.database, task.category, task.difficulty, *_lacks(task)
    output.say(f"{task.task} ({', '.join(filter(None, facts))})")
    terms = (
        f"{each.term} ({each.kind.replace('_', ' ') or 'no type'}{', critical' * each.critical})"
        + f": {each.clarification}" * bool(each.clarification)
        for each in task.ambiguities
    )
    sections = {
        "Request": task.request,
        "Clear request": task.clear_request * (task.clear_request != task.request),
        "Evidence": task.evidence,
        "Ambiguities": "\n".join(terms),
        "Gold": "\n\n".join(task.gold),
        "Follow-up": task.follow_up,
        "Gold of the follow-up": "\n\n".join(task.follow_up_gold),
    }
    for title, text in sections.items():
        if text:
            output.say(f"\n{title}\n{textwrap.indent(text.strip(), '  ')}")


def add_gold(
    name: Dataset,
    file: Annotated[Path, Argument(help="The emailed gold SQL and tests. It may be zipped.")],
    trust_tests: Annotated[
        bool, Option("--trust-tests", help="Run the dataset's test cases, which are Python code.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Replace the gold of tasks that have other gold.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Add gold to a dataset, all or nothing. Its sessions, runs and labels are kept."""
    with birdplay.Workspace() as workspace, output.progress("Checking") as on_progress:
        report = workspace.add_gold(
            name, file, trust_tests=trust_tests or None, replace=replace, on_progress=on_progress
        )
    output.done(asdict(report), report.sentence, as_json)
    if not as_json:
        output.warn(report.warnings)
