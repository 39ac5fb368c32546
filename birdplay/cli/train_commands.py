"""The commands that fine-tune a model, and list, stop and remove those that were."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import birdplay
from birdplay.cli import output
from birdplay.cli.options import Dataset, Ids, Json, Limit, Only, items
from birdplay.errors import InputError
from birdplay.settings import DEFAULT_BATCH, DEFAULT_LEARNING_RATE

if TYPE_CHECKING:
    from birdplay.solvers.t5.record import ModelRecord
    from birdplay.workspace.workspace import Workspace

app = typer.Typer(rich_markup_mode=None)
trained_app = typer.Typer(rich_markup_mode=None)
app.add_typer(trained_app, name="trained")

_Name = Annotated[str, Argument(help="A model's name, as `birdplay trained` lists them.")]


@app.command()
def train(
    dataset: Dataset,
    base: Annotated[
        str, Option(help="A hub name such as google-t5/t5-small, a folder or a trained model.")
    ],
    name: Annotated[str, Option(help="The new model's. It plays as t5:NAME.")],
    tasks: Ids = None,
    database: Only = None,
    category: Only = None,
    difficulty: Only = None,
    limit: Limit = None,
    evidence: Annotated[bool, Option("--evidence", help="Teach it to read evidence.")] = False,
    steps: Annotated[int | None, Option(help="Default: 20 epochs, with an early stop.")] = None,
    learning_rate: Annotated[float, Option(help="Adafactor's, at first.")] = DEFAULT_LEARNING_RATE,
    batch: Annotated[int, Option(help="Examples a step, on all devices together.")] = DEFAULT_BATCH,
    accumulate: Annotated[int, Option(help="Take a batch in so many parts, to save memory.")] = 1,
    no_hold_out: Annotated[
        bool, Option("--no-hold-out", help="Train on every task, and validate on the same.")
    ] = False,
    seed: Annotated[int, Option(help="For dropout and the order of the examples.")] = 1,
    as_json: Json = False,
) -> None:
    """Fine-tune a T5 on a dataset's tasks. The same command resumes it."""
    from birdplay.tasks.selection import Selection

    part = Selection(items(tasks), items(database), items(category), items(difficulty), limit)
    with birdplay.Workspace() as workspace:
        planned = workspace.training.plan(
            dataset,
            base=base,
            name=name,
            selection=part,
            evidence=evidence,
            steps=steps,
            learning_rate=learning_rate,
            batch=batch,
            accumulate=accumulate,
            hold_out=not no_hold_out,
            seed=seed,
        )
        _fit(workspace, planned, as_json)


@trained_app.callback(invoke_without_command=True)
def _trained(context: typer.Context, as_json: Json = False) -> None:
    """List the models that were trained here, or resume, cancel or remove one."""
    if context.invoked_subcommand:
        return
    with birdplay.Workspace() as workspace:
        records = workspace.training.all()
        states = [_state(each, workspace.training.under_way(each.name)) for each in records]
    if as_json:
        listed = [_document(r) | {"state": s} for r, s in zip(records, states, strict=True)]
        output.print_json({"models": listed})
    elif records:
        rows = [
            (r.name, r.settings.base, r.settings.dataset, s, f"{r.step:,}/{r.steps:,}", _ex(r))
            for r, s in zip(records, states, strict=True)
        ]
        output.print_table(("Model", "Base", "Dataset", "State", "Steps", "Validation EX"), rows)
    else:
        output.say("No model has been trained yet. See: birdplay train --help")


@trained_app.command()
def resume(name: _Name, as_json: Json = False) -> None:
    """Go on with a training that was stopped, with its own settings."""
    with birdplay.Workspace() as workspace:
        if (record := workspace.training.get(name)).finished:
            raise InputError(f"The training of {record.name} is finished.")
        _fit(workspace, record, as_json)


@trained_app.command()
def cancel(name: _Name, as_json: Json = False) -> None:
    """Stop a training, wherever it is under way. It can be resumed."""
    with birdplay.Workspace() as workspace:
        if not workspace.training.under_way(workspace.training.get(name).name):
            raise InputError(f"The training of {name} is not under way.")
        workspace.training.cancel(name)
    output.done({"cancelled": name}, f"Asked {name} to stop.", as_json)


