"""One annotator's version of a task, read from and written over the official record."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field

from birdplay.annotation.draft_fields import PATHS, PREFIXES, TITLES
from birdplay.annotation.label import Group, Label, Move
from birdplay.annotation.management import drafted
from birdplay.annotation.management.drafted import DraftCheck
from birdplay.annotation.marks import carried
from birdplay.annotation.records import (
    BLANK_PHASE,
    STRICT,
    UNWRITTEN,
    answer_records,
    blank_record,
    fill,
    scored_strictly,
    task_of,
)
from birdplay.errors import InputError
from birdplay.grading.rules.bird_ex import BirdEx
from birdplay.tasks import fields
from birdplay.tasks.checks import put_checks
from birdplay.tasks.readings import one_text, several_texts
from birdplay.tasks.task import FollowUp, WrittenAnswer
from birdplay.tasks.textfiles import Record

NO_VAGUE_REQUEST = "Its ambiguous request is empty."
_MARKED = "marked"
"""In a layer: the request and the gold that its labels' spans were counted in."""


class Status(StrEnum):
    TO_DO = "to do"
    DRAFT = "draft"
    DONE = "done"
    SKIPPED = "skipped"


class Dispute(NamedTuple):
    reason: str
    sql: str
    gold: str


class Draft(BaseModel):
    """It is stored, so a field may be added but never changed. `next_` is the follow-up's."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    clear: str = ""
    vague: str = ""
    gold: str = ""
    order: bool = False
    distinct: bool = False
    decimal: int = -1
    knowledge: tuple[int | str, ...] = ()
    scoring: str = ""
    next_request: str = ""
    next_type: str = ""
    next_gold: str = ""
    next_order: bool = False
    next_distinct: bool = False
    next_decimal: int = -1
    next_knowledge: tuple[int | str, ...] = ()
    checks: tuple[DraftCheck, ...] = ()
    next_checks: tuple[DraftCheck, ...] = ()
    answers: tuple[WrittenAnswer, ...] = ()
    next_answers: tuple[WrittenAnswer, ...] = ()
    labels: tuple[Label, ...] = ()
    status: Status = Status.TO_DO
    offered: tuple[Label, ...] = ()
    """What a model has suggested. None of it counts."""
    dismissed: tuple[str, ...] = ()
    """The ids of the suggestions that were taken or turned down."""
    dispute_reason: str = ""
    dispute_sql: str = ""
    next_dispute_reason: str = ""
    next_dispute_sql: str = ""
    inherited: frozenset[str] = Field(frozenset(), exclude=True)
    """The faults that the dataset's own task has already. They are not held against a draft."""
    coded: frozenset[int] = Field(frozenset(), exclude=True)
    """The phases that the dataset judges by test cases of its own, which are code."""

    @classmethod
    def of(cls, record: Record) -> Self:
        task = task_of(record)
        follow_up = task.follow_up or FollowUp()
        vague = "" if task.amb_user_query == UNWRITTEN else task.amb_user_query
        found: dict[str, Any] = {"clear": task.query, "vague": vague}
        for prefix, goal in (("", task), ("next_", follow_up)):
            own = goal.conditions.model_dump(include={"order", "distinct", "decimal"})
            own |= {"gold": one_text(goal.sol_sql), "knowledge": goal.external_knowledge}
            own["answers"] = goal.written_answers
            found |= {prefix + name: value for name, value in own.items()}
        for phase, prefix in PREFIXES.items():
            golds = (found["gold"], found["next_gold"])[:phase]
            checks = task.phase(phase).checks if phase <= task.phase_count else ()
            found[f"{prefix}checks"] = [DraftCheck.of(each).on(golds) for each in checks]
        found["coded"] = {n for n in range(1, task.phase_count + 1) if task.phase(n).code}
        request = found["vague"] or found["clear"]
        listed = [(each, group) for group in Group for each in fields.get(record, group.path) or ()]
        labels = (
            Label.of(*each, request, found["gold"], str(number))
            for number, each in enumerate(listed, 1)
        )
        draft = cls(
            **found,
            scoring=task.scoring,
            next_request=follow_up.query,
            next_type=follow_up.type,
            labels=tuple(labels),
        )
        return draft.model_copy(update={"inherited": frozenset(draft.faults)})

    @property
    def request(self) -> str:
        return self.vague or self.clear

    @property
    def named_entries(self) -> set[int]:
        """The knowledge that it needs or hides."""
        needed = (int(e) for e in self.knowledge + self.next_knowledge if str(e).isdecimal())
        return {*needed, *(id_ for each in self.labels for id_ in each.hides)}

    def label(self, id_: str) -> Label:
        for each in self.labels:
            if each.id == id_:
                return each
        raise InputError("That ambiguity is no longer there.")

    @property
    def disputes(self) -> dict[int, Dispute]:
        """By phase. One counts once it has a reason."""
        found = {phase: self.dispute(phase) for phase in PREFIXES}
        return {phase: each for phase, each in found.items() if each.reason.strip()}

    @property
    def has_unreasoned_dispute(self) -> bool:
        return any(self.dispute(n).sql.strip() for n in PREFIXES if n not in self.disputes)

    def dispute(self, phase: int) -> Dispute:
        names = "dispute_reason", "dispute_sql", "gold"
        return Dispute(*(getattr(self, PREFIXES[phase] + name) for name in names))

    def golds(self, phase: int) -> tuple[str, ...]:
        """Those that lead to the state which the phase leaves."""
        return (self.gold, self.next_gold)[:phase]

    def checks_of(self, phase: int) -> tuple[DraftCheck, ...]:
        return self.next_checks if phase == 2 else self.checks

    def is_management(self, phase: int) -> bool:
        """A query that calls a function may write too, and does once it has been given checks."""
        checks, golds = self.checks_of(phase), self.golds(phase)
        checked = any(not each.is_stale(golds) for each in checks)
        return checked or phase in self.coded or drafted.writes(golds[-1])

    def check_faults(self, phase: int) -> list[str]:
        checks = self.checks_of(phase)
        asked = phase == 1 or self.next_request.strip()
        if not (asked and self.is_management(phase)) or (phase in self.coded and not checks):
            return []
        found = drafted.faults(checks, self.golds(phase))
        return ["The follow-up: " * (phase == 2) + each for each in found]

    def answers_of(self, phase: int) -> tuple[WrittenAnswer, ...]:
        return self.next_answers if phase == 2 else self.answers

    def with_terms_since(self, before: "Draft") -> Self:
        """A written answer goes on settling its ambiguity when that gets other words."""
        now = {each.id: each.term for each in self.labels}
        terms = {e.term: now[e.id] for e in before.labels if e.term and now.get(e.id)}
        answers = (e.model_copy(update={"term": terms.get(e.term, e.term)}) for e in self.answers)
        return self.model_copy(update={"answers": tuple(answers)})

    def but(self, **changes: Any) -> Self:
        """For a change of text, the labels must have been `moved` or `adopted` first."""
        changed = self.model_copy(update=changes)
        return changed._with_each_label(lambda each: each.placed(changed.request, changed.gold))

    def moved(self, in_request: Move, in_gold: Move) -> Self:
        return self._with_each_label(lambda each: each.moved(in_request, in_gold))

    def _with_each_label(self, change: Callable[[Label], Label]) -> Self:
        labels, offered = (tuple(map(change, each)) for each in (self.labels, self.offered))
        return self.model_copy(update={"labels": labels, "offered": offered})

    def adopted(self, label: Label, source: "Draft") -> Label:
        """Another draft's label on these texts. It is loose if its words are not the same here."""
        return label.moved(*self._moves_from(source.request, source.gold))

    def _moves_from(self, request: str, gold: str) -> tuple[Move, Move]:
        return (
            partial(carried, before=request, after=self.request),
            partial(carried, before=gold, after=self.gold),
        )

    def layer_over(self, base: "Draft") -> Record:
        """What is stored. A text that was left alone follows the task's author, or the dataset."""
        same = {name for name in TITLES if getattr(self, name) == getattr(base, name)}
        return self.model_dump(mode="json", exclude=same) | {_MARKED: [self.request, self.gold]}

    def under(self, layer: Record) -> "Draft":
        if not layer:
            return self
        if layer.get("dispute_phase") == 2:  # Stored when a draft had one dispute for both phases.
            names = "dispute_reason", "dispute_sql"
            layer = layer | {f"next_{name}": layer[name] for name in names}
            layer |= dict.fromkeys(names, "")
        if layer.get("scoring") == "":  # Stored, or exported, before there was a strict rule.
            layer = layer | {"scoring": STRICT if self.scoring == BirdEx.name else self.scoring}
        own = {"inherited": self.inherited, "coded": self.coded}
        draft = Draft.model_validate(self.model_dump() | layer | own)
        if _MARKED in layer:
            draft = draft.moved(*draft._moves_from(*layer[_MARKED]))
        return draft.but()

    def as_record(self, source: Record) -> Record:
        """The source, with only what differs from it written anew."""
        record, was = dict(source), Draft.of(source)
        if self.next_request.strip() and not was.next_request.strip():
            fill(record, {"follow_up": {**BLANK_PHASE, "type": ""}})
        for name, path in PATHS.items():
            if (value := getattr(self, name)) != getattr(was, name):
                if name.endswith("gold"):
                    value = several_texts(value)
                elif name.endswith("answers"):
                    value = answer_records(value)
                fields.put(record, path, list(value) if isinstance(value, tuple) else value)
        self._put_checks(record, was)
        key = fields.key_of(record, "follow_up")
        if not self.next_request.strip() and record.get(key) != source.get(key):
            del record[key]
        if self.vague and task_of(source).has_evidence:
            fill(record, blank_record("", ""))
        golds = ((self.gold, was.gold), (self.next_gold or was.next_gold, was.next_gold))
        if any(ours.split() != theirs.split() for ours, theirs in golds):
            record = scored_strictly(record)
        lists = {
            group: [e.as_record(self.request, self.gold) for e in self.labels if e.group is group]
            for group in Group
        }
        if any(each != (fields.get(source, group.path) or []) for group, each in lists.items()):
            for group, each in lists.items():
                fields.put(record, group.path, each)
        return record

    def _put_checks(self, record: Record, was: "Draft") -> None:
        """The category follows the gold. Checks that are out of date are never written."""
        for phase, goal in ((1, ()), (2, ("follow_up",)))[: 1 + bool(self.next_request.strip())]:
            ours, theirs = ([each.check for each in d.checks_of(phase)] for d in (self, was))
            faulty = set(self.check_faults(phase)) - self.inherited
            if (self.golds(phase), ours) == (was.golds(phase), theirs) and not faulty:
                continue
            manages = self.is_management(phase)
            if manages or was.is_management(phase):
                fields.put(record, (*goal, "category"), "Management" if manages else "Query")
            if theirs or (manages and (ours or phase not in self.coded)):
                put_checks(record, goal, ours if manages and not faulty else ())

    @property
    def unfinished(self) -> list[str]:
        """Why it cannot be marked as done."""
        found = [] if self.request.strip() else ["It has no request yet."]
        faults = [*self._label_faults(), *self.check_faults(1), *self.check_faults(2)]
        return found + [each for each in faults if each not in self.inherited]

    @property
    def faults(self) -> list[str]:
        """Why it cannot be exported, as far as that shows without running SQL."""
        follow_up, its_gold = self.next_request.strip(), self.next_gold.strip()
        lacks = {
            NO_VAGUE_REQUEST: self.clear.strip() and not self.vague,
            "It has no gold SQL yet.": not self.gold.strip(),
            "The follow-up has no gold SQL.": follow_up and not its_gold,
            "The follow-up has no request.": its_gold and not follow_up,
        }
        lacking = (said for said, holds in lacks.items() if holds and said not in self.inherited)
        return [*self.unfinished, *lacking]

    def is_loose(self, label: Label) -> bool:
        return any(each not in self.inherited for each in self._loose_marks(label))

    def _label_faults(self) -> Iterator[str]:
        for each in self.labels:
            if not each.term.strip():
                yield "An ambiguity has no term."
            yield from self._loose_marks(each)

    def _loose_marks(self, label: Label) -> Iterator[str]:
        if label.quotes_request and label.term.strip() and not label.span:
            yield f"“{label.term}” is loose: it has no place in the request."
        if label.sql_snippet.strip() and self.gold.strip() and not label.sql_span:
            snippet = " ".join(label.sql_snippet.split())
            yield f"The snippet {snippet} is loose: it has no place in the gold."
