"""Run the trainer in a process of its own, which cannot outlive the one that started it."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from birdplay.db.subprocesses import python_command
from birdplay.errors import BirdplayError, InputError, ModelError, trouble
from birdplay.solvers.t5.openmp import spin_briefly
from birdplay.training.events import Began, Failed, Saved, Stepped, event_in
from birdplay.training.folder import ModelFolder

_ENVIRONMENT = {
    "PYTHONUTF8": "1",
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # A process that has begun to use CUDA cannot fork.
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}
_LESS_MEMORY = "If memory ran out, train with a smaller batch, or take each in more parts."


class TrainerProcess:
    def __init__(self, folder: ModelFolder, processes: int = 0) -> None:
        """With no number of `processes`, there is one for each GPU."""
        self._folder = folder
        folder.stop_file.unlink(missing_ok=True)
        with folder.log.open("wb") as log:
            self._child = subprocess.Popen(
                python_command(__name__, folder.path, processes),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | _ENVIRONMENT,
                process_group=0,  # Ctrl+C is for its parent, which has it save first.
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        with self._child:
            for _line in self._child.stdout or ():
                pass  # It ends when the last of its processes has.

    def events(self) -> Iterator[Began | Stepped | Saved]:
        """Until it ends, however that is."""
        for event in map(event_in, self._child.stdout or ()):
            if isinstance(event, Failed):
                raise InputError(event.problem)
            if event:
                yield event

    def ask_to_stop(self) -> None:
        self._folder.stop_file.touch()

    def kill(self) -> None:
        self._child.kill()
        if self._child.stdin:
            self._child.stdin.close()  # That ends those which it started.

    def fault(self) -> ModelError:
        """For one that has ended before its last step, unasked."""
        if (code := self._child.wait()) < 0:
            return ModelError(f"The trainer was killed by the signal {-code}. {_LESS_MEMORY}")
        said = self._folder.log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
        return ModelError(f"The trainer has failed. {said} Its log is {self._folder.log}.")


def main() -> None:
    _end_with_parent()
    spin_briefly()
    import torch

    if (processes := int(sys.argv[2]) or torch.cuda.device_count()) < 2:
        return _fit(sys.argv[1])
    from accelerate import notebook_launcher

    meeting = {"rdzv_backend": "c10d", "rdzv_endpoint": "127.0.0.1:0"}  # Any free port.
    notebook_launcher(_fit_beside_others, (sys.argv[1],), processes, **meeting)
    return None


def _fit_beside_others(folder: str) -> None:
    _end_with_parent()
    _fit(folder)


def _fit(folder: str) -> None:
    import torch

    from birdplay.training.fitting import fit

    try:
        fit(ModelFolder(Path(folder)))
    except BirdplayError as error:
        Failed(problem=str(error)).send()
    except torch.OutOfMemoryError:
        Failed(problem=f"The model does not fit its device. {_LESS_MEMORY}").send()
    except OSError as error:
        Failed(problem=f"A checkpoint cannot be written or read: {trouble(error)}.").send()


def _end_with_parent() -> None:
    """Nothing is ever written to its input, which closes when the parent ends or lets go."""

    def watch() -> None:
        with contextlib.suppress(OSError):
            os.read(0, 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
