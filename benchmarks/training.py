"""Fine-tune t5-small on part of BIRD's dev set: what it learns, and how fast."""

import argparse
import contextlib
import os
import resource
import statistics
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import psutil

from birdplay import Workspace
from birdplay.errors import CancelledError
from birdplay.settings import DEFAULT_BATCH
from birdplay.solvers.t5.locating import USUAL_BASE, locate
from birdplay.solvers.t5.openmp import spin_briefly
from birdplay.solvers.t5.record import ModelRecord
from birdplay.tasks.selection import Selection
from birdplay.training.folder import ModelFolder

_DATASET = "bird"
_TIMED_STEPS = 6


def parts(workspace: Workspace) -> dict[str, list[str]]:
    """Every second simple question of one database is taught."""

    def simple(database: str) -> list[str]:
        part = Selection(databases=[database], difficulties=["simple"])
        return [task.key for task in part.of(workspace.dataset(_DATASET))]

    own = simple("superhero")
    return {
        "Training tasks": own[1::2],
        "Held out, on the same database": own[::2],
        "Held out, on another database": simple("student_club")[:40],
    }


def learning(workspace: Workspace) -> None:
    tasks = parts(workspace)
    record = workspace.train(
        _DATASET,
        base=USUAL_BASE,
        name="learnt",
        tasks=tasks["Training tasks"],
        evidence=True,
    )
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(
        f"{record.step} steps of {DEFAULT_BATCH} in {record.seconds:.0f} s. "
        f"{peak:,.0f} MiB at most. Loss {record.first_loss:.2f} to {record.last_loss:.2f}. "
        f"Validation EX {record.validations}, of which step {record.best_step} is kept. "
        f"{record.misfits.too_long} too long. {' '.join(record.warnings)}",
        flush=True,
    )
    for model in (record.name, USUAL_BASE):
        for name, keys in tasks.items():
            run = workspace.run(
                _DATASET, agent=f"t5:{model}", mode="single", tasks=keys, evidence=True
            )
            passed = sum(bool(each.official) for each in run.results)
            each = run.usage.seconds / len(keys)
            print(f"{model}. {name}: EX {passed} of {len(keys)}, {each:.1f} s a task", flush=True)


def throughput(workspace: Workspace) -> None:
    """The two take turns step by step, so that a busy machine slows both alike."""
    spin_briefly()  # As birdplay has it, or a busy machine would slow only the bare loop.
    import torch
    import transformers

    from birdplay.solvers.t5.network import Network
    from birdplay.training import fitting, vocabulary

    part = Selection(parts(workspace)["Training tasks"][: DEFAULT_BATCH * 2])
    settings = {"evidence": True, "steps": _TIMED_STEPS + 1}
    plan = workspace.training.plan(
        _DATASET, base=USUAL_BASE, name="timed", selection=part, **settings
    )
    examples = ModelFolder(workspace.models.trained / plan.name).examples().training
    base = Network.load(locate(USUAL_BASE, workspace.models.trained))
    base, _ = vocabulary.extended(base, (each.input + each.target for each in examples))
    turns, ours, bare = threading.Barrier(2), list[float](), list[float]()
    began, losses = [time.perf_counter()], list[float]()

    def note(times: list[float]) -> None:
        times.append(time.perf_counter() - began[0])
        began[0] = time.perf_counter()

    def after_our_step(record: ModelRecord) -> None:
        if record.step > len(ours):
            (trainer,) = (c for c in psutil.Process().children() if "training" in str(c.cmdline()))
            trainer.suspend()
            note(ours)
            turns.wait()  # The bare loop takes a step between these two.
            turns.wait()
            trainer.resume()
            losses.append(record.losses[-1][1])
        if record.step == record.steps:
            raise CancelledError  # Its validation is not timed.

    def train() -> None:
        with contextlib.suppress(CancelledError):
            workspace.training.fit(plan.name, after_our_step)

    class Turns(transformers.TrainerCallback):  # type: ignore[misc]
        def on_step_begin(self, *_: Any, **__: Any) -> None:
            turns.wait()

        def on_step_end(self, *_: Any, **__: Any) -> None:
            note(bare)
            turns.wait()

    thread = threading.Thread(target=train)
    thread.start()
    arguments = transformers.TrainingArguments(
        output_dir=str(workspace.home / "bare"),
        max_steps=plan.steps,
        per_device_train_batch_size=DEFAULT_BATCH,
        optim="adafactor",
        learning_rate=plan.settings.learning_rate,
        seed=plan.settings.seed,
        save_strategy="no",
        disable_tqdm=True,
        use_cpu=not torch.accelerator.is_available(),
    )
    loop = transformers.Trainer(
        model=base.model,
        args=arguments,
        train_dataset=fitting.encoded(base, examples),
        data_collator=transformers.DataCollatorForSeq2Seq(base.tokenizer),
        callbacks=[Turns()],
    )
    bare_loss = loop.train().training_loss
    thread.join()
    own_loss = statistics.mean(losses)
    own_rate, bare_rate = (DEFAULT_BATCH / statistics.mean(times[1:]) for times in (ours, bare))
    print(
        f"Examples a second: birdplay {own_rate:.3f}, a bare Trainer {bare_rate:.3f}, a ratio of "
        f"{own_rate / bare_rate:.3f}. The mean losses are {own_loss:.5f} and {bare_loss:.5f}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(os.environ.get("BIRDPLAY_TEST_DATA", "../shared/data")) / "bird-sql"
    parser.add_argument("part", choices=["learning", "throughput"])
    parser.add_argument("folder", nargs="?", type=Path, default=default, help="BIRD's dev set")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Workspace(home) as workspace:
        workspace.import_dataset(arguments.folder, _DATASET)
        print(f"Cores: {len(os.sched_getaffinity(0))}", flush=True)
        if arguments.part == "learning":
            learning(workspace)
        else:
            throughput(workspace)


if __name__ == "__main__":
    main()
