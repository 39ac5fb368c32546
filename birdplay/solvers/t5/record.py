"""How a model was trained, or is being. It lies beside the weights, so fields are only added."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from birdplay.errors import FileError, trouble
from birdplay.settings import (
    DEFAULT_BATCH,
    DEFAULT_LEARNING_RATE,
    MAX_BATCH,
    MAX_INPUT_TOKENS,
    MAX_TARGET_TOKENS,
    MAX_TRAINING_STEPS,
)
from birdplay.tasks.task_file import some
from birdplay.tasks.textfiles import explain, read_text, write_whole

RECORD_FILE = "birdplay.json"


class TrainingSettings(BaseModel, frozen=True, extra="ignore"):
    dataset: str
    base: str
    evidence: bool = False
    steps: int | None = Field(None, ge=1, le=MAX_TRAINING_STEPS)
    """None leaves the number to the size of the data, and allows an early stop."""
    learning_rate: float = Field(DEFAULT_LEARNING_RATE, gt=0, le=1, allow_inf_nan=False)
    batch: int = Field(DEFAULT_BATCH, ge=1, le=MAX_BATCH)
    """The examples of one step, on all devices together."""
    accumulate: int = Field(1, ge=1, le=MAX_BATCH)
    """In how many parts a batch is taken, to save memory."""
    hold_out: bool = True
    seed: int = Field(1, ge=0, lt=2**32)


class Misfits(BaseModel, frozen=True):
    """The keys of the tasks whose texts do not fit the model."""

    long_inputs: tuple[str, ...] = ()
    long_targets: tuple[str, ...] = ()
    garbled_inputs: tuple[str, ...] = ()
    garbled_targets: tuple[str, ...] = ()
    """Garbled texts come out of the tokenizer otherwise than they went in."""

    @property
    def too_long(self) -> int:
        return len({*self.long_inputs, *self.long_targets})

    @property
    def unteachable(self) -> set[str]:
        return {*self.long_targets, *self.garbled_targets}

    @property
    def warnings(self) -> list[str]:
        said = {
            f"Inputs of over {MAX_INPUT_TOKENS:,} tokens, which lose their last tables": (
                self.long_inputs
            ),
            f"Targets of over {MAX_TARGET_TOKENS:,} tokens, which are not taught": (
                self.long_targets
            ),
            "Inputs that do not survive the tokenizer": self.garbled_inputs,
            "Targets that do not survive the tokenizer, which are not taught": self.garbled_targets,
        }
        return [f"{what}: {len(keys):,} ({some(keys)})." for what, keys in said.items() if keys]


class ModelRecord(BaseModel, frozen=True):
    version: Literal[1] = 1
    name: str
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    settings: TrainingSettings
    digest: str
    """That of the dataset."""
    training_tasks: tuple[str, ...]
    """Their keys. Once training has begun, only of those that can be taught."""
    validation_tasks: tuple[str, ...]
    held_out: Literal["databases", "tasks", "nothing"]
    trained_on: tuple[str, ...] = ()
    validated_on: tuple[str, ...] = ()
    """Fingerprints, by which a task is known in any dataset. They include those of the base."""
    notes: tuple[str, ...] = ()
    misfits: Misfits = Misfits()
    added_tokens: tuple[str, ...] = ()
    device: str = ""
    steps: int
    """How many it takes, unless it stops early."""
    step: int = 0
    checkpoint: int = 0
    """The step from which it would be resumed."""
    losses: tuple[tuple[int, float], ...] = ()
    validations: tuple[tuple[int, float], ...] = ()
    """Steps, each with the share of the validation tasks that passed."""
    seconds: float = 0.0
    finished: bool = False
    problem: str = ""
    """The error that ended the last try."""

    @property
    def first_loss(self) -> float | None:
        return self.losses[0][1] if self.losses else None

    @property
    def last_loss(self) -> float | None:
        return self.losses[-1][1] if self.losses else None

    @property
    def validation_ex(self) -> float | None:
        return max((ex for _, ex in self.validations), default=None)

    @property
    def best_step(self) -> int:
        """That of the checkpoint that is kept: of those with the best EX, the last."""
        best = self.validation_ex
        return max((step for step, ex in self.validations if ex == best), default=self.checkpoint)

    @property
    def validation_sentence(self) -> str:
        if not (count := len(self.validation_tasks)):
            return "No task can be graded here, so the last checkpoint is kept."
        tasks = f"{count:,} task{'s' * (count != 1)}"
        databases = some(sorted({key.partition("/")[0] for key in self.validation_tasks}))
        return {
            "databases": f"Validation is on {tasks} of {databases}, which training never sees.",
            "tasks": f"Validation is on {tasks} held out of the one database, {databases}.",
            "nothing": f"Nothing is held out. Validation is on {tasks} that it is also trained "
            "on, and so shows only what it learns by heart.",
        }[self.held_out]

    @property
    def warnings(self) -> list[str]:
        return [*self.notes, *self.misfits.warnings]

    def write(self, folder: Path) -> None:
        try:
            write_whole(folder / RECORD_FILE, self.model_dump_json().encode())
        except OSError as error:
            raise FileError(folder, f"cannot be written: {trouble(error)}.") from None


def record_in(folder: Path) -> ModelRecord | None:
    """None for a model that birdplay did not train."""
    if not (path := folder / RECORD_FILE).is_file():
        return None
    try:
        return ModelRecord.model_validate_json(read_text(path))
    except ValidationError as error:
        raise FileError(path, f"it is no record of a model: {explain(error)}") from None
