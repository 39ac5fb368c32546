"""The command that writes a run out for other tools."""

import contextlib
import io
import tempfile
import zipfile
from pathlib import Path
from typing import Annotated

from typer import Option

import birdplay
from birdplay.cli import output
from birdplay.cli.options import Json, RunId
from birdplay.errors import require_new


def export_run(
    run: RunId,
    out: Annotated[
        Path, Option(help="A new file. For atif: .json, .jsonl, .zip, or with no suffix a folder.")
    ],
    format: Annotated[
        str | None,
        Option(help="adk, csv, html, atif or chat. Without it: csv or html by --out, or else adk."),
    ] = None,
    min_reward: Annotated[
        float | None, Option(help="Only the attempts that earned at least this.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a run as results, a table, a report, trajectories or examples for fine-tuning."""
    from birdplay.workspace.home import Home
    from birdplay.workspace.runs.exports import OfConversations, format_named
    from birdplay.workspace.runs.records import RunRecords

    suffix = out.suffix.lower().removeprefix(".")
    format = format or (suffix if suffix in ("csv", "html") else "adk")
    chosen = format_named(format)
    require_new(out)
    with contextlib.ExitStack() as stack:
        runs: RunRecords
        if isinstance(chosen, OfConversations):
            runs = stack.enter_context(birdplay.Workspace()).runs
        else:
            home = stack.enter_context(Home())
            runs = RunRecords(home.store, home.library)
        export = runs.export(runs.get(run), format, min_reward=min_reward, suffix=suffix)
    output.warn(export.warnings)
    if not suffix and chosen.suffix == "zip":
        _unzip(export.content, out)
    else:
        output.write_file(out, export.content)
    fields = {"database", "task", "trial", "reward"}
    attempts = [each.model_dump(include=fields) for each in export.attempts]
    output.done(
        {"run": run, "out": str(out), "attempts": attempts},
        f"Exported {output.count(len(attempts), 'attempt')} of {run} to {out}, as {format}.",
        as_json,
    )


def _unzip(content: bytes, folder: Path) -> None:
    """All or nothing."""
    with output.writing(folder), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        zipfile.ZipFile(io.BytesIO(content)).extractall(draft := Path(scratch) / folder.name)
        draft.rename(folder)
