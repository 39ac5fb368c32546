"""The events of a session. They are stored as JSON, so a field may be added but never changed."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any, Literal, NamedTuple, Protocol

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, model_validator

from birdplay.db.grid import Grid
from birdplay.grading.verdict import Verdict
from birdplay.llm.reasoning import Reasoning
from birdplay.llm.usage import Usage
from birdplay.session.actions import Action, Mode
from birdplay.session.inquiry import Inquiry
from birdplay.session.trace import StoredTrace
from birdplay.tasks.additions import Additions
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.task import Task


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class _Event(_Record):
    version: Literal[1] = 1
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Seat(StrEnum):
    AGENT = "agent"
    USER = "user"


class Seats(_Record):
    """Who plays, by names such as `person` and `search:big`."""

    agent: str = "person"
    user: str = "scripted"
    options: dict[str, Any] = {}
    """The agent's, as its kind defines them. One that is left out has its default."""

    def of(self, seat: Seat) -> str:
        return self.agent if seat is Seat.AGENT else self.user


class HandIn(_Record):
    """Where a session's answers came from, if they were marked from files and not played."""

    assignment: str
    """Its id. The session counts for no other."""
    files: tuple[str, ...]
    signed_as: str = ""
    """The student's name in the files."""
    late: bool = False
    """The course system says so."""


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
    dialect: Dialect = Dialect.POSTGRES
    seed: int = 0
    max_questions: int | None = None
    own_question: bool = False
    """The user wrote the request, so there is no gold, and they judge the submissions."""
    user_key: str = ""
    """The secret in the link to the user's seat."""
    run: str | None = None
    annotator: str = ""
    """Whose draft the task is, if it is not the dataset's own."""
    additions: Additions = Additions()
    """What a draft's database has gained."""
    strictly: bool = False
    """The strict verdict decides whatever the task's rule is, as in a class."""
    handed_in: HandIn | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_older_options(cls, fields: Any) -> Any:
        """Older logs hold a search's rollouts beside the seats."""
        if isinstance(fields, dict) and (rollouts := fields.get("rollouts")):
            return fields | {"seats": fields["seats"] | {"options": {"rollouts": rollouts}}}
        return fields


class _Turn(_Event):
    usage: Usage | None = None
    """What the calls to a model took, if there were any."""
    by: str = ""
    """Who made it, if it was copied from the session that this one is a fork of."""


class _Move(_Turn):
    action: Action
    seconds: float = 0.0
    thought: str = ""
    trace: StoredTrace = None
    reasoning: Reasoning | None = None
    inquiries: tuple[Inquiry, ...] = ()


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


class Proposed(_Move):
    """A submission to the user's own question. It ran, and awaits their judgement."""

    kind: Literal["proposed"] = "proposed"
    observation: str
    grid: Grid | None = None


CutShort = Literal["gave_up", "out_of_turns", "stopped", "expired", "aborted"]


class GaveUp(_Move):
    kind: Literal["gave_up"] = "gave_up"
    ending: CutShort = "gave_up"
    why: str = ""
    """It is said in place of the ending's usual sentence."""


class Route(StrEnum):
    AMB = "AMB"
    """About a labelled ambiguity."""
    LOC = "LOC"
    """A fair question that a clause of the gold settles."""
    UNA = "UNA"
    """Not for the user to answer."""


class Replied(_Turn):
    kind: Literal["replied"] = "replied"
    text: str
    route: Route
    subject: str = ""
    """The term or clause that the question was taken to be about."""
    source: str = ""
    """Where the answer came from."""
    stock: bool = False
    """A model holds the seat, but these words are not its own."""


class Judged(_Turn):
    kind: Literal["judged"] = "judged"
    accepted: bool
    comment: str = ""


class Withdrawn(_Turn):
    """A question that an automatic user has not answered is taken back, and costs nothing."""

    kind: Literal["withdrawn"] = "withdrawn"
    reason: str = ""
    """Why, unless that was the agent's own choice."""


class Paused(_Turn):
    """A model gave no move. That costs nothing, and it is still that seat's turn."""

    kind: Literal["paused"] = "paused"
    seat: Seat
    reason: str


Move = Refused | Observed | Asked | Submitted | Proposed | GaveUp
Answer = Replied | Judged | Withdrawn
Event = Started | Move | Answer | Paused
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
