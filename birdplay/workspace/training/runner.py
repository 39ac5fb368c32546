"""Follow the trainer's process: keep its record, grade its checkpoints, and stop it."""

import threading
import time
from collections.abc import Callable
from typing import Any

from birdplay.errors import CancelledError
from birdplay.grading.grader import Grader
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.solvers.t5.record import ModelRecord
from birdplay.tasks.dataset import Dataset
from birdplay.training import schedule
from birdplay.training.events import Began, Saved, Stepped
from birdplay.training.fingerprints import fingerprints
from birdplay.training.folder import ModelFolder
from birdplay.training.process import TrainerProcess

OnUpdate = Callable[[ModelRecord], object]
_POLL_SECONDS = 0.1
_SECONDS_TO_SAVE = 30


class TrainingRunner:
    """One try at one model. The record on disk never names a checkpoint that is not whole."""

    def __init__(
        self, folder: ModelFolder, dataset: Dataset, grader: Grader, on_update: OnUpdate | None
    ) -> None:
        self._folder, self._dataset, self._grader = folder, dataset, grader
        self._on_update = on_update
        self._record = folder.record()
        self._began = time.monotonic() - self._record.seconds
        self._stepping, self._ended = threading.Event(), threading.Event()

    def run(self, is_cancelled: Callable[[], bool]) -> ModelRecord:
        """From its checkpoint to its end."""
        step = self._record.checkpoint
        losses = tuple(each for each in self._record.losses if each[0] <= step)
        self._update(step=step, losses=losses, problem="")
        self._folder.drop_checkpoints(self._record, later_too=True)
        if not schedule.is_over(self._record):
            with TrainerProcess(self._folder) as trainer:
                self._follow(trainer, is_cancelled)
        return self._folder.finish(self._record)

    def _follow(self, trainer: TrainerProcess, is_cancelled: Callable[[], bool]) -> None:
        stopper = threading.Thread(target=self._stop, args=(trainer, is_cancelled), daemon=True)
        stopper.start()
        try:
            for event in trainer.events():
                match event:
                    case Began():
                        self._begin(event)
                    case Stepped(step=step, loss=loss):
                        self._update(step=step, losses=(*self._record.losses, (step, loss)))
                    case Saved():
                        self._keep(event)
                if schedule.is_over(self._record):
                    return
            raise CancelledError if is_cancelled() else trainer.fault()
        finally:
            self._ended.set()
            stopper.join()

    def _stop(self, trainer: TrainerProcess, is_cancelled: Callable[[], bool]) -> None:
        """On a cancel it may save a checkpoint, if it has begun and is quick about it."""
        while not self._ended.wait(_POLL_SECONDS):
            if is_cancelled():
                if self._stepping.is_set():
                    trainer.ask_to_stop()
                    self._ended.wait(_SECONDS_TO_SAVE)
                trainer.kill()
                self._ended.set()

    def _begin(self, began: Began) -> None:
        self._stepping.set()
        if (record := self._record).checkpoint:
            return self._update(device=began.device)
        unteachable = began.misfits.unteachable
        planned = (each.key for each in self._folder.examples().training)
        taught = tuple(key for key in planned if key not in unteachable)
        validated = record.validation_tasks
        if record.held_out == "nothing":
            validated = tuple(key for key in validated if key not in unteachable)
        return self._update(
            device=began.device,
            misfits=began.misfits,
            added_tokens=began.added_tokens,
            training_tasks=taught,
            validation_tasks=validated,
            trained_on=self._fingerprints(taught) + began.base_trained_on,
            validated_on=self._fingerprints(validated) + began.base_validated_on,
        )

    def _fingerprints(self, keys: tuple[str, ...]) -> tuple[str, ...]:
        tasks = map(self._dataset.task, keys)
        return tuple(each for task in tasks for each in fingerprints(self._dataset, task))

    def _keep(self, saved: Saved) -> None:
        keys = self._record.validation_tasks if saved.answers else ()
        passed = [self._passes(key, saved.answers[key]) for key in keys]
        if self._ended.is_set():  # The grading was cut short.
            raise CancelledError
        validated = ((saved.step, sum(passed) / len(passed)),) if passed else ()
        self._update(checkpoint=saved.step, validations=self._record.validations + validated)
        self._folder.drop_checkpoints(self._record)

    def _passes(self, key: str, sql: str) -> bool:
        task = self._dataset.task(key)
        setup = PhaseSetup.first(self._dataset.database(task.selected_database), task)
        return bool(sql) and self._grader.grade(setup, (sql,), self._ended).passed

    def _update(self, **fields: Any) -> None:
        seconds = round(time.monotonic() - self._began, 1)
        self._record = self._record.model_copy(update=fields | {"seconds": seconds})
        self._record.write(self._folder.path)
        if self._on_update:
            self._on_update(self._record)
