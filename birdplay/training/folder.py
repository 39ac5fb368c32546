"""A model's folder in the home. Until it is finished, it also holds examples and checkpoints."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from birdplay.errors import InputError
from birdplay.solvers.t5.record import ModelRecord, record_in

_TRAINERS_OWN = ("*.pt", "*.pth", "*.bin", "trainer_state.json")


class Example(BaseModel, frozen=True):
    key: str
    input: str
    target: str


class Examples(BaseModel, frozen=True):
    training: list[Example]
    validation: list[Example]


@dataclass(frozen=True)
class ModelFolder:
    path: Path

    @property
    def work(self) -> Path:
        return self.path / "unfinished"

    @property
    def stop_file(self) -> Path:
        """While it exists, the trainer saves a checkpoint and ends."""
        return self.work / "stop"

    @property
    def log(self) -> Path:
        return self.work / "trainer.log"

    def checkpoint(self, step: int) -> Path:
        return self.work / f"checkpoint-{step}"

    def record(self) -> ModelRecord:
        if not (record := record_in(self.path)):
            raise InputError(f"The model {self.path.name} has been removed.")
        return record

    def examples(self) -> Examples:
        return Examples.model_validate_json((self.work / "examples.json").read_bytes())

    def begin(self, record: ModelRecord, examples: Examples) -> None:
        """The record comes last, since that is what makes the folder a model's."""
        self.work.mkdir(parents=True, exist_ok=True)
        (self.work / "examples.json").write_bytes(examples.model_dump_json().encode())
        record.write(self.path)

    def drop_checkpoints(self, record: ModelRecord, *, later_too: bool = False) -> None:
        """All but its last and its best. A later one may be in the making, or was cut short."""
        for folder in self.work.glob("checkpoint-*"):
            step = int(folder.name.rpartition("-")[2])
            is_kept = step in (record.checkpoint, record.best_step)
            if not is_kept and (later_too or step < record.checkpoint):
                shutil.rmtree(folder)

    def finish(self, record: ModelRecord) -> ModelRecord:
        """Keep the best checkpoint's weights and tokenizer, and none of the trainer's pickles."""
        unwanted = shutil.ignore_patterns(*_TRAINERS_OWN)
        best = self.checkpoint(record.best_step)
        shutil.copytree(best, self.path, ignore=unwanted, dirs_exist_ok=True)
        (record := record.model_copy(update={"finished": True})).write(self.path)
        shutil.rmtree(self.work)
        return record
