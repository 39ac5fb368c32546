import math

from birdplay.reporting.training_figures import loss_curve, validation_curve
from birdplay.solvers.t5.record import ModelRecord

PLANNED = ModelRecord(
    name="m",
    settings={"dataset": "d", "base": "b"},
    digest="",
    training_tasks=(),
    validation_tasks=(),
    held_out="nothing",
    steps=2_000,
)


def test_nothing_is_drawn_before_the_first_finite_loss():
    record = PLANNED.model_copy(update={"losses": ((1, math.nan),)})
    assert (loss_curve(record), validation_curve(record)) == (None, None)


def test_a_long_training_is_drawn_in_means():
    losses = tuple((step, step) for step in range(1, 1_001))
    (line,) = loss_curve(PLANNED.model_copy(update={"losses": losses})).data
    assert (len(line.x), line.x[-1], line.y[0], line.y[-1]) == (100, 1_000, 5.5, 995.5)


def test_the_kept_checkpoint_has_the_largest_mark():
    record = PLANNED.model_copy(update={"validations": ((10, 0.1), (20, 0.5), (30, 0.2))})
    first, kept, last = validation_curve(record).data[0].marker.size
    assert first == last < kept
