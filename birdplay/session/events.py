"""The events of a session. They are stored as JSON, so a field may be added but never changed."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Literal, NamedTuple, Protocol

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from birdplay.grading.verdict import Verdict
from birdplay.session.actions import Action, Mode
from birdplay.tasks.task import Task


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class _Event(_Record):
    version: Literal[1] = 1
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Seats(_Record):
    """Who plays: `person`, `scripted`, or `script` for a file of actions."""

    agent: str = "person"
    user: str = "scripted"


class Started(_Event):
    kind: Literal["started"] = "started"
    dataset: str
    digest: str
    dumps_digest: str
    task: Task
    mode: Mode
    patience: int
    budget: float
    """Bird-coins in a-Interact, questions in c-Interact."""
    seats: Seats = Seats()
    owner: str = ""
    parent: str | None = None
    server_version: str = ""
    collation: str = ""


class Grid(_Record):
    """A result as a person is shown it."""

    columns: tuple[str, ...]
    numeric: tuple[bool, ...]
    rows: tuple[tuple[str | None, ...], ...]
    truncated: bool


class _Move(_Event):
    action: Action
    seconds: float = 0.0


class Refused(_Move):
    """An action that the rules did not allow. It costs nothing."""

    kind: Literal["refused"] = "refused"
    reason: str


class Observed(_Move):
    """A look at the schema, the meanings, the knowledge or the result of some SQL."""

    kind: Literal["observed"] = "observed"
    observation: str
    failed: bool = False
    grid: Grid | None = None


class Asked(_Move):
    kind: Literal["asked"] = "asked"


class Submitted(_Move):
    kind: Literal["submitted"] = "submitted"
    verdict: Verdict


class GaveUp(_Move):
    kind: Literal["gave_up"] = "gave_up"


class Route(StrEnum):
    AMB = "AMB"
    """About a labelled ambiguity."""
    LOC = "LOC"
    """A fair question that a clause of the gold settles."""
    UNA = "UNA"
    """Not for the user to answer."""


class Replied(_Event):
    kind: Literal["replied"] = "replied"
    text: str
    route: Route
    subject: str = ""
    """The term or clause that the question was taken to be about."""
    source: str = ""
    """Where the answer came from."""


Move = Refused | Observed | Asked | Submitted | GaveUp
Event = Started | Move | Replied
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


class Entry(NamedTuple):
    action_id: str
    event: Event


class EventLog(Protocol):
    def read(self, start: int = 0) -> list[Entry]:
        """The entries from position `start` on."""

    def append(self, position: int, entry: Entry) -> None:
        """Store the entry before returning. If its action id is already there, do nothing.

        Raises `ConflictError` if another entry has taken `position`.
        """
