"""What is said of one answer, as it is stored. Reading it needs no server and no SQL parser."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel

from birdplay.debugging.lucky.witness import Witness
from birdplay.debugging.repair.edit import Edit, EditKind
from birdplay.grading.findings import Kind
from birdplay.runs.gist import Gist
from birdplay.tasks.spans import Span


class Conclusion(StrEnum):
    PASSES = "passes"
    LUCKY = "lucky"
    NOT_STRICT = "not_strict"
    REPAIRED = "repaired"
    NO_REPAIR = "no_repair"
    ERROR = "error"
    TIMEOUT = "timeout"
    NO_ANSWER = "no_answer"
    BROKEN_TASK = "broken_task"
    NOT_GRADED = "not_graded"

    @property
    def label(self) -> str:
        return {
            Conclusion.LUCKY: "Lucky pass",
            Conclusion.NOT_STRICT: "Passes, but not strictly",
            Conclusion.NO_REPAIR: "No small repair",
            Conclusion.ERROR: "SQL error",
            Conclusion.TIMEOUT: "Time-out",
        }.get(self, self.replace("_", " ").capitalize())


class GoldFault(BaseModel, frozen=True):
    kind: Kind
    detail: str


class Classic(BaseModel, frozen=True):
    """A well-known mistake, which SQL has shown to happen on this data."""

    name: Literal["absent_literal", "integer_division", "fan_out", "not_in_null", "quoted_string"]
    kind: EditKind
    sentence: str
    span: Span
    """In the answer."""


class Tie(BaseModel, frozen=True):
    """The part of the task that an edit falls in."""

    source: Literal["ambiguity", "knowledge", "evidence"]
    name: str
    """The ambiguity's term, the entry's name, or the evidence itself."""
    sentence: str


class ExplainedEdit(Edit):
    sentence: str
    """What differs and what that does, with the classic mistake if it is one."""
    classic: Classic | None = None
    ties: tuple[Tie, ...] = ()


class Stage(BaseModel, frozen=True):
    """One step of working out a query, in the answer and in the gold."""

    name: str
    """Tables, Joins, Filters, Groups or Result."""
    answer: str = ""
    gold: str = ""
    answer_rows: int | None = None
    gold_rows: int | None = None
    """How many rows there are after it. None if they could not be counted."""
    parts: bool = False
    """Whether it is the first at which the two differ."""


class Explanation(BaseModel, frozen=True):
    phase: int
    sql: str = ""
    """The answer as one script, in which the spans count."""
    conclusion: Conclusion
    passed: bool = False
    """By the rule that scores the task."""
    official: bool = False
    strict: bool = False
    gold_faults: tuple[GoldFault, ...] = ()
    warning: str = ""
    """What must be said first: that the gold is at fault, or has changed."""
    lead: str = ""
    """What is said of the answer as a whole. It is blank where its edits say all."""
    edits: tuple[ExplainedEdit, ...] = ()
    repaired_sql: str | None = None
    """It has passed."""
    classics: tuple[Classic, ...] = ()
    """With no repair. Otherwise each is with the edit that mends it."""
    parting: str = ""
    stages: tuple[Stage, ...] = ()
    """With no repair: where the two queries part, in words and step by step."""
    witness: Witness | None = None
    ways: tuple[str, ...] = ()
    """As in `Gist`."""

    @property
    def lucky(self) -> bool:
        return self.witness is not None

    @property
    def kinds(self) -> tuple[EditKind, ...]:
        return tuple(dict.fromkeys(each.kind for each in self.edits or self.classics))

    @property
    def sentences(self) -> list[str]:
        """All that is said, in order. An edit shares its line with its ties, each told once."""
        edits, told = [], set[Tie]()
        for edit in self.edits:
            ties = [each.sentence for each in edit.ties if each not in told]
            edits.append(" ".join([edit.sentence, *ties]))
            told.update(edit.ties)
        classics = (each.sentence for each in self.classics)
        witness = self.witness.sentence if self.witness else ""
        parts = (self.warning, self.lead, *edits, *classics, self.parting, witness)
        return list(filter(None, parts))

    @property
    def sentence(self) -> str:
        return " ".join(self.sentences)


class ExplainedAttempt(Explanation, frozen=True):
    """An attempt of a run. It speaks of the phase that failed, or else of one that was lucky."""

    case: str
    task: str
    database: str
    trial: int = 0
    other_phase: Explanation | None = None

    @property
    def phases(self) -> list[Explanation]:
        return sorted(filter(None, [self, self.other_phase]), key=lambda each: each.phase)

    @property
    def sentences(self) -> list[str]:
        said, other = super().sentences, self.other_phase
        is_plain = other and other.conclusion is Conclusion.PASSES and not other.warning
        if is_plain and self.conclusion is Conclusion.PASSES and not self.warning:
            return ["It passes both phases."]
        if other or self.phase == 2:
            said[0] = f"Phase {self.phase}: {said[0]}"
        if other and not is_plain and other.conclusion is not Conclusion.NOT_GRADED:
            said.append(f"Phase {other.phase}: {other.sentence}")
        return said

    @property
    def gist(self) -> Gist:
        return Gist(
            conclusion=self.conclusion.value,
            kinds=() if self.passed else tuple(kind.value for kind in self.kinds),
            gold_at_fault=any(each.gold_faults for each in self.phases),
            passes=sum(each.passed for each in self.phases),
            lucky=sum(each.lucky for each in self.phases),
            ways=self.ways,
        )
