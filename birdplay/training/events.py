"""What the trainer's process tells the process that started it, as lines on its output."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from birdplay.solvers.t5.record import Misfits

_MARK = b"birdplay-event "
"""Libraries print there too."""


class _Event(BaseModel, frozen=True):
    def send(self) -> None:
        print(f"\n{_MARK.decode()}{self.model_dump_json()}", flush=True)


class Began(_Event, frozen=True):
    kind: Literal["began"] = "began"
    device: str
    misfits: Misfits
    added_tokens: tuple[str, ...]
    base_trained_on: tuple[str, ...] = ()
    base_validated_on: tuple[str, ...] = ()


class Stepped(_Event, frozen=True):
    kind: Literal["stepped"] = "stepped"
    step: int
    loss: float


class Saved(_Event, frozen=True):
    """A checkpoint is whole."""

    kind: Literal["saved"] = "saved"
    step: int
    answers: dict[str, str]
    """Its SQL for each validation task, if it is to be validated."""


class Failed(_Event, frozen=True):
    kind: Literal["failed"] = "failed"
    problem: str


Event = Began | Stepped | Saved | Failed
_EVENTS: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


def event_in(line: bytes) -> Event | None:
    is_whole = line.startswith(_MARK) and line.endswith(b"\n")
    return _EVENTS.validate_json(line.removeprefix(_MARK)) if is_whole else None
