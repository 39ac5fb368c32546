"""How long a training lasts, how often it is validated, and when it stops early."""

import math

from birdplay.settings import MAX_TRAINING_STEPS
from birdplay.solvers.t5.record import ModelRecord, TrainingSettings

_EPOCHS = 20
_FEWEST_STEPS = 200
_VALIDATIONS = 10
_SHORTEST_INTERVAL, _LONGEST_INTERVAL = 10, 2_000
_TRAINED_FOR_EACH_VALIDATED = 4
_PATIENCE = 5
_LOSS_POINTS = 500


def steps_of(settings: TrainingSettings, examples: int) -> int:
    usual = max(_EPOCHS * math.ceil(examples / settings.batch), _FEWEST_STEPS)
    return settings.steps or min(usual, MAX_TRAINING_STEPS)


def validation_interval(record: ModelRecord) -> int:
    """Ten validations, or fewer where they would take much of the time."""
    worth_it = _TRAINED_FOR_EACH_VALIDATED * len(record.validation_tasks) / record.settings.batch
    wanted = max(record.steps / _VALIDATIONS, worth_it, _SHORTEST_INTERVAL)
    return min(math.ceil(wanted), _LONGEST_INTERVAL)


def loss_interval(record: ModelRecord) -> int:
    return math.ceil(record.steps / _LOSS_POINTS)


def is_over(record: ModelRecord) -> bool:
    """At its last step, or after five validations without gain, unless its steps were given.

    A model that has yet to pass a task has not stopped gaining.
    """
    if record.checkpoint >= record.steps:
        return True
    earlier = [ex for _, ex in record.validations[:-_PATIENCE]]
    return (
        not record.settings.steps and bool(record.validation_ex) and record.validation_ex in earlier
    )
