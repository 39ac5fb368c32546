"""The trained models of a workspace: plan, train, watch, stop, resume and remove them."""

import contextlib
import shutil
import threading
from typing import Any, cast

from birdplay.errors import (
    BirdplayError,
    CancelledError,
    FileError,
    InputError,
    ModelError,
    did_you_mean,
    trouble,
)
from birdplay.jobs import Job
from birdplay.options import NAME
from birdplay.players.agents.kind import AgentKind
from birdplay.players.agents.t5 import T5
from birdplay.runs.leases import Lease
from birdplay.solvers.t5.locating import trained_folders, why_no_t5
from birdplay.solvers.t5.record import ModelRecord
from birdplay.tasks.selection import WHOLE, Selection
from birdplay.training.folder import ModelFolder
from birdplay.workspace.services import Services
from birdplay.workspace.training import plans
from birdplay.workspace.training.runner import OnUpdate, TrainingRunner


class Training:
    """Each model is a folder of the home, which holds its record from the moment it is planned."""

    def __init__(self, services: Services) -> None:
        self._services, self._trained = services, services.models.trained

    def all(self) -> list[ModelRecord]:
        """Finished or not, the newest first. One whose record cannot be read is left out."""
        found = []
        for name in trained_folders(self._trained):
            with contextlib.suppress(InputError):
                found.append(self.get(name))
        return sorted(found, key=lambda each: each.at, reverse=True)

    def get(self, name: str) -> ModelRecord:
        folder = self._folder(name)  # Somebody may have copied it here under another name.
        return folder.record().model_copy(update={"name": folder.path.name})

    def agents(self) -> dict[str, AgentKind]:
        """What a picker offers: the finished models, by their names as agents."""
        finished = [] if why_no_t5() else [each for each in self.all() if each.finished]
        return {agent.name: agent for agent in (T5.given(each.name) for each in finished)}

    def plan(
        self, dataset: str, *, base: str, name: str, selection: Selection = WHOLE, **settings: Any
    ) -> ModelRecord:
        """Store the record of a new model, or give that of the same training, if it has begun.

        The `settings` are those of `TrainingSettings`.
        """
        plans.check_name(name)
        source = self._services.library.open(dataset)
        checked = plans.checked_settings(source, base, self._trained, settings)
        record, examples = plans.planned(name, checked, source, selection, self._services.tables)
        with self._lease(name).taken():
            if name.lower() in trained_folders(self._trained):
                old, folder = self.get(name), self._folder(name)
                if old.finished:
                    raise InputError(
                        f"There is already a model {old.name}. Remove it, or choose another {NAME}."
                    )
                if old.checkpoint:
                    alike = folder.examples() == examples
                    if other := plans.differences(old, record, same_examples=alike):
                        raise InputError(
                            f"{old.name} has reached step {old.checkpoint:,} with other settings: "
                            f"{', '.join(other)}. Resume it with those, remove it, or choose "
                            f"another {NAME}."
                        )
                    # The dataset may have changed, in what the model is not taught.
                    (old := old.model_copy(update={"digest": record.digest})).write(folder.path)
                    return old
                shutil.rmtree(folder.path)
            try:
                ModelFolder(self._trained / name).begin(record, examples)
            except OSError as error:
                raise FileError(self._trained, f"cannot be written: {trouble(error)}.") from None
        return record

    def fit(self, name: str, on_update: OnUpdate | None = None) -> ModelRecord:
        """Train it, from its last checkpoint if it has one, and wait. Ctrl+C saves a checkpoint.

        A model that is refused or stopped before its first checkpoint is removed.
        """
        if self.under_way(name):
            raise InputError("This training is under way already, perhaps in another process.")
        job = self._start(name, on_update)
        try:
            return cast(ModelRecord, job.result())
        except ModelError:
            raise  # Its message names the trainer's log.
        except BaseException:
            job.cancel()
            with contextlib.suppress(BirdplayError):
                job.result()
            with contextlib.suppress(InputError):
                if not self.get(name).checkpoint:
                    self.remove(name)
            raise

    def fit_in_background(self, name: str) -> Job:
        """Its record says how far it is, and why it failed."""
        return self._start(name, None)

    def under_way(self, name: str) -> bool:
        """In this process or in another."""
        return bool(self._services.jobs.running(_key(name))) or self._lease(name).held

    def cancel(self, name: str) -> None:
        """Wherever it is being trained. It saves a checkpoint, and can be resumed."""
        if job := self._services.jobs.running(_key(name)):
            job.cancel()
        self._lease(name).ask_to_stop()

    def remove(self, name: str) -> None:
        """Its runs are kept."""
        with self._lease(name).taken():
            shutil.rmtree(self._folder(name).path)

    def _start(self, name: str, on_update: OnUpdate | None) -> Job:
        if problem := why_no_t5():
            raise InputError(problem)
        if (record := self.get(name)).finished:
            raise InputError(f"The training of {record.name} is finished.")
        return self._services.jobs.start(_key(name), lambda c: self._fit(name, on_update, c))

    def _fit(self, name: str, on_update: OnUpdate | None, cancel: threading.Event) -> ModelRecord:
        services, folder = self._services, self._folder(name)
        with self._lease(name).taken() as asked_to_stop:
            record = folder.record()
            try:
                with services.library.using(dataset := record.settings.dataset):
                    if not (source := services.library.as_it_was(dataset, record.digest)):
                        raise InputError(
                            f"{dataset} has changed since this training began. Train it anew."
                        )
                    runner = TrainingRunner(folder, source, services.runtime.grader, on_update)
                    return runner.run(lambda: cancel.is_set() or asked_to_stop())
            except CancelledError:
                raise CancelledError("The training was cancelled.") from None
            except (BirdplayError, OSError) as error:
                if isinstance(error, OSError):
                    error = FileError(folder.path, f"cannot be written: {trouble(error)}.")
                folder.record().model_copy(update={"problem": str(error)}).write(folder.path)
                raise error from None

    def _folder(self, name: str) -> ModelFolder:
        known = trained_folders(self._trained)
        if not (found := known.get(name.lower())):
            nearest = did_you_mean(name, (each.name for each in known.values()))
            raise InputError(f"There is no trained model {name}.{nearest}")
        return ModelFolder(found)

    def _lease(self, name: str) -> Lease:
        return Lease(self._services.runtime.settings.home / "runs", _key(name), "training")


def _key(name: str) -> str:
    return f"training/{name.lower()}"
