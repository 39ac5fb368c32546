"""Fine-tune with Hugging Face's trainer. This runs in the trainer's process, once a device."""

import math
import time
from collections.abc import Sequence
from typing import Any

import torch
import transformers
from accelerate import PartialState
from accelerate.utils import broadcast_object_list, gather_object

from birdplay.errors import InputError
from birdplay.settings import MAX_TARGET_TOKENS
from birdplay.solvers.t5.batching import BATCH
from birdplay.solvers.t5.locating import locate
from birdplay.solvers.t5.network import Network, cut
from birdplay.solvers.t5.record import ModelRecord, record_in
from birdplay.training import schedule, vocabulary
from birdplay.training.events import Began, Saved, Stepped
from birdplay.training.folder import Example, ModelFolder

_SHORTEST_ANSWER_LIMIT = 128
_SECONDS_BETWEEN_CHECKPOINTS = 60
_MOST_TIME_ON_CHECKPOINTS = 0.02


def fit(folder: ModelFolder) -> None:
    """From the record's checkpoint to its last step, or until it is asked to stop."""
    record, examples = folder.record(), folder.examples()
    args = arguments(folder, record)
    transformers.set_seed(args.seed)
    resumed = folder.checkpoint(record.checkpoint) if record.checkpoint else None
    start = resumed or locate(record.settings.base, folder.path.parent)
    network, added = Network.load(start), list(record.added_tokens)
    if not resumed:
        texts = (each.input + each.target for each in examples.training)
        network, added = vocabulary.extended(network, texts)
    misfits = vocabulary.misfits(network, examples.training + examples.validation)
    unteachable = misfits.unteachable
    if not (taught := [each for each in examples.training if each.key not in unteachable]):
        raise InputError(f"No task can be taught. {' '.join(misfits.warnings)}")
    rows = encoded(network, taught)
    # A model that rambles would otherwise spend most of a validation doing so.
    longest = max(2 * max(len(each["labels"]) for each in rows), _SHORTEST_ANSWER_LIMIT)
    network.model.generation_config.max_new_tokens = min(longest, MAX_TARGET_TOKENS)
    if args.process_index == 0:
        base = record_in(start)
        Began(
            device=_devices(args),
            misfits=misfits,
            added_tokens=tuple(added),
            base_trained_on=base.trained_on if base else (),
            base_validated_on=base.validated_on if base else (),
        ).send()
    trainer = transformers.Trainer(
        model=network.model,
        args=args,
        train_dataset=rows,
        data_collator=transformers.DataCollatorForSeq2Seq(network.tokenizer),
        processing_class=network.tokenizer,
        callbacks=[_Reporter(folder, record, network, examples.validation)],
    )
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train(resume_from_checkpoint=resumed and str(resumed))


def arguments(folder: ModelFolder, record: ModelRecord) -> Any:
    settings, has_gpu = record.settings, torch.accelerator.is_available()
    parts = settings.accumulate * PartialState(cpu=not has_gpu).num_processes
    return transformers.TrainingArguments(
        output_dir=str(folder.work),
        max_steps=record.steps,
        per_device_train_batch_size=math.ceil(settings.batch / parts),
        gradient_accumulation_steps=settings.accumulate,
        optim="adafactor",
        learning_rate=settings.learning_rate,
        seed=settings.seed,
        use_cpu=not has_gpu,
        ddp_find_unused_parameters=False,
        logging_steps=schedule.loss_interval(record),
        logging_first_step=True,
        logging_nan_inf_filter=False,
        save_strategy="no",
        disable_tqdm=True,
    )


def encoded(network: Network, examples: Sequence[Example]) -> list[dict[str, list[int]]]:
    inputs = network.encode([each.input for each in examples])
    targets = network.encode([each.target for each in examples])
    return [{"input_ids": cut(i), "labels": t} for i, t in zip(inputs, targets, strict=True)]


def _devices(args: Any) -> str:
    name = torch.cuda.get_device_name() if args.device.type == "cuda" else args.device.type.upper()
    return name if args.world_size == 1 else f"{args.world_size} × {name}"


class _Reporter(transformers.TrainerCallback):  # type: ignore[misc]
    """Decides when to save, and tells of each loss and checkpoint. Others grade the answers."""

    def __init__(
        self, folder: ModelFolder, record: ModelRecord, network: Network, validation: list[Example]
    ) -> None:
        self._folder, self._network, self._validation = folder, network, validation
        self._interval = schedule.validation_interval(record)
        self._step_ended = time.monotonic()
        self._due = self._step_ended + _SECONDS_BETWEEN_CHECKPOINTS

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._step_ended = time.monotonic()
        # Every process must do the same, so the first decides.
        stops, is_due = broadcast_object_list(
            [self._folder.stop_file.exists(), self._step_ended > self._due]
        )
        control.should_training_stop |= stops
        control.should_save = stops or is_due or self._validates(state)
        control.should_log |= control.should_save

    def on_log(self, args: Any, state: Any, control: Any, logs: Any, **_: Any) -> None:
        if not math.isfinite(logs.get("loss", 0)):
            raise InputError(
                f"The loss is no longer a number at step {state.global_step:,}. Remove the model, "
                "and train with a lower learning rate."
            )
        if "loss" in logs and state.is_world_process_zero:
            Stepped(step=state.global_step, loss=logs["loss"]).send()

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        took = time.monotonic() - self._step_ended
        answers = self._answers() if self._validates(state) else {}
        PartialState().wait_for_everyone()
        if state.is_world_process_zero:
            Saved(step=state.global_step, answers=answers).send()
        pause = max(_SECONDS_BETWEEN_CHECKPOINTS, took / _MOST_TIME_ON_CHECKPOINTS)
        self._due = time.monotonic() + pause

    def _validates(self, state: Any) -> bool:
        return bool(state.global_step % self._interval == 0 or state.global_step >= state.max_steps)

    def _answers(self) -> dict[str, str]:
        """Each process decodes its share, with texts of like length in one batch."""
        processes, answers = PartialState(), []
        ordered = sorted(self._validation, key=lambda each: len(each.target))
        own = ordered[processes.process_index :: processes.num_processes]
        self._network.model.eval()  # The trainer turns dropout on again at its next step.
        for start in range(0, len(own), BATCH):
            batch = own[start : start + BATCH]
            written = self._network.write([each.input for each in batch])
            answers += [(e.key, w.sql) for e, w in zip(batch, written, strict=True)]
        return dict(gather_object(answers))
