"""Check what a training is to do, and make its record and examples before anything is begun."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from birdplay.errors import InputError
from birdplay.grading.obstacles import obstacles_of
from birdplay.solvers.t5.locating import MODEL_NAME, full_name, is_on_the_hub, locate
from birdplay.solvers.t5.record import ModelRecord, TrainingSettings
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.selection import Selection
from birdplay.tasks.textfiles import explain
from birdplay.training import schedule
from birdplay.training.folder import Example, Examples
from birdplay.training.pairs import Pair, Tables, pair_of, usable
from birdplay.training.validation import split


def check_name(name: str) -> None:
    if not MODEL_NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a model. Use up to 64 letters and digits, with _ . or - "
            "between them. It is kept in birdplay’s home."
        )


def checked_settings(
    dataset: Dataset, base: str, trained: Path, given: dict[str, Any]
) -> TrainingSettings:
    """A base on the hub is checked later, since its download may take long."""
    if unknown := given.keys() - TrainingSettings.model_fields.keys():
        raise InputError(f"Training has no setting {min(unknown)}.")
    if not is_on_the_hub(base := full_name(base.strip(), trained)):
        locate(base, trained)
    try:
        settings = TrainingSettings(dataset=dataset.name, base=base, **given)
    except ValidationError as error:
        raise InputError(f"Training cannot be set so. {explain(error)}") from None
    if settings.batch % settings.accumulate:
        parts = f"{settings.accumulate:,} equal parts"
        raise InputError(f"A batch of {settings.batch:,} cannot be taken in {parts}.")
    return settings


def planned(
    name: str, settings: TrainingSettings, dataset: Dataset, selection: Selection, tables: Tables
) -> tuple[ModelRecord, Examples]:
    found = usable(dataset, selection.of(dataset))
    pairs = [pair_of(dataset, task, tables, evidence=settings.evidence) for task in found.tasks]
    training, validation, held_out = split(
        pairs, lambda each: not obstacles_of(dataset, each.task), hold_out=settings.hold_out
    )
    record = ModelRecord(
        name=name,
        settings=settings,
        digest=dataset.digest,
        training_tasks=tuple(each.task.key for each in training),
        validation_tasks=tuple(each.task.key for each in validation),
        held_out=held_out,
        notes=tuple(found.warnings),
        steps=schedule.steps_of(settings, len(training)),
    )
    return record, Examples(training=_examples(training), validation=_examples(validation))


def differences(old: ModelRecord, new: ModelRecord, *, same_examples: bool) -> list[str]:
    """What a training that has begun has otherwise than a new plan, each in a few words."""
    said = [
        f"{name.replace('_', ' ')} {_worded(value)}"
        for name, value in old.settings
        if value != getattr(new.settings, name)
    ]
    return said or ["other tasks"] * (not same_examples)


def _worded(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "left to birdplay" if value is None else str(value)


def _examples(pairs: list[Pair]) -> list[Example]:
    return [Example(key=each.task.key, input=each.input, target=each.target) for each in pairs]
