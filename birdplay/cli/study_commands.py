"""The commands of SQLMorph's study."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import birdplay
from birdplay.cli import output
from birdplay.cli.options import Json, Limit, Model, NoModel, chosen_model, items
from birdplay.errors import InputError, require_new

if TYPE_CHECKING:
    from birdplay.reporting.study.section import Section
    from birdplay.workspace.data.experiments import Experiment

_Variant = Annotated[str, Argument(help="Any dataset that the mutation made.")]
_Estimate = Annotated[bool, Option("--estimate", help="Only say how many calls it would take.")]
_Again = Annotated[bool, Option("--again", help="First remove this model’s stored results.")]


def report(
    dataset: Annotated[str, Argument(help="One that a mutation made, or else any.")],
    runs: Annotated[str, Option(help="Ids with commas between, to count as one system.")] = "",
    html: Annotated[Path | None, Option(help="Also write one new, self-contained file.")] = None,
    as_json: Json = False,
) -> None:
    """Compare the runs on a source and on its variants, by SQLMorph's experiments."""
    if html:
        require_new(html)
    with birdplay.Workspace() as workspace:
        study = workspace.morphs.study.report(dataset, items(runs) or ())
        if html:
            output.write_file(html, study.as_html())
        if as_json:
            output.print_json(study.summary)
        else:
            _print(study.sections())


def link(
    dataset: _Variant,
    linkers: Annotated[str, Option(help="With commas between.")] = "full,tcsl,scsl",
    limit: Limit = None,
    model: Model = None,
    no_model: NoModel = False,
    estimate: _Estimate = False,
    again: _Again = False,
    as_json: Json = False,
) -> None:
    """Score three schema linkers on the four naming variants."""
    with birdplay.Workspace() as workspace:
        study, names = workspace.morphs.study, items(linkers) or ()
        experiment = study.linking(
            dataset, model=chosen_model(model, no_model), linkers=names, limit=limit
        )
        _run(experiment, lambda: study.report(dataset).linking(), estimate, again, as_json)


def control(
    dataset: _Variant,
    balanced: Annotated[
        bool, Option("--balanced", help="On the balanced sample, and not the kept queries.")
    ] = False,
    limit: Limit = None,
    model: Model = None,
    no_model: NoModel = False,
    estimate: _Estimate = False,
    again: _Again = False,
    as_json: Json = False,
) -> None:
    """Give DIN-SQL each seed's question with the schema links of its expansion."""
    with birdplay.Workspace() as workspace:
        study, player = workspace.morphs.study, chosen_model(model, no_model)
        experiment = study.control(dataset, model=player, balanced=balanced, limit=limit)
        _run(experiment, lambda: study.report(dataset).control(), estimate, again, as_json)


def _run(
    experiment: "Experiment[Any]",
    results: Callable[[], Iterable["Section"]],
    only_estimate: bool,
    again: bool,
    as_json: bool,
) -> None:
    if only_estimate and again:
        raise InputError("Give --estimate or --again, not both.")
    if again:
        experiment.forget()
    estimate = experiment.estimate
    if only_estimate:
        output.done(estimate._asdict(), str(estimate), as_json)
        return
    output.aside(str(estimate))
    with output.progress("Working") as on_progress:
        experiment.run(on_progress=on_progress)
    own = next(each for each in results() if each.summary["model"] == experiment.player.name)
    if as_json:
        output.print_json(own.summary)
    else:
        _print([own])


def _print(sections: Iterable["Section"]) -> None:
    for section in sections:
        output.say("\n".join(filter(None, [f"# {section.title}", *section.notes, section.advice])))
        for title, (header, rows) in section.tables.items():
            output.say(f"\n{title}\n")
            output.print_table(header, rows)
        output.say("")


COMMANDS = (report, link, control)
