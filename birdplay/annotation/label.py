"""One ambiguity as an annotator edits it, read from and written to the official record."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from birdplay.annotation.kinds import KINDS, SUFFIX
from birdplay.annotation.marks import Mark, Trace
from birdplay.tasks import spans
from birdplay.tasks.fields import put
from birdplay.tasks.spans import Span
from birdplay.tasks.task import Ambiguity, Reading
from birdplay.tasks.textfiles import Record

RULE, SESSION = "rule", "session"
_ORIGIN = "suggested_by"
_SHARED_FIELDS = {"term", "sql_snippet", "is_mask", "type", "clarification", "readings"}
_INCIDENTAL = {"id", "origin", "record", "wordless", "selected", "trace", "sql_trace"}
Move = Callable[[Mark], Mark]


class Group(StrEnum):
    """The list of the task's record that a label stands in."""

    CRITICAL = "critical_ambiguity"
    KNOWLEDGE = "knowledge_ambiguity"
    HARMLESS = "non_critical_ambiguity"

    @classmethod
    def usual_for(cls, kind: str) -> "Group":
        return cls.HARMLESS if KINDS[kind].topic else cls.CRITICAL

    @property
    def path(self) -> tuple[str, ...]:
        return (self.value,) if self is Group.KNOWLEDGE else ("user_query_ambiguity", self.value)


class Label(BaseModel):
    """It is stored, so a field may be added but never changed."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    id: str = ""
    group: Group = Group.CRITICAL
    term: str = ""
    span: Span | None = None
    wordless: bool = False
    """Its term only names a topic. With no span and without this, its words were not found."""
    sql_snippet: str = ""
    sql_span: Span | None = None
    type: str = f"semantic{SUFFIX}"
    is_mask: bool = False
    clarification: str = ""
    readings: tuple[Reading, ...] = ()
    hides: tuple[int, ...] = ()
    origin: str = ""
    """What suggested it: `rule`, `session` or `model:NAME`."""
    record: Record = {}
    """What it was read from, whose unknown fields and spelling are kept."""
    selected: bool = False
    """Its words were selected in the request."""
    trace: Trace | None = None
    sql_trace: Trace | None = None

    @classmethod
    def of(cls, record: Record, group: Group, request: str, gold: str, id_: str = "") -> Self:
        read, critical = Ambiguity.model_validate(record), group is not Group.HARMLESS
        return cls(
            **{name: getattr(read, name) for name in _SHARED_FIELDS},
            id=id_,
            group=group,
            span=spans.term_span(read, request, critical=critical),
            wordless=spans.is_wordless(read, critical=critical),
            sql_span=spans.sql_span(read, gold),
            hides=read.deleted_knowledge,
            origin=str(record.get(_ORIGIN) or ""),
            record=record,
        )

    @property
    def kind(self) -> str:
        return self.type.strip().lower().removesuffix(SUFFIX)

    @property
    def critical(self) -> bool:
        return self.group is not Group.HARMLESS

    @property
    def substance(self) -> str:
        """Equal for two labels that say the same, whoever made them."""
        return self.model_dump_json(exclude=_INCIDENTAL)

    @property
    def quotes_request(self) -> bool:
        """Otherwise its term names a topic or a hidden entry, and the request need not have it."""
        return not self.wordless and (self.selected or self.group is not Group.KNOWLEDGE)

    def can_try(self, reading: Reading) -> bool:
        """Whether that reading has a place in the gold, and other SQL to put there."""
        return bool(self.sql_span) and reading.sql_snippet != self.sql_snippet

    def only_hides(self, entry: int) -> bool:
        """Whether showing that entry again leaves nothing for it to say."""
        return self.hides == (entry,) and self.group is Group.KNOWLEDGE

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    @property
    def mark(self) -> Mark:
        return Mark(self.term, self.span, self.trace)

    @property
    def sql_mark(self) -> Mark:
        return Mark(self.sql_snippet, self.sql_span, self.sql_trace)

    def moved(self, in_request: Move, in_gold: Move) -> Self:
        term, span, trace = in_request(self.mark)
        if not self.quotes_request:
            term, trace = self.term, None
        snippet, sql_span, sql_trace = in_gold(self.sql_mark)
        words = self.but(term=term, span=span, trace=trace)
        return words.but(sql_snippet=snippet, sql_span=sql_span, sql_trace=sql_trace)

    def placed(self, request: str, gold: str) -> Self:
        """With spans that fit these texts. Only words that never had a place are searched for."""
        span = _span_of(self.mark, request, spans.find_term)
        sql_span = _span_of(self.sql_mark, gold, spans.find_snippet)
        return self.but(span=None if self.wordless else span, sql_span=sql_span)

    def as_record(self, request: str, gold: str) -> Record:
        """Only what has changed is written, but a new label gets every official field."""
        record, was = dict(self.record), Label.of(self.record, self.group, request, gold)
        official = () if self.record else ("term", "sql_snippet", "is_mask", "type")
        for name, value in self.model_dump(mode="json", include=_SHARED_FIELDS).items():
            if name in official or getattr(self, name) != getattr(was, name):
                put(record, (name,), value)
        if self.hides != was.hides:
            # The official harness cannot read a list.
            hides = self.hides[0] if len(self.hides) == 1 else list(self.hides)
            put(record, ("deleted_knowledge",), hides)
        if self.origin != was.origin:
            record[_ORIGIN] = self.origin
        was = Label.of(record, self.group, request, gold)
        for field, span, moved in (
            (spans.TERM_SPAN, self.span, (self.span, self.wordless) != (was.span, was.wordless)),
            (spans.SQL_SPAN, self.sql_span, self.sql_span != was.sql_span),
        ):
            if official or moved or field in record:
                wordless = self.wordless and field == spans.TERM_SPAN
                record[field] = None if wordless else list(span or ())
        return record


def _span_of(
    mark: Mark, text: str, find: Callable[[str, str, int | None], Span | None]
) -> Span | None:
    if mark.stands_in(text):
        return mark.span
    return None if mark.trace else find(mark.words, text, mark.span and mark.span[0])
