"""The commands of SQLMorph's study."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import birdplay
from birdplay.cli import output
from birdplay.cli.options import Json

if TYPE_CHECKING:
    from birdplay.reporting.study.section import Section


def report(
    dataset: Annotated[str, Argument(help="One that a mutation made, or else any.")],
    runs: Annotated[str, Option(help="Ids with commas between, to count as one system.")] = "",
    html: Annotated[Path | None, Option(help="Also write one new, self-contained file.")] = None,
    as_json: Json = False,
) -> None:
    """Compare the runs on a source and on its variants, by SQLMorph's experiments."""
    if html:
        output.require_new(html)
    with birdplay.Workspace() as workspace:
        study = workspace.morphs.study.report(dataset, runs.replace(",", " ").split())
        if html:
            output.write_file(html, study.as_html())
        if as_json:
            output.print_json(study.summary)
        else:
            _print(study.sections())


def _print(sections: "Iterable[Section]") -> None:
    for section in sections:
        output.say("\n".join(filter(None, [f"# {section.title}", *section.notes, section.advice])))
        for title, (header, rows) in section.tables.items():
            output.say(f"\n{title}\n")
            output.print_table(header, rows)
        output.say("")


COMMANDS = (report,)