@trained_app.command()
def remove(name: _Name, as_json: Json = False) -> None:
    """Remove a model, or an unfinished one's checkpoints. Its runs are kept."""
    with birdplay.Workspace() as workspace:
        workspace.training.remove(name)
    output.done({"removed": name}, f"Removed {name}.", as_json)


def _fit(workspace: "Workspace", planned: "ModelRecord", as_json: bool) -> None:
    output.aside(_opening(told := planned))
    output.warn(planned.warnings)

    def tell(record: "ModelRecord") -> None:
        nonlocal told
        on_progress(record.step, record.steps)
        output.warn(each for each in record.warnings if each not in told.warnings)
        if record.checkpoint > told.checkpoint:
            output.aside(_checkpoint(record))
        told = record

    try:
        with output.progress("Training") as on_progress:
            record = workspace.training.fit(planned.name, tell)
    except BaseException:
        again = f"The same command goes on from it, as does: birdplay trained resume {planned.name}"
        output.warn([f"Step {told.checkpoint:,} is kept. {again}"] * bool(told.checkpoint))
        raise
    folder = workspace.models.trained / record.name
    document = _document(record) | {"folder": str(folder), "resumed_from": planned.checkpoint}
    output.done(document, _closing(record), as_json)


def _opening(record: "ModelRecord") -> str:
    tasks = output.count(len(record.training_tasks), "task")
    steps = ("" if record.settings.steps else "up to ") + output.count(record.steps, "step")
    resumed = f" It goes on from step {record.checkpoint:,}." * bool(record.checkpoint)
    said = f"Training {record.settings.base} on {tasks}, for {steps}.{resumed}"
    return f"{said}\n{record.validation_sentence}"


def _checkpoint(record: "ModelRecord") -> str:
    said = f"Step {record.checkpoint:,} of {record.steps:,}: loss {record.last_loss:.3f}"
    ex = dict(record.validations).get(record.checkpoint)
    return said if ex is None else f"{said}, validation EX {ex:.1%}"


def _closing(record: "ModelRecord") -> str:
    tasks, steps = len(record.training_tasks), output.count(record.step, "step")
    ex = f", with a validation EX of {_ex(record)}" * bool(record.validations)
    misfits = record.misfits
    return (
        f"Trained {record.name} on {output.count(tasks, 'task')}, in {steps} and "
        f"{record.seconds:,.0f} s ({record.device}). The loss went from {record.first_loss:.3f} to "
        f"{record.last_loss:.3f}.\nIt keeps the weights of step {record.best_step:,}{ex}.\n"
        f"Too long: {output.count(len(misfits.long_inputs), 'input')} and "
        f"{output.count(len(misfits.long_targets), 'target')}. Changed by the tokenizer: "
        f"{len(misfits.garbled_inputs):,} and {len(misfits.garbled_targets):,}.\n"
        f"To play it: birdplay run {record.settings.dataset} --agent t5:{record.name} --mode single"
    )


def _state(record: "ModelRecord", under_way: bool) -> str:
    if record.finished or under_way:
        return "finished" if record.finished else "under way"
    return "failed" if record.problem else "stopped"


def _ex(record: "ModelRecord") -> str:
    return "" if record.validation_ex is None else f"{record.validation_ex:.1%}"


def _document(record: "ModelRecord") -> dict[str, Any]:
    shown = {"settings", "training_tasks", "validation_tasks", "held_out", "validations"}
    shown |= {"added_tokens", "device", "seconds", "problem"}
    return {
        "model": record.name,
        "steps": record.step,
        "first_loss": record.first_loss,
        "last_loss": record.last_loss,
        "validation_ex": record.validation_ex,
        "best_step": record.best_step,
        "too_long": record.misfits.too_long,
        **{name: len(keys) for name, keys in record.misfits},
        **record.model_dump(mode="json", include=shown),
        "warnings": record.warnings,
    }
